package io.katib4j.tune.internal.run;

import io.katib4j.KatibException;
import io.katib4j.internal.TemporaryFolders;
import io.katib4j.internal.Trees;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Copies of trials' outputs. A copy arrives whole in a hidden folder before any file gets its name,
 * so one that breaks off changes nothing.
 */
public final class Outputs {
  private static final Map<String, Temporary> TEMPORARY = new ConcurrentHashMap<>();

  private Outputs() {}

  /** Copies an output that lies on this machine, with what its links lead to. */
  static void copy(Path output, Path folder) {
    try {
      Path existing = folder;
      while (!Files.exists(existing) && existing.getParent() != null) {
        existing = existing.getParent();
      }
      if (existing.toRealPath().startsWith(output.toRealPath())) {
        throw new IllegalArgumentException(
            "Cannot copy a trial's output to "
                + folder
                + ": that is within the output itself. Choose another folder.");
      }
    } catch (IOException e) {
      throw failure(folder, e);
    }
    fill(
        folder,
        target -> {
          for (Path entry : entries(output)) {
            if (Files.isDirectory(output.resolve(entry))) {
              Files.createDirectories(target.resolve(entry));
            } else {
              Files.copy(output.resolve(entry), target.resolve(entry));
            }
          }
        });
  }

  /** Adds an output to a folder, in the place of files of the same names. */
  public static void fill(Path folder, Source source) {
    fill(folder, source, List.of());
  }

  /** Returns the one temporary copy of that name, brought up to date. It ends with the JVM. */
  public static Path temporary(String name, Source source) {
    return TEMPORARY.computeIfAbsent(name, key -> new Temporary()).refresh(source);
  }

  /** Returns the entries that it brought, and removes those of {@code earlier} that it did not. */
  private static List<Path> fill(Path folder, Source source, List<Path> earlier) {
    try {
      requireFolderOrNothing(folder);
      Path scratch = Files.createTempDirectory(Files.createDirectories(folder), ".katib4j-");
      TemporaryFolders.removeAtExit(scratch);
      try {
        Path arrived = Files.createDirectory(scratch.resolve("output"));
        source.writeTo(arrived);
        List<Path> entries = entries(arrived);
        for (int i = earlier.size() - 1; i >= 0; i--) {
          Path old = folder.resolve(earlier.get(i));
          Path now = arrived.resolve(earlier.get(i));
          if ((!Files.exists(now) || Files.isDirectory(now) != Files.isDirectory(old))
              && Trees.list(old).isEmpty()) {
            Files.deleteIfExists(old);
          }
        }
        place(arrived, entries, folder);
        return entries;
      } finally {
        TemporaryFolders.remove(scratch);
      }
    } catch (IOException | UncheckedIOException e) {
      throw failure(folder, e);
    }
  }

  private static void place(Path arrived, List<Path> entries, Path folder) throws IOException {
    for (Path entry : entries) {
      Path target = folder.resolve(entry);
      if (Files.isDirectory(arrived.resolve(entry))) {
        requireFolderOrNothing(target);
      } else if (Files.isDirectory(target)) {
        throw inTheWay(target, "a folder, where a file must go");
      }
    }
    for (Path entry : entries) {
      if (Files.isDirectory(arrived.resolve(entry))) {
        Files.createDirectories(folder.resolve(entry));
      } else {
        try {
          Files.move(arrived.resolve(entry), folder.resolve(entry), StandardCopyOption.ATOMIC_MOVE);
        } catch (AtomicMoveNotSupportedException e) {
          Files.move(
              arrived.resolve(entry), folder.resolve(entry), StandardCopyOption.REPLACE_EXISTING);
        }
      }
    }
  }

  /** Returns relative paths, each folder before what it holds. */
  private static List<Path> entries(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      return paths.skip(1).map(root::relativize).toList();
    }
  }

  private static void requireFolderOrNothing(Path path) {
    if (Files.exists(path, LinkOption.NOFOLLOW_LINKS) && !Files.isDirectory(path)) {
      throw inTheWay(path, "a file, where a folder must go");
    }
  }

  private static KatibException inTheWay(Path path, String what) {
    return new KatibException(
        "Cannot copy a trial's output: "
            + path
            + " is "
            + what
            + ". Move it, or choose another folder.");
  }

  private static KatibException failure(Object folder, Exception e) {
    return new KatibException(
        "Cannot copy a trial's output to "
            + folder
            + ": "
            + e
            + ". Check the room and the rights there, or give copyOutputTo(...) another folder.",
        e);
  }

  /** Where an output comes from. */
  public interface Source {
    /** Writes it into an empty folder. Files put beside that folder are removed with it. */
    void writeTo(Path folder) throws IOException;
  }

  private static final class Temporary {
    private @Nullable Path folder;
    private List<Path> entries = List.of();

    synchronized Path refresh(Source source) {
      Path current = folder;
      if (current == null || !Files.isDirectory(current)) {
        try {
          current = Files.createTempDirectory("katib4j-output-");
        } catch (IOException e) {
          throw failure("java.io.tmpdir", e);
        }
        TemporaryFolders.removeAtExit(current);
        folder = current;
      }
      entries = fill(current, source, entries);
      return current;
    }
  }
}
