package io.katib4j.tune.internal.engine;

import io.katib4j.proto.Observation;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.MetricStrategy;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What Katib keeps of a metric in a trial's status. */
public record MetricSummary(double min, double max, double latest) {
  /** Sums up each metric among rows that are in time order. */
  public static Map<String, MetricSummary> of(List<Observation> rows) {
    Map<String, MetricSummary> summaries = new LinkedHashMap<>();
    for (Observation row : rows) {
      double value = parse(row.value());
      if (Double.isFinite(value)) {
        summaries.merge(
            row.name(),
            new MetricSummary(value, value, value),
            (old, point) ->
                new MetricSummary(Math.min(old.min, value), Math.max(old.max, value), value));
      }
    }
    return summaries;
  }

  /**
   * Returns one metric's numbers among {@code rows}. MySQL also returns its namesakes in other
   * cases.
   */
  public static List<MetricPoint> history(List<Observation> rows, String metric) {
    return rows.stream()
        .filter(row -> row.name().equals(metric) && !Double.isNaN(parse(row.value())))
        .map(row -> new MetricPoint(Instant.parse(row.time()), parse(row.value())))
        .toList();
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
}
