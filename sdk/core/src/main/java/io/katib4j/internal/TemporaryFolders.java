package io.katib4j.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Folders that last no longer than this JVM, unless it is killed. */
public final class TemporaryFolders {
  private static final Set<Path> DOOMED = ConcurrentHashMap.newKeySet();

  static {
    try {
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(() -> DOOMED.forEach(TemporaryFolders::remove), "katib4j-remove-folders"));
    } catch (IllegalStateException e) {
      // The JVM is ending already, so only the folders that are removed by name go.
    }
  }

  private TemporaryFolders() {}

  /** Has a folder removed at exit, and returns it. */
  public static Path removeAtExit(Path folder) {
    DOOMED.add(folder);
    return folder;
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
