package io.katib4j.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Folders that last no longer than this JVM, unless it is killed. */
public final class TemporaryFolders {
  private static final Map<Path, Supplier<Set<Path>>> DOOMED = new ConcurrentHashMap<>();

  static {
    // If the JVM is ending already, only the folders that are removed by name go.
    Threads.atExit(
        new Thread(() -> DOOMED.forEach(TemporaryFolders::prune), "katib4j-remove-folders"));
  }

  private TemporaryFolders() {}

  /** Has a folder removed at exit, and returns it. */
  public static Path removeAtExit(Path folder) {
    return removeAtExit(folder, Set::of);
  }

  /** Does the same, but for those of its entries that are to be kept by then. */
  public static Path removeAtExit(Path folder, Supplier<Set<Path>> kept) {
    DOOMED.put(folder, kept);
    return folder;
  }

  private static void prune(Path folder, Supplier<Set<Path>> wanted) {
    Set<Path> kept = wanted.get();
    if (kept.isEmpty()) {
      remove(folder);
      return;
    }
    try {
      Trees.list(folder).stream()
          .filter(each -> !kept.contains(each))
          .forEach(TemporaryFolders::remove);
    } catch (IOException e) {
      Log.warn("Cannot tidy " + folder + ": " + e + ". Delete what you do not need of it.");
    }
  }

  /** Removes one now, or warns. */
  public static void remove(Path folder) {
    try {
      Trees.delete(folder);
      DOOMED.remove(folder);
    } catch (IOException e) {
      Log.warn("The temporary folder " + folder + " is left behind: " + e + ". Delete it.");
    }
  }
}
