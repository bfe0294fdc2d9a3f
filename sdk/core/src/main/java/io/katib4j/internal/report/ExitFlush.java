package io.katib4j.internal.report;

import io.katib4j.internal.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The shutdown hook that flushes open reporters. It is registered only while there are some. */
final class ExitFlush implements Runnable {
  private static final Set<Open> OPEN = new LinkedHashSet<>();
  private static @Nullable Thread hook;
  private static boolean exiting;

  private ExitFlush() {}

  static synchronized void register(Open reporter) {
    OPEN.add(reporter);
    if (hook == null) {
      hook = new Thread(null, new ExitFlush(), "katib4j-exit-flush", 0, false);
      exiting |= !Threads.atExit(hook);
    }
    if (exiting) {
      reporter.markEnding();
    }
  }

  static synchronized void unregister(Open reporter) {
    OPEN.remove(reporter);
    if (OPEN.isEmpty() && hook != null) {
      if (Threads.notAtExit(hook)) {
        hook = null;
      } else {
        exiting = true;
      }
    }
  }

  private static synchronized List<Open> beginExit() {
    exiting = true;
    for (Open reporter : OPEN) {
      reporter.markEnding();
    }
    return new ArrayList<>(OPEN);
  }

  @Override
  public void run() {
    // Side by side, so that one dead server does not add its deadline to the others'.
    List<Thread> threads = new ArrayList<>();
    long start = System.nanoTime();
    long longest = 0;
    for (Open reporter : beginExit()) {
      longest = Math.max(longest, reporter.longestExitNanos());
      Thread thread = new Thread(reporter::finishAtExit, "katib4j-exit-flush");
      thread.start();
      threads.add(thread);
    }
    // Bounded, because a logger that is stuck on a full pipe can hold a metric's lock.
    for (Thread thread : threads) {
      Threads.await(List.of(thread), Duration.ofNanos(longest - (System.nanoTime() - start)));
    }
  }

  /** A reporter that may still hold points. */
  interface Open {
    /** Tells it that the JVM is ending. */
    void markEnding();

    /** Returns a time that is more than every wait of {@link #finishAtExit} together. */
    long longestExitNanos();

    /** Delivers at exit, where nobody can catch an exception. */
    void finishAtExit();
  }
}
