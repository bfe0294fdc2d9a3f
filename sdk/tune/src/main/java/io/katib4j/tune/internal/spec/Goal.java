package io.katib4j.tune.internal.spec;

import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.MetricStrategy;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The objective and the other tracked metrics.
 *
 * @param target the value that ends the experiment
 */
public record Goal(
    String metric,
    boolean maximize,
    @Nullable Double target,
    List<String> additional,
    Map<String, MetricStrategy> strategies) {

  /** Returns the objective, then the additional metrics. */
  public List<String> tracked() {
    return Stream.concat(Stream.of(metric), additional.stream()).toList();
  }

  /** Returns the metrics that trials add, to tell how they went. */
  public List<String> marks() {
    return Stream.concat(
            Stream.of(TrialMarks.STOPPED, TrialMarks.DIVERGED),
            additional.stream().map(TrialMarks::atObjective))
        .toList();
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
}
