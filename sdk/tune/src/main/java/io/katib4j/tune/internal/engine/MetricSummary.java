package io.katib4j.tune.internal.engine;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.MetricStrategy;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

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
        .map(MetricSummary::point)
        .toList();
  }

  /** Returns the numbers of each metric of the user's among {@code rows}, in order of name. */
  public static Map<String, List<MetricPoint>> histories(List<Observation> rows) {
    return rows.stream()
        .filter(row -> !TrialMarks.isMark(row.name()) && !Double.isNaN(parse(row.value())))
        .collect(
            groupingBy(Observation::name, TreeMap::new, mapping(MetricSummary::point, toList())));
  }

  private static MetricPoint point(Observation row) {
    return new MetricPoint(Instant.parse(row.time()), parse(row.value()));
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
