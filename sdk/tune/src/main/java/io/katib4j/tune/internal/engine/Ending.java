package io.katib4j.tune.internal.engine;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Why no more trials should start. Those that run may finish. */
public record Ending(Cause cause, ExperimentState state, String message) {
  /** The rules that end an experiment. */
  public enum Cause {
    GOAL,
    /** Failed trials reached the user's limit. */
    FAILURES,
    /** No trial has worked, or is likely to. */
    HOPELESS,
    TRIALS,
    /** Every point of the space has a finished trial. */
    SPACE,
    TIME,
    /** Katib has ended it, by a rule that the engine does not know. */
    KATIB
  }

  /**
   * Returns how an experiment with these trials ends, or null if it goes on.
   *
   * @param spentMillis how much of the time budget is used
   */
  public static @Nullable Ending of(Study study, List<TrialRecord> trials, long spentMillis) {
    return tally(study, trials).ending(study.budget(), spentMillis);
  }

  /** Returns how an experiment has ended that Katib ended, in its words. */
  public static Ending byKatib(
      Study study, List<TrialRecord> trials, boolean failed, String message) {
    Tally tally = tally(study, trials);
    return failed ? tally.failure(Cause.KATIB, message) : tally.success(Cause.KATIB, message);
  }

  private static Tally tally(Study study, List<TrialRecord> trials) {
    Tally tally = new Tally(study);
    trials.forEach(tally::add);
    return tally;
  }
}
