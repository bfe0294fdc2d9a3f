package io.katib4j.tune.internal.engine;

import io.katib4j.internal.Names;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Goal;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a trial went, and which is best. */
public final class Judge {
  private Judge() {}

  /**
   * Returns a trial as it ended. One with no finite objective has failed.
   *
   * @param failure why its code or its process failed, or null
   * @param reported all its metrics, with its {@link TrialMarks}
   */
  public static TrialRecord finish(
      TrialRecord open,
      Goal goal,
      @Nullable String failure,
      Map<String, MetricSummary> reported,
      long finishedMillis,
      Map<Long, Double> rungs) {
    MetricSummary objective = reported.get(goal.metric());
    MetricSummary mark = reported.get(TrialMarks.STOPPED);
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
      MetricSummary diverged = reported.get(TrialMarks.DIVERGED);
      message =
          ((mark == null ? "" : "Stopped early at step " + (long) mark.latest() + ".")
                  + (diverged == null
                      ? ""
                      : " It diverged at step "
                          + (long) diverged.latest()
                          + ", and keeps its best value from before."))
              .strip();
      Stream.concat(
              goal.tracked().stream(), goal.additional().stream().map(TrialMarks::atObjective))
          .filter(reported::containsKey)
          .forEach(name -> kept.put(name, reported.get(name)));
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

  /** Returns the best of the trials that have an objective; the first in the list among equals. */
  public static @Nullable TrialRecord best(Goal goal, List<TrialRecord> trials) {
    return trials.stream()
        .filter(trial -> Double.isFinite(trial.objective(goal)))
        .min(order(goal))
        .orElse(null);
  }

  /** Orders trials from best to worst. Those with no objective come last. */
  public static Comparator<TrialRecord> order(Goal goal) {
    return Comparator.comparing((TrialRecord trial) -> Double.isNaN(trial.objective(goal)))
        .thenComparing(trial -> isPartial(goal, trial))
        .thenComparingDouble(trial -> goal.loss(trial.objective(goal)) + 0.0);
  }

  /** Returns whether a trial's objective is one that it would not have kept, had it gone on. */
  static boolean isPartial(Goal goal, TrialRecord trial) {
    return goal.countsLatest() && trial.state() == TrialState.EARLY_STOPPED;
  }
}
