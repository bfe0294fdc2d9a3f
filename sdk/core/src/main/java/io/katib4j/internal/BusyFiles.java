package io.katib4j.internal;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;

/**
 * Acts on files that another process may have open. Windows refuses to replace or delete such a
 * file, and to open one that is being replaced, so there each act waits for its turn.
 */
public final class BusyFiles {
  private static final Duration PATIENCE = Duration.ofSeconds(File.separatorChar == '/' ? 0 : 10);
  private static final Duration PAUSE = Duration.ofMillis(5);

  private BusyFiles() {}

  /** Reads a file. Unlike a FileInputStream, this lets others delete it meanwhile. */
  public static byte[] read(Path file) throws IOException {
    return inTurn(
        () -> {
          try (InputStream in = Files.newInputStream(file)) {
            return in.readAllBytes();
          }
        },
        PATIENCE,
        Clock.SYSTEM);
  }

  /** Moves a file into another's place in one step, and returns that. */
  public static Path replace(Path from, Path to) throws IOException {
    return inTurn(
        () -> Files.move(from, to, StandardCopyOption.ATOMIC_MOVE), PATIENCE, Clock.SYSTEM);
  }

  /** Deletes a file, and returns whether it existed. */
  public static boolean delete(Path file) throws IOException {
    return inTurn(() -> Files.deleteIfExists(file), PATIENCE, Clock.SYSTEM);
  }

  static <T> T inTurn(Act<T> act, Duration patience, Clock clock) throws IOException {
    long start = clock.nanos();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return act.run();
        } catch (FileSystemException e) {
          // A sharing violation has no class of its own.
          boolean inUse =
              e instanceof AccessDeniedException || e.getClass() == FileSystemException.class;
          if (!inUse || clock.passed(start, patience)) {
            throw e;
          }
        }
        try {
          clock.sleep(PAUSE);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  interface Act<T> {
    T run() throws IOException;
  }
}
