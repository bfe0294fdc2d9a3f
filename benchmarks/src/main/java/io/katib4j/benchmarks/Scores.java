package io.katib4j.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** What one tuner scored on each table with each seed, where less is better. */
record Scores(List<List<Double>> byTable) {
  /** A table's mean counts as at least this in a ratio, as it can be 0. */
  private static final double FLOOR = 1e-3;

  private static final int RESAMPLES = 2_000;

  /** Takes the better of two tuners on each table. */
  Scores orBetter(Scores other) {
    return new Scores(
        IntStream.range(0, byTable.size())
            .mapToObj(table -> (mean(table) <= other.mean(table) ? this : other).byTable.get(table))
            .toList());
  }

  double mean(int table) {
    return byTable.get(table).stream().mapToDouble(Double::doubleValue).average().orElseThrow();
  }

  double mean() {
    return IntStream.range(0, byTable.size()).mapToDouble(this::mean).average().orElseThrow();
  }

  /** Returns the geometric mean, over the tables, of the ratio of the means over the seeds. */
  double over(Scores peer) {
    return Math.exp(
        IntStream.range(0, byTable.size())
            .mapToDouble(
                table -> Math.log(Math.max(FLOOR, mean(table)) / Math.max(FLOOR, peer.mean(table))))
            .average()
            .orElseThrow());
  }

  /** Returns a 95% bootstrap interval of {@link #over}. Tables and seeds are both drawn again. */
  String interval(Scores peer) {
    Random random = new Random(0);
    double[] ratios =
        DoubleStream.generate(
                () -> {
                  int[] tables = random.ints(byTable.size(), 0, byTable.size()).toArray();
                  return resample(tables, random).over(peer.resample(tables, random));
                })
            .limit(RESAMPLES)
            .sorted()
            .toArray();
    return Measure.ratio(ratios[RESAMPLES / 40])
        + "–"
        + Measure.ratio(ratios[RESAMPLES - 1 - RESAMPLES / 40]);
  }

  private Scores resample(int[] tables, Random random) {
    return new Scores(
        Arrays.stream(tables)
            .mapToObj(byTable::get)
            .map(seeds -> random.ints(seeds.size(), 0, seeds.size()).mapToObj(seeds::get).toList())
            .toList());
  }
}
