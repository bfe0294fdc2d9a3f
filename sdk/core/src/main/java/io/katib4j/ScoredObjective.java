package io.katib4j;

import io.katib4j.internal.Current;
import io.katib4j.internal.trial.MetricSources;
import io.katib4j.internal.trial.RunningTrial;

/**
 * An objective that returns its score. Write one as a lambda with {@link Objective#scored}.
 *
 * <p>The score is reported as the spec's first objective, after whatever the code reported itself,
 * and stands for the trial whatever that was. Where there is no spec, as in a {@code FixedTrial},
 * it is reported as {@code "score"}.
 */
@FunctionalInterface
public interface ScoredObjective extends Objective {
  /**
   * Runs one trial, and returns the value of its first objective.
   *
   * @throws Exception to fail the trial; the stack trace becomes its message
   */
  double score(Trial trial) throws Exception;

  /** Runs one trial, and reports its score. */
  @Override
  @SuppressWarnings("FunctionalInterfaceMethodChanged") // Reporting the value is its purpose.
  default void run(Trial trial) throws Exception {
    // A user's own Trial may wrap the one that runs.
    Trial running = trial instanceof RunningTrial ? trial : Current.trial();
    if (running instanceof RunningTrial) {
      MetricSources.of((RunningTrial) running).expectScore();
      ((RunningTrial) running).expectScore();
      ((RunningTrial) running).score(score(trial), trial);
    } else {
      trial.reportMetric(RunningTrial.UNNAMED_SCORE, score(trial));
    }
  }
}
