package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Clock;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Goal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * One trial at one moment.
 *
 * @param metrics the tracked metrics, and its {@link TrialMarks}; none for a failed trial, as on
 *     Katib
 * @param startedMillis when it started, or 0
 * @param finishedMillis when it ended, or 0
 */
public record TrialRecord(
    int number,
    String name,
    TrialState state,
    String message,
    Map<String, String> parameters,
    Map<String, MetricSummary> metrics,
    long startedMillis,
    long finishedMillis) {

  /** The start of a trial whose duration alone is known. */
  public static final long UNDATED = 1;

  /** Returns a trial that has not ended. */
  public static TrialRecord open(
      int number,
      String name,
      TrialState state,
      String message,
      Map<String, String> parameters,
      long startedMillis) {
    return new TrialRecord(number, name, state, message, parameters, Map.of(), startedMillis, 0);
  }

  /** Returns it as it is shown while its experiment is interrupted. */
  public TrialRecord interrupted() {
    return state.isFinished()
        ? this
        : open(
            number,
            name,
            TrialState.PENDING,
            "It was interrupted, and runs again on resume.",
            parameters,
            0);
  }

  /** Returns the value that stands for the objective, or NaN. */
  public double objective(Goal goal) {
    MetricSummary summary = metrics.get(goal.metric());
    return summary == null ? Double.NaN : summary.by(goal.strategy(goal.metric()));
  }

  /** Returns the value that stands for each tracked metric that was reported. */
  public Map<String, Double> values(Goal goal) {
    Map<String, Double> values = new LinkedHashMap<>();
    for (String metric : goal.tracked()) {
      MetricSummary summary = metrics.get(metric);
      if (summary != null) {
        values.put(metric, summary.by(goal.strategy(metric)));
      }
    }
    return values;
  }

  /** Returns the objective, and the additional metrics as they stood at its step, where known. */
  public Map<String, Double> valuesAtObjective(Goal goal) {
    Map<String, Double> values = new LinkedHashMap<>();
    if (metrics.containsKey(goal.metric())) {
      values.put(goal.metric(), objective(goal));
    }
    for (String metric : goal.additional()) {
      MetricSummary mark = metrics.get(TrialMarks.atObjective(metric));
      if (mark != null) {
        values.put(metric, mark.latest());
      }
    }
    return values;
  }

  /**
   * Returns the finite values by which it is judged. Those of further objectives and constraints
   * are of the first objective's step, and so of one model, unless the user chose a strategy.
   */
  public Map<String, Double> judged(Goal goal, List<String> names) {
    Map<String, Double> values = new LinkedHashMap<>();
    for (String name : names) {
      MetricSummary summary = metrics.get(name);
      if (!name.equals(goal.metric()) && !goal.strategies().containsKey(name)) {
        // A record with no step is of format 1 or 2, which may not have that value.
        summary =
            metrics.getOrDefault(TrialMarks.atObjective(name), step() == null ? summary : null);
      }
      if (summary != null && Double.isFinite(summary.by(goal.strategy(name)))) {
        values.put(name, summary.by(goal.strategy(name)));
      }
    }
    return values;
  }

  /** Returns one of those values, or NaN. */
  public double judged(Goal goal, String name) {
    return judged(goal, List.of(name)).getOrDefault(name, Double.NaN);
  }

  /** Returns the step that its objective is taken from, or null if that is not known. */
  public @Nullable Long step() {
    return isSkipped() ? null : mark(TrialMarks.STEP);
  }

  /** Returns whether it was stopped before it had a value of the objective. */
  public boolean isSkipped() {
    return Objects.equals(mark(TrialMarks.STEP), TrialMarks.NO_STEP);
  }

  /** Returns whether its objective is one that returns its score. */
  public boolean isScored() {
    return metrics.containsKey(TrialMarks.SCORE);
  }

  /** Returns the step at which it was stopped early, or null. */
  public @Nullable Long stoppedAt() {
    return mark(TrialMarks.STOPPED);
  }

  /** Returns the objective's last step if it ran to its end and that is known, or else null. */
  public @Nullable Long length() {
    Long length = mark(TrialMarks.LENGTH);
    return state != TrialState.SUCCEEDED ? null : length != null ? length : step();
  }

  /** Returns how many decisions on early stopping came too late for it. */
  public int missedDecisions() {
    return requireNonNullElse(mark(TrialMarks.MISSED), 0L).intValue();
  }

  private @Nullable Long mark(String name) {
    MetricSummary mark = metrics.get(name);
    return mark == null ? null : Long.valueOf((long) mark.latest());
  }

  public Duration duration() {
    return duration(Clock.SYSTEM);
  }

  public Duration duration(Clock clock) {
    long end = finishedMillis != 0 ? finishedMillis : clock.millis();
    return Duration.ofMillis(startedMillis == 0 ? 0 : Math.max(0, end - startedMillis));
  }

  /** Returns it with these estimates, and with the means of the other metrics of these trials. */
  TrialRecord summarizing(Goal goal, List<TrialRecord> trials, Map<String, Double> estimates) {
    Map<String, MetricSummary> means = new LinkedHashMap<>();
    for (String metric : goal.tracked()) {
      Double estimate = estimates.get(metric);
      (estimate != null
              ? DoubleStream.of(estimate)
              : trials.stream().mapToDouble(trial -> trial.judged(goal, metric)))
          .filter(Double::isFinite)
          .average()
          .ifPresent(mean -> means.put(metric, MetricSummary.of(mean)));
    }
    if (isScored()) {
      means.put(TrialMarks.SCORE, requireNonNull(means.get(goal.metric())));
    }
    TrialState whole =
        trials.stream().anyMatch(each -> each.state == TrialState.SUCCEEDED)
            ? TrialState.SUCCEEDED
            : state;
    return new TrialRecord(
        number, name, whole, "", parameters, means, startedMillis, finishedMillis);
  }

  /** Returns it with one more metric, unless the value is NaN. */
  public TrialRecord withMetric(String metric, double value) {
    Map<String, MetricSummary> more = new LinkedHashMap<>(metrics);
    if (!Double.isNaN(value)) {
      more.put(metric, MetricSummary.of(value));
    }
    return new TrialRecord(
        number, name, state, message, parameters, more, startedMillis, finishedMillis);
  }

  public TrialRecord withMessage(String other) {
    return new TrialRecord(
        number, name, state, other, parameters, metrics, startedMillis, finishedMillis);
  }
}
