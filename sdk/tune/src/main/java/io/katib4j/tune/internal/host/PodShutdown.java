package io.katib4j.tune.internal.host;

import io.katib4j.internal.Clock;
import java.time.Duration;

/** Decides when an experiment's pod has nothing left to do. It has no right to ask the cluster. */
public final class PodShutdown {
  /**
   * Longer than a pod's heartbeat, so that the other workers of the last trial get their word in.
   */
  static final Duration QUIET = Duration.ofSeconds(10);

  /** Longer than Kubernetes waits before it starts an interrupted trial again. */
  static final Duration LINGER = Duration.ofMinutes(15);

  private final Clock clock;
  private long busyNanos;
  private int expected;
  private boolean searchOver;
  private boolean sawItRun;

  /** Starts with the number of trials that the experiment may have. */
  public PodShutdown(Clock clock, int expected) {
    this.clock = clock;
    this.expected = expected;
    this.busyNanos = clock.nanos();
  }

  /** Notes a sign of life from a trial's pod. */
  public synchronized void heard() {
    busyNanos = clock.nanos();
  }

  /**
   * Notes what Katib has been answered.
   *
   * @param given how many trials it has had
   * @param over whether there will be no other, and all have ended
   */
  public synchronized void answered(int given, boolean over) {
    expected = given;
    searchOver = over;
  }

  /**
   * Returns whether to end.
   *
   * @param endedByKatib whether Katib has no service for the experiment: before its start, and
   *     after an end that may come while trials run or wait
   * @param settled how many trials have ended for good
   */
  public synchronized boolean isDue(boolean endedByKatib, int settled) {
    sawItRun |= !endedByKatib;
    if (!endedByKatib && !searchOver) {
      heard();
    }
    return clock.passed(
        busyNanos, searchOver || (sawItRun && settled >= expected) ? QUIET : LINGER);
  }
}
