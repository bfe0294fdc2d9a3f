package io.katib4j.internal.trial;

import io.katib4j.internal.Names;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an objective that has returned may have left unreported. */
final class Shortfalls {
  private Shortfalls() {}

  /** Returns why the trial cannot be judged by the metrics that it has reported, or null. */
  static @Nullable String of(TrialPlan plan, Steps steps, List<String> reported, boolean stopped) {
    String failure = checkObjective(plan, steps, reported);
    return failure != null ? failure : checkRequired(plan, steps, reported, stopped);
  }

  /** An older value must not stand in for one that was not finite, and so was never sent. */
  private static @Nullable String checkRequired(
      TrialPlan plan, Steps steps, List<String> reported, boolean stopped) {
    for (String metric : plan.required) {
      String subject = "An objective or a constraint needs the metric " + Names.quote(metric);
      if (!stopped && !reported.contains(metric)) {
        return subject + ", which was never reported." + Names.suggestion(metric, reported);
      }
      Steps.Pick pick = plan.picks.get(metric);
      if (pick == null
          ? !Double.isFinite(steps.atObjective().getOrDefault(metric, 0.0))
          : pick == Steps.Pick.LATEST && steps.endedNotFinite(metric)) {
        return subject + ", which was NaN or infinite at the step that counts.";
      }
    }
    return null;
  }

  private static @Nullable String checkObjective(
      TrialPlan plan, Steps steps, List<String> reported) {
    String metric = plan.objectiveMetric;
    if (steps.wasEverFinite()) {
      return plan.pick != Steps.Pick.LATEST || steps.divergedAt() == 0
          ? null
          : "The trial diverged: from step "
              + steps.divergedAt()
              + " on, the objective metric "
              + Names.quote(metric)
              + " was NaN or infinite, and its latest value counts.";
    }
    if (reported.contains(metric)) {
      return "The objective metric "
          + Names.quote(metric)
          + " was never finite: every value was NaN"
          + " or infinite. Training has probably diverged with these parameters.";
    }
    String nearest = Names.nearest(metric, reported);
    return "The objective metric "
        + Names.quote(metric)
        + " was never reported. "
        + (nearest != null
            ? "The nearest name that was reported is " + Names.quote(nearest) + "."
            : reported.isEmpty()
                ? "Nothing was."
                : "These were: " + reported.subList(0, Math.min(20, reported.size())) + ".")
        + " Call trial.reportMetric("
        + Names.quote(metric)
        + ", value) before the objective returns, or pass Objective.scored(...) to have the"
        + " returned value count.";
  }
}
