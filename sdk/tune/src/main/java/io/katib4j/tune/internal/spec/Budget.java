package io.katib4j.tune.internal.spec;

import org.jspecify.annotations.Nullable;

/** The three counts that Katib lets a running experiment change. */
public record Budget(int maxTrials, int parallelTrials, @Nullable Integer maxFailedTrials) {
  /** The failures in a row, from the start, that end an experiment with no limit of its own. */
  public static final int HOPELESS_FAILURES = 8;

  /** Returns whether the experiment should end because no trial has worked or is likely to. */
  public boolean hopeless(int finished, int failed) {
    return maxFailedTrials == null
        && failed == finished
        && failed >= Math.min(HOPELESS_FAILURES, maxTrials);
  }
}
