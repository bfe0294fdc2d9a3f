package io.katib4j.tune.internal.spec;

import org.jspecify.annotations.Nullable;

/** What a running experiment may change: Katib's three counts, and the time. */
public record Budget(
    int maxTrials,
    int parallelTrials,
    @Nullable Integer maxFailedTrials,
    @Nullable Long timeMillis) {
  /** The failures in a row, from the start, that end an experiment with no limit of its own. */
  public static final int HOPELESS_FAILURES = 8;

  /** Makes one with no limit on time. */
  public Budget(int maxTrials, int parallelTrials, @Nullable Integer maxFailedTrials) {
    this(maxTrials, parallelTrials, maxFailedTrials, null);
  }

  public Budget withMaxTrials(int count) {
    return new Budget(count, parallelTrials, maxFailedTrials, timeMillis);
  }

  public Budget withParallelTrials(int count) {
    return new Budget(maxTrials, count, maxFailedTrials, timeMillis);
  }

  public Budget withMaxFailedTrials(int count) {
    return new Budget(maxTrials, parallelTrials, count, timeMillis);
  }

  public Budget withTime(@Nullable Long millis) {
    return new Budget(maxTrials, parallelTrials, maxFailedTrials, millis);
  }

  /** Returns whether the experiment should end because no trial has worked or is likely to. */
  public boolean hopeless(int finished, int failed) {
    return maxFailedTrials == null
        && failed == finished
        && failed >= Math.min(HOPELESS_FAILURES, maxTrials);
  }
}
