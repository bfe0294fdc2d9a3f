package io.katib4j.tune.internal.engine;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Advice;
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
    /** Too many trials have brought no gain. */
    PATIENCE,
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

  /**
   * Returns why an experiment with these trials could not honour its new number of trials or time,
   * or null if it can.
   */
  public static @Nullable String whyNotBudget(Study study, List<TrialRecord> trials) {
    int most = study.budget().maxTrials();
    if (most < trials.size()) {
      return Advice.MAX_TRIALS
          + " is "
          + most
          + ", but it has "
          + trials.size()
          + " trials already. Give at least that.";
    }
    Ending ending = of(study, trials, Engine.busyMillis(trials));
    if (ending == null || !trials.stream().allMatch(trial -> trial.state().isFinished())) {
      return null;
    }
    String idle = ending.message + " So no more trials would run. ";
    return switch (ending.cause) {
      case TIME -> idle + "Raise the time in all, with " + Advice.TIME_BUDGET + ".";
      case GOAL, PATIENCE -> idle + "Start another experiment, with startFrom(its result).";
      default -> null;
    };
  }

  private static Tally tally(Study study, List<TrialRecord> trials) {
    Tally tally = new Tally(study);
    trials.forEach(tally::add);
    return tally;
  }
}
