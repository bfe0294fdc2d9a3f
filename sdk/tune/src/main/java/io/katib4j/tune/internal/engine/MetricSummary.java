package io.katib4j.tune.internal.engine;

import io.katib4j.tune.MetricStrategy;

/** What Katib keeps of a metric in a trial's status. */
public record MetricSummary(double min, double max, double latest) {

  public static MetricSummary of(double value) {
    return new MetricSummary(value, value, value);
  }

  /** Parses a value, giving NaN for text such as Katib's {@code unavailable}. */
  public static double parse(String value) {
    try {
      return Double.parseDouble(value);
    } catch (NumberFormatException e) {
      return Double.NaN;
    }
  }

  public double by(MetricStrategy strategy) {
    return switch (strategy) {
      case MIN -> min;
      case MAX -> max;
      case LATEST -> latest;
    };
  }

  /** Returns the summary of these values and later ones. */
  public MetricSummary then(MetricSummary later) {
    return new MetricSummary(Math.min(min, later.min), Math.max(max, later.max), later.latest);
  }
}
