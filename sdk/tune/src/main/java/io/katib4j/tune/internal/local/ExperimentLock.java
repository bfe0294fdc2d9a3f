package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.KatibException;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** The operating system's lock on a file, which a process loses when it dies. */
final class ExperimentLock {
  private static final int TRIES = 10;

  /**
   * Closing any channel to a file drops the process's lock on it, so a held one is never opened.
   */
  private static final Set<Path> HELD_HERE = new HashSet<>();

  private final Path file;

  ExperimentLock(Path file) {
    this.file = file;
  }

  Closeable acquire() throws IOException {
    Path key = key();
    synchronized (HELD_HERE) {
      // Another process holds the lock for an instant when it only looks.
      for (int i = 0; i < TRIES && !HELD_HERE.contains(key); i++) {
        RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw");
        if (open.getChannel().tryLock() != null) {
          HELD_HERE.add(key);
          return () -> release(key, open);
        }
        open.close();
        LockSupport.parkNanos(MILLISECONDS.toNanos(20));
      }
    }
    throw new KatibException(
        "The experiment in "
            + file.getParent()
            + " is locked: another process or client is already running it."
            + " Wait for it with await(), or stop that one first.");
  }

  boolean isHeld() throws IOException {
    synchronized (HELD_HERE) {
      if (!Files.exists(file)) {
        return false;
      }
      if (HELD_HERE.contains(key())) {
        return true;
      }
      try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "r")) {
        return open.getChannel().tryLock(0, Long.MAX_VALUE, true) == null;
      }
    }
  }

  private Path key() throws IOException {
    return requireNonNull(file.getParent()).toRealPath();
  }

  private static void release(Path key, RandomAccessFile open) throws IOException {
    synchronized (HELD_HERE) {
      HELD_HERE.remove(key);
      open.close();
    }
  }
}
