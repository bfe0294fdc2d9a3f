package io.katib4j.internal;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What both a trial and its host do to folders. */
public final class Trees {
  private Trees() {}

  /** Deletes a file or a folder, if it exists. Links are deleted, not followed. */
  public static void delete(Path root) throws IOException {
    if (Files.isDirectory(root, LinkOption.NOFOLLOW_LINKS)) {
      open(root);
      try {
        for (Path child : list(root)) {
          delete(child);
        }
      } catch (NoSuchFileException e) {
        return;
      }
    }
    try {
      Files.deleteIfExists(root);
    } catch (AccessDeniedException e) {
      // Windows keeps a read-only file.
      if (Files.isSymbolicLink(root)
          || File.separatorChar == '/'
          || !root.toFile().setWritable(true)) {
        throw e;
      }
      Files.deleteIfExists(root);
    }
  }

  /** Gives the owner of a folder the rights that a trial may have taken from it. */
  public static void open(Path folder) {
    File file = folder.toFile();
    if (!(file.canRead() && file.canWrite() && file.canExecute())) {
      file.setReadable(true);
      file.setWritable(true);
      file.setExecutable(true);
    }
  }

  /** Returns a folder's entries in order of name; none if it does not exist. */
  public static List<Path> list(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> paths = Files.list(directory)) {
      return paths.sorted().collect(Collectors.toUnmodifiableList());
    }
  }

  /** Makes a folder unless it exists, but never its parent, which may have been moved away. */
  public static Path createFolder(Path folder) throws IOException {
    try {
      return Files.createDirectory(folder);
    } catch (FileAlreadyExistsException e) {
      return folder;
    }
  }

  /** Makes a hard link, and returns whether that worked. */
  public static boolean link(Path link, Path existing) {
    try {
      Files.createLink(link, existing);
      return true;
    } catch (IOException | UnsupportedOperationException e) {
      return false;
    }
  }

  /**
   * Waits until the disk has a file, since a node that is taken away loses what is in its memory.
   */
  public static void sync(Path file) throws IOException {
    try (RandomAccessFile open =
        new RandomAccessFile(file.toFile(), Files.isWritable(file) ? "rw" : "r")) {
      open.getFD().sync();
    }
  }
}
