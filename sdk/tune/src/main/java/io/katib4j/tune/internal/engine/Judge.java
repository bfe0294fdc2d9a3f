package io.katib4j.tune.internal.engine;

import io.katib4j.internal.Names;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Goal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How a trial went, and which is best. */
public final class Judge {
  private Judge() {}

  /**
   * Returns a trial as it ended. One with no finite objective has failed.
   *
   * @param failure why its code or its process failed, or null
   * @param reported all its metrics, with the mark of early stopping
   */
  public static TrialRecord finish(
      TrialRecord open,
      Goal goal,
      @Nullable String failure,
      Map<String, MetricSummary> reported,
      long finishedMillis,
      Map<Long, Double> rungs) {
    MetricSummary objective = reported.get(goal.metric());
    MetricSummary mark = reported.get(TrialPlan.STOPPED_METRIC);
    Map<String, MetricSummary> kept = new LinkedHashMap<>();
    TrialState state = TrialState.FAILED;
    String message;
    if (failure != null) {
      message = failure;
    } else if (objective == null || !Double.isFinite(objective.by(goal.strategy(goal.metric())))) {
      message =
          "The trial reported no finite value of the objective "
              + Names.quote(goal.metric())
              + ". Report it with reportMetric.";
    } else {
      state = mark == null ? TrialState.SUCCEEDED : TrialState.EARLY_STOPPED;
      message = mark == null ? "" : TrialRecord.stoppedAt(mark);
      kept.putAll(reported);
      kept.keySet().retainAll(goal.tracked());
    }
    return new TrialRecord(
        open.number(),
        open.name(),
        state,
        message,
        open.parameters(),
        kept,
        open.startedMillis(),
        finishedMillis,
        rungs);
  }

  /** Returns the trial with the best objective; the first in the list among equals. */
  public static @Nullable TrialRecord best(Goal goal, List<TrialRecord> trials) {
    TrialRecord best = null;
    double lowest = Double.POSITIVE_INFINITY;
    for (TrialRecord trial : trials) {
      double loss = goal.loss(trial.objective(goal));
      if (loss < lowest) {
        lowest = loss;
        best = trial;
      }
    }
    return best;
  }
}
