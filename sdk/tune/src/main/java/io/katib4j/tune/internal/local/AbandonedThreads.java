package io.katib4j.tune.internal.local;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Advice;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An experiment's attempts that were cut short, and whose threads run on. A thread cannot be
 * killed, so each keeps its place among the parallel trials until it ends.
 */
final class AbandonedThreads {
  /** Time enough for a thread that heeds its interrupt. */
  private static final Duration GRACE = Duration.ofSeconds(1);

  private static final Duration LIMIT = Duration.ofMinutes(10);
  private static final String FIX =
      " Let the objective end when its thread is interrupted, or use KatibClient.local(), which can"
          + " kill a trial.";

  private final Clock clock;
  private final Map<String, Abandoned> byTrial = new HashMap<>();

  AbandonedThreads(Clock clock) {
    this.clock = clock;
  }

  synchronized void add(String trial, List<Thread> threads) {
    byTrial.putIfAbsent(trial, new Abandoned(trial, threads, clock.nanos()));
  }

  /** Returns the names of their trials, and tells of those that are slow to end. */
  synchronized Set<String> trials() {
    byTrial.values().removeIf(Abandoned::hasEnded);
    byTrial.values().stream()
        .filter(each -> clock.passed(each.sinceNanos, GRACE))
        .forEach(Abandoned::tell);
    return Set.copyOf(byTrial.keySet());
  }

  /**
   * Throws if even the latest has been waited for too long. A resumed run then goes on beside them.
   */
  synchronized void requireHope() throws Archive.Broken {
    if (!byTrial.isEmpty()
        && byTrial.values().stream().allMatch(each -> clock.passed(each.sinceNanos, LIMIT))) {
      String example = byTrial.values().iterator().next().describe();
      byTrial.clear();
      throw new Archive.Broken(
          "it has waited "
              + LIMIT.toMinutes()
              + " minutes for a place. "
              + example
              + FIX
              + " Its finished trials are kept, and "
              + Advice.RESUME
              + " goes on beside that thread.");
    }
  }

  /** Tells of those that outlast a stretch of running. */
  synchronized void tellOfRest() {
    long start = System.nanoTime();
    try {
      for (Abandoned each : byTrial.values()) {
        for (Thread thread : each.told ? List.<Thread>of() : each.threads) {
          NANOSECONDS.timedJoin(thread, GRACE.toNanos() - (System.nanoTime() - start));
        }
        each.tell();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static final class Abandoned {
    final String trial;
    final List<Thread> threads;
    final long sinceNanos;
    boolean told;

    Abandoned(String trial, List<Thread> threads, long sinceNanos) {
      this.trial = trial;
      this.threads = threads;
      this.sinceNanos = sinceNanos;
    }

    boolean hasEnded() {
      return threads.stream().noneMatch(Thread::isAlive);
    }

    void tell() {
      if (!told && !hasEnded()) {
        told = true;
        Log.warn(
            describe()
                + " No other trial takes its place until it ends, which is awaited for up to "
                + LIMIT.toMinutes()
                + " minutes."
                + FIX);
      }
    }

    String describe() {
      return "The trial "
          + trial
          + " has timed out or been stopped, but its thread runs on"
          + threads.stream()
              .flatMap(thread -> Arrays.stream(thread.getStackTrace()))
              .filter(frame -> !frame.getClassName().matches("(java|jdk|sun)\\..*"))
              .findFirst()
              .map(frame -> ", at " + frame)
              .orElse("")
          + ".";
    }
  }
}
