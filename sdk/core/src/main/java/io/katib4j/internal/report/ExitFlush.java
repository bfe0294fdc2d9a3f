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
  private static final Set<AsyncReporter> OPEN = new LinkedHashSet<>();
  private static @Nullable Thread hook;
  private static boolean exiting;

  private ExitFlush() {}

  static synchronized void register(AsyncReporter reporter) {
    OPEN.add(reporter);
    if (hook == null) {
      hook = new Thread(null, new ExitFlush(), "katib4j-exit-flush", 0, false);
      exiting |= !Threads.atExit(hook);
    }
    reporter.ending = exiting;
  }

  static synchronized void unregister(AsyncReporter reporter) {
    OPEN.remove(reporter);
    if (OPEN.isEmpty() && hook != null) {
      if (Threads.notAtExit(hook)) {
        hook = null;
      } else {
        exiting = true;
      }
    }
  }

  private static synchronized List<AsyncReporter> beginExit() {
    exiting = true;
    for (AsyncReporter reporter : OPEN) {
      reporter.ending = true;
    }
    return new ArrayList<>(OPEN);
  }

  @Override
  public void run() {
    // Side by side, so that one dead server does not add its deadline to the others'.
    List<Thread> threads = new ArrayList<>();
    long start = System.nanoTime();
    long longest = 0;
    for (AsyncReporter reporter : beginExit()) {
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
}
