package io.katib4j.tune.internal.display;

import static java.util.Objects.requireNonNull;

import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** How much of the objective each parameter explains on its own. */
final class Importance {
  static final int LEAST_TRIALS = 8;
  static final String METHOD =
      "Method: the share of the variance in the objective's ranks that a parameter explains alone"
          + " (epsilon squared, corrected for chance), with trials grouped by choice or into up to"
          + " 8 quantiles of a range. It does not see interactions, and the shares need not add up"
          + " to 100%.";

  private Importance() {}

  /**
   * Returns a share from 0 to 1.
   *
   * @param values the parameter in each trial
   * @param ordered whether near values belong together
   */
  static double of(double[] values, boolean ordered, double[] objectives) {
    int count = values.length;
    double[] ranks = ranks(objectives);
    double[] positions = ranks(values);
    double bins = Math.max(2, Math.min(8, Math.rint(Math.sqrt(count / 1.5))));
    double mean = (count - 1) / 2.0;
    Map<Double, DoubleSummaryStatistics> groups = new HashMap<>();
    double total = 0;
    for (int i = 0; i < count; i++) {
      groups
          .computeIfAbsent(
              ordered ? Math.floor(positions[i] * bins / count) : values[i],
              key -> new DoubleSummaryStatistics())
          .accept(ranks[i] - mean);
      total += (ranks[i] - mean) * (ranks[i] - mean);
    }
    if (total == 0 || groups.size() == count) {
      return 0;
    }
    double between =
        groups.values().stream().mapToDouble(group -> group.getSum() * group.getAverage()).sum();
    return Math.max(0, 1 - (total - between) / (count - groups.size()) / (total / (count - 1)));
  }

  /** Ranks from 0. Equal values share their mean rank. */
  private static double[] ranks(double[] values) {
    double[] sorted = DoubleStream.of(values).sorted().toArray();
    Map<Double, Double> ranks =
        IntStream.range(0, sorted.length)
            .boxed()
            .collect(Collectors.groupingBy(i -> sorted[i], Collectors.averagingInt(i -> i)));
    return DoubleStream.of(values).map(value -> requireNonNull(ranks.get(value))).toArray();
  }
}
