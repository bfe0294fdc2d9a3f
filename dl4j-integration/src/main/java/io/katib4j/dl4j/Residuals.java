package io.katib4j.dl4j;

import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Sums the errors of a regression by column. */
final class Residuals {
  private final double[] count;
  private final double[] squared;
  private final double[] absolute;
  private final double[] mean;
  private final double[] spread;

  Residuals(int width) {
    count = new double[width];
    squared = new double[width];
    absolute = new double[width];
    mean = new double[width];
    spread = new double[width];
  }

  void add(Rows rows) {
    for (int row = 0; row < rows.count; row++) {
      for (int i = 0; i < rows.width; i++) {
        if (rows.counts(row, i)) {
          double label = rows.label(row, i);
          double error = rows.prediction(row, i) - label;
          count[i]++;
          squared[i] += error * error;
          absolute[i] += Math.abs(error);
          // Welford's update, which keeps its digits where the labels are far from 0.
          double step = label - mean[i];
          mean[i] += step / count[i];
          spread[i] += step * (label - mean[i]);
        }
      }
    }
  }

  void read(Map<Metric, Double> values) {
    values.put(Metric.MSE, average(i -> squared[i] / count[i]));
    values.put(Metric.MAE, average(i -> absolute[i] / count[i]));
    values.put(Metric.RMSE, average(i -> Math.sqrt(squared[i] / count[i])));
    values.put(Metric.R2, average(i -> 1 - squared[i] / spread[i]));
  }

  private double average(IntToDoubleFunction ofColumn) {
    return IntStream.range(0, count.length)
        .filter(i -> count[i] > 0)
        .mapToDouble(ofColumn)
        .average()
        .orElse(Double.NaN);
  }
}
