package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.BusyFiles;
import io.katib4j.internal.Trees;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.PrivateFolders;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How the folders of experiments come and go, when processes race or die. */
final class Folders {
  static final String EXPERIMENT = "experiment.json";
  static final String BUNDLE = "bundle";
  static final String SCRATCH = "scratch";
  static final String MAILBOX = "mailbox";
  private static final String ID = "id";
  static final String SHIPPED = "shipped.json";

  /** The paths of the files of an experiment that has no bundle. */
  static final String IN_PROCESS = "in-process.json";

  static final String LOCK = "lock";

  /** Starts the name of a folder that is being deleted. No experiment's name does. */
  private static final String TRASH = ".deleted-";

  private Folders() {}

  static boolean exists(Path directory) {
    return Files.exists(directory.resolve(EXPERIMENT));
  }

  /**
   * Takes a folder that is new, or whose maker died, and returns its lock; or null if it is taken.
   */
  static @Nullable Closeable claim(Path directory) throws IOException {
    try {
      PrivateFolders.create(directory);
    } catch (FileAlreadyExistsException e) {
      if (!isUnfilled(directory) || !Files.exists(directory.resolve(LOCK))) {
        return null;
      }
    }
    Closeable held = null;
    try {
      held = new ExperimentLock(directory.resolve(LOCK)).tryAcquire();
      if (held == null || !isUnfilled(directory)) {
        return null;
      }
      PrivateFolders.close(directory);
      Trees.delete(directory.resolve(BUNDLE));
      Trees.delete(directory.resolve(IN_PROCESS));
      identify(directory);
      Closeable claimed = held;
      held = null;
      return claimed;
    } catch (IOException e) {
      if (Files.exists(directory)) {
        throw e;
      }
      // A clean() took the empty folder.
      return null;
    } finally {
      if (held != null) {
        held.close();
      }
    }
  }

  static void identify(Path directory) throws IOException {
    identify(directory, UUID.randomUUID().toString());
  }

  static void identify(Path directory, String identity) throws IOException {
    Disk.writeAtomically(directory.resolve(ID), out -> out.write(identity.getBytes(UTF_8)));
  }

  /** Removes what a driver that died left of a copy, a run or a deletion. */
  static void sweep(Path directory) throws IOException {
    if (isTrash(directory)) {
      Trees.delete(directory);
      return;
    }
    try {
      Path scratch = directory.resolve(SCRATCH);
      if (isUnfilled(directory) || (exists(directory) && Files.exists(scratch))) {
        Closeable held = new ExperimentLock(directory.resolve(LOCK)).tryAcquire();
        if (held != null && isUnfilled(directory)) {
          remove(directory, held);
        } else if (held != null) {
          try (held) {
            Trees.delete(scratch);
            Trees.delete(directory.resolve(MAILBOX));
          }
        }
      }
    } catch (IOException e) {
      if (Files.exists(directory)) {
        throw e;
      }
    }
  }

  /** Returns whether a folder has only what is written before the experiment's record. */
  private static boolean isUnfilled(Path directory) throws IOException {
    Set<String> early =
        Set.of(
            LOCK,
            ID,
            SHIPPED,
            IN_PROCESS,
            IN_PROCESS + ".tmp",
            BUNDLE,
            ID + ".tmp",
            SHIPPED + ".tmp",
            EXPERIMENT + ".tmp");
    return Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
        && Trees.list(directory).stream()
            .allMatch(each -> early.contains(each.getFileName().toString()));
  }

  /** Tells namesakes apart. One from a release that wrote no id is known by when it was stored. */
  static String identity(Path directory) throws IOException {
    try {
      return new String(BusyFiles.read(directory.resolve(ID)), UTF_8);
    } catch (FileSystemException e) {
      return Long.toString(directory.resolve(BUNDLE).toFile().lastModified());
    }
  }

  /** Takes the folder away in one step, releases its lock, and frees its space. */
  static void remove(Path directory, Closeable held) throws IOException {
    Path doomed = directory;
    try (held) {
      if (File.separatorChar == '/' && !Files.isSymbolicLink(directory)) {
        doomed =
            Files.move(
                directory,
                directory.resolveSibling(TRASH + UUID.randomUUID()),
                StandardCopyOption.ATOMIC_MOVE);
      } else {
        // Windows cannot move a folder with an open file.
        Files.deleteIfExists(directory.resolve(EXPERIMENT));
      }
    }
    Trees.delete(doomed);
  }

  static boolean isTrash(Path directory) {
    return directory.getFileName().toString().startsWith(TRASH);
  }
}
