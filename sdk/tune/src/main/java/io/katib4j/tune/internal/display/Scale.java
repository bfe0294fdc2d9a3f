package io.katib4j.tune.internal.display;

import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * Places values along an axis, from 0 to 1.
 *
 * @param labels the values of an axis of choices, which are placed by index; empty for numbers
 */
record Scale(String title, double low, double high, boolean log, List<String> labels) {
  private static final int MAX_LABELS = 8;

  /** Spans some values, on a log scale if they are positive and three orders of magnitude apart. */
  static Scale of(String title, DoubleStream values) {
    DoubleSummaryStatistics range = values.summaryStatistics();
    return new Scale(
        title,
        range.getMin(),
        range.getMax(),
        range.getMin() > 0 && range.getMax() > 1e3 * range.getMin(),
        List.of());
  }

  static Scale counting(String title, int last) {
    return new Scale(title, 0, Math.max(4, last), false, List.of());
  }

  /** Spans a parameter's space, and any value that a suggestion service drew outside it. */
  static Scale of(Dimension dimension, List<TrialRecord> trials) {
    Stream<String> seen =
        trials.stream()
            .map(trial -> trial.parameters().get(dimension.name()))
            .filter(Objects::nonNull);
    if (dimension.isChoice()) {
      List<String> labels = Stream.concat(dimension.choices().stream(), seen).distinct().toList();
      return new Scale(dimension.name(), -0.5, labels.size() - 0.5, false, labels);
    }
    DoubleSummaryStatistics range =
        DoubleStream.concat(
                DoubleStream.of(dimension.min(), dimension.max()),
                seen.mapToDouble(MetricSummary::parse))
            .filter(Double::isFinite)
            .summaryStatistics();
    return new Scale(
        dimension.name(),
        range.getMin(),
        range.getMax(),
        dimension.log() && range.getMin() > 0,
        List.of());
  }

  /** Returns a trial's value of the parameter that this axis shows, or NaN. */
  double valueOf(TrialRecord trial) {
    String text = trial.parameters().get(title);
    if (text == null) {
      return Double.NaN;
    }
    return labels.isEmpty() ? MetricSummary.parse(text) : labels.indexOf(text);
  }

  double place(double value) {
    return high > low ? (warp(value) - warp(low)) / (warp(high) - warp(low)) : 0.5;
  }

  String caption() {
    return Text.line(title, 28) + (log ? " (log)" : "");
  }

  /** Returns the values to mark, with their labels. */
  Map<Double, String> ticks() {
    Map<Double, String> ticks = new LinkedHashMap<>();
    if (!labels.isEmpty()) {
      for (int i = 0; i < labels.size(); i += (labels.size() + MAX_LABELS - 1) / MAX_LABELS) {
        ticks.put((double) i, Text.line(labels.get(i), Math.max(6, 40 / labels.size())));
      }
      return ticks;
    }
    double from = log ? Math.log10(low) : low;
    double to = log ? Math.log10(high) : high;
    double step = log ? Math.ceil((to - from) / 5) : roundStep(to / 5 - from / 5);
    for (int i = 0; i < MAX_LABELS && step > 0; i++) {
      double at = (Math.ceil(from / step - 1e-9) + i) * step;
      if (at <= to + step * 1e-9) {
        double value = log ? Math.pow(10, at) : at;
        ticks.put(value, Text.number(value));
      }
    }
    if (ticks.size() < 2) {
      ticks.clear();
      DoubleStream.of(low, high).forEach(value -> ticks.put(value, Text.number(value)));
    }
    return ticks;
  }

  /** Halving keeps the widest range of doubles from overflowing. */
  private double warp(double value) {
    return log ? Math.log(value) : value / 2;
  }

  private static double roundStep(double least) {
    double power = Math.pow(10, Math.floor(Math.log10(least)));
    return DoubleStream.of(1, 2, 5)
        .map(digit -> digit * power)
        .filter(step -> step >= least)
        .findFirst()
        .orElse(10 * power);
  }
}
