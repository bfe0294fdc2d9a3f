package io.katib4j.tune.internal.local;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.ExperimentLockedException;
import io.katib4j.tune.internal.Advice;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The operating system's lock on a file, which a process loses when it dies. */
final class ExperimentLock {
  /** A channel that is collected is closed, and its lock lost. */
  private static final Set<FileChannel> FOR_LIFE = ConcurrentHashMap.newKeySet();

  private static final int TRIES = 10;

  /**
   * Closing any channel to a file drops the process's lock on it, so a held one is never opened.
   */
  private static final Set<Object> HELD_HERE = new HashSet<>();

  private final Path file;

  ExperimentLock(Path file) {
    this.file = file;
  }

  /** Takes the lock, or returns null if another has it. */
  @Nullable Closeable tryAcquire() throws IOException {
    synchronized (HELD_HERE) {
      // Another process holds the lock for an instant when it only looks.
      for (int i = 0; i < TRIES; i++) {
        file.toFile().createNewFile();
        Object key = key();
        if (HELD_HERE.contains(key)) {
          return null;
        }
        RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw");
        // The last holder may have deleted the folder, and this file with it.
        if (open.getChannel().tryLock() != null && Files.exists(file) && key().equals(key)) {
          HELD_HERE.add(key);
          return () -> release(key, open);
        }
        open.close();
        LockSupport.parkNanos(MILLISECONDS.toNanos(20));
      }
    }
    return null;
  }

  Closeable acquire() throws IOException {
    Closeable held = tryAcquire();
    if (held != null) {
      return held;
    }
    throw new ExperimentLockedException(
        "The experiment in "
            + file.getParent()
            + " is locked: another process or client is already running it."
            + " Wait for it with "
            + Advice.AWAIT
            + ", or end it with "
            + Advice.STOP
            + ".");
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

  /** Names the file itself, which stays the same when its folder is moved. */
  private Object key() throws IOException {
    Object key = Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    return key != null ? key : file.toRealPath();
  }

  private static void release(Object key, RandomAccessFile open) throws IOException {
    synchronized (HELD_HERE) {
      HELD_HERE.remove(key);
      open.close();
    }
  }

  /** Takes a lock until this process ends. The pod before this one may still be ending. */
  static void holdForLife(Path file) {
    try {
      FileChannel channel =
          FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      FOR_LIFE.add(channel);
      if (channel.tryLock() == null) {
        System.out.println("Waiting for an earlier pod to leave the claim.");
        channel.lock();
      }
    } catch (IOException e) {
      System.out.println("The claim takes no locks: " + e);
    }
  }
}
