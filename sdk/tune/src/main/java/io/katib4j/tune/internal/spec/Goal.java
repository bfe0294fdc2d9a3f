package io.katib4j.tune.internal.spec;

import io.katib4j.internal.trial.Scoring;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.MetricStrategy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The objectives, the constraints and the other tracked metrics.
 *
 * @param target the value of the first objective that ends the experiment
 * @param additional every tracked metric but the first objective
 * @param further the objectives after the first
 */
public record Goal(
    String metric,
    boolean maximize,
    @Nullable Double target,
    List<String> additional,
    Map<String, MetricStrategy> strategies,
    List<Aim> further,
    List<Constraint> constraints) {

  public Goal(
      String metric,
      boolean maximize,
      @Nullable Double target,
      List<String> additional,
      Map<String, MetricStrategy> strategies) {
    this(metric, maximize, target, additional, strategies, List.of(), List.of());
  }

  /** Returns all objectives. */
  public List<Aim> aims() {
    return Stream.concat(Stream.of(new Aim(metric, maximize)), further.stream()).toList();
  }

  /** Returns the metrics of the objectives and the constraints. */
  public List<String> judged() {
    return Stream.concat(
            aims().stream().map(Aim::metric), constraints.stream().map(Constraint::metric))
        .distinct()
        .toList();
  }

  /** Returns the objective, then the additional metrics. */
  public List<String> tracked() {
    return Stream.concat(Stream.of(metric), additional.stream()).toList();
  }

  /** Returns the metrics that trials add, to tell how they went. */
  public List<String> marks() {
    return Stream.concat(
            TrialMarks.FIXED.stream(), additional.stream().map(TrialMarks::atObjective))
        .toList();
  }

  /** Returns the rules by which a trial's points become its result. */
  public Scoring scoring() {
    Map<String, Scoring.Pick> chosen = new HashMap<>();
    strategies.forEach((name, strategy) -> chosen.put(name, Scoring.Pick.valueOf(strategy.name())));
    return new Scoring(
        metric,
        maximize,
        target,
        Scoring.Pick.valueOf(strategy(metric).name()),
        additional,
        judged(),
        chosen);
  }

  public MetricStrategy strategy(String name) {
    MetricStrategy best = maximize ? MetricStrategy.MAX : MetricStrategy.MIN;
    return strategies.getOrDefault(name, name.equals(metric) ? best : MetricStrategy.LATEST);
  }

  /** Returns whether a trial stands by its last value, which a stopped one has not reached. */
  public boolean countsLatest() {
    return strategy(metric) == MetricStrategy.LATEST;
  }

  /** Returns an objective value as a loss, where lower is better. */
  public double loss(double value) {
    return maximize ? -value : value;
  }

  public boolean reachedBy(double value) {
    return target != null && loss(value) <= loss(target);
  }

  /** One objective. */
  public record Aim(String metric, boolean maximize) {
    public double loss(double value) {
      return maximize ? -value : value;
    }
  }

  /** A bound on a metric, which includes the bound itself. */
  public record Constraint(String metric, boolean atMost, double bound) {
    /** Returns how far a value is beyond the bound: at most 0 if it holds, and NaN for NaN. */
    public double violation(double value) {
      return atMost ? value - bound : bound - value;
    }

    public String describe() {
      return (atMost ? "at most " : "at least ") + Dimension.plain(bound);
    }
  }
}
