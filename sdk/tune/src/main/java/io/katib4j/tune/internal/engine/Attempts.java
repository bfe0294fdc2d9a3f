package io.katib4j.tune.internal.engine;

import io.katib4j.tune.internal.spec.Limits;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How often a trial has been started, and the rules for starting it again and for its time, on
 * every backend. A driver applies them itself. On Katib the host does, and Kubernetes by the
 * numbers here.
 *
 * @param failed how many of the attempts before the latest failed; the others were interrupted
 */
public record Attempts(int started, int failed) {
  /** How often a trial may start again by itself for no fault of its own. */
  public static final int MOST_RESTARTS = 20;

  public static final String RESTLESS =
      "The trial was evicted, preempted or stopped "
          + (MOST_RESTARTS + 1)
          + " times, and is not started again. Run it on nodes that last longer, or train for"
          + " less.";

  /** Returns them with one more started. */
  public Attempts after(boolean failure) {
    return new Attempts(started + 1, failed + (failure ? 1 : 0));
  }

  /** Returns whether the latest is within the trial's retries. */
  public boolean isAllowed(Limits limits) {
    return failed <= mostFailures(limits);
  }

  /** Returns whether the latest comes after too many interruptions. */
  public boolean isRestless() {
    return started - 1 - failed > MOST_RESTARTS;
  }

  /** Returns how many failures a trial outlives. */
  public static int mostFailures(Limits limits) {
    return limits.retries();
  }

  /** Returns the time that is left to an attempt, or null if it has no limit. */
  public static @Nullable Duration timeLeft(Limits limits, Duration spent) {
    Long timeout = limits.trialTimeoutMillis();
    return timeout == null ? null : Duration.ofMillis(timeout).minus(spent);
  }
}
