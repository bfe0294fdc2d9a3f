package io.katib4j.dl4j;

import java.util.Arrays;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Counts right and wrong answers by column: of one class per row, or of a yes or no per cell. */
final class Hits {
  private final boolean exclusive;
  private final boolean scores;
  private final long[] both;
  private final long[] predicted;
  private final long[] actual;
  private final DoubleStream.Builder[] yes;
  private final DoubleStream.Builder[] no;
  private long right;
  private long all;

  Hits(int width, boolean exclusive, Output.Scale scale, boolean auc) {
    this.exclusive = exclusive && width > 1;
    this.scores = scale == Output.Scale.SCORE;
    this.both = new long[width];
    this.predicted = new long[width];
    this.actual = new long[width];
    this.yes = new DoubleStream.Builder[auc ? width : 0];
    this.no = new DoubleStream.Builder[yes.length];
    Arrays.setAll(yes, column -> DoubleStream.builder());
    Arrays.setAll(no, column -> DoubleStream.builder());
  }

  void add(Rows rows) {
    for (int row = 0; row < rows.count; row++) {
      if (exclusive) {
        addClass(rows, row);
      } else {
        addTags(rows, row);
      }
    }
  }

  /** Puts the metrics, of which it can give the AUC only once. */
  void read(Map<Metric, Double> values) {
    values.put(Metric.ACCURACY, (double) right / (double) all);
    values.put(Metric.PRECISION, average(i -> (double) both[i] / (double) predicted[i], 0));
    values.put(Metric.RECALL, average(i -> (double) both[i] / (double) actual[i], 0));
    // DL4J's Evaluation leaves out the F1 of a class that lacks a precision or a recall.
    values.put(
        Metric.F1,
        average(
            i ->
                exclusive && (predicted[i] == 0 || actual[i] == 0)
                    ? Double.NaN
                    : 2.0 * (double) both[i] / (double) (predicted[i] + actual[i]),
            0));
    if (yes.length > 0) {
      values.put(Metric.AUC, average(this::auc, Double.NaN));
    }
  }

  private void addClass(Rows rows, int row) {
    int label = 0;
    int guess = 0;
    for (int column = 1; column < rows.width; column++) {
      label = rows.label(row, column) > rows.label(row, label) ? column : label;
      guess = rows.prediction(row, column) > rows.prediction(row, guess) ? column : guess;
    }
    // A row of zeros is padding or an unlabelled pixel, and has no class.
    if (!rows.counts(row, label) || rows.label(row, label) == 0) {
      return;
    }
    all++;
    actual[label]++;
    predicted[guess]++;
    if (guess == label) {
      right++;
      both[label]++;
    }
    double shift = 0;
    if (scores && yes.length > 0) {
      // Scores rank across rows only as a softmax's logarithms.
      double top = rows.prediction(row, guess);
      shift =
          top
              + Math.log(
                  IntStream.range(0, rows.width)
                      .mapToDouble(i -> Math.exp(rows.prediction(row, i) - top))
                      .sum());
    }
    for (int column = 0; column < yes.length; column++) {
      (column == label ? yes : no)[column].add(rows.prediction(row, column) - shift);
    }
  }

  private void addTags(Rows rows, int row) {
    for (int column = 0; column < rows.width; column++) {
      if (rows.counts(row, column)) {
        boolean label = rows.label(row, column) > 0.5;
        boolean guess = rows.prediction(row, column) > (scores ? 0 : 0.5);
        all++;
        right += label == guess ? 1 : 0;
        actual[column] += label ? 1 : 0;
        predicted[column] += guess ? 1 : 0;
        both[column] += label && guess ? 1 : 0;
        if (yes.length > 0) {
          (label ? yes : no)[column].add(rows.prediction(row, column));
        }
      }
    }
  }

  /** Of two classes it takes class 1, and otherwise each column that has a value. */
  private double average(IntToDoubleFunction ofColumn, double otherwise) {
    return IntStream.range(exclusive && both.length == 2 ? 1 : 0, both.length)
        .mapToDouble(ofColumn)
        .filter(value -> !Double.isNaN(value))
        .average()
        .orElse(all == 0 ? Double.NaN : otherwise);
  }

  /** Returns the share of pairs of a yes and a no that are in order. A tie is half. */
  private double auc(int column) {
    double[] high = yes[column].build().sorted().toArray();
    double[] low = no[column].build().sorted().toArray();
    double pairs = 0;
    int below = 0;
    int upTo = 0;
    for (double value : high) {
      while (below < low.length && low[below] < value) {
        below++;
      }
      while (upTo < low.length && low[upTo] <= value) {
        upTo++;
      }
      pairs += below / 2.0 + upTo / 2.0;
    }
    return pairs / high.length / low.length;
  }
}
