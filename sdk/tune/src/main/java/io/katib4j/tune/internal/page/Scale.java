package io.katib4j.tune.internal.page;

import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Dimension;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * Places values along an axis, from 0 to 1. After a zoom, {@code zoom.js} does the same.
 *
 * @param whole whether only whole numbers are marked
 * @param labels the values of an axis of choices, which are placed by index; empty for numbers
 */
record Scale(
    String title, double low, double high, boolean log, boolean whole, List<String> labels) {
  private static final int MAX_LABELS = 8;
  private static final double MARGIN = 0.06;

  /** Spans a range, on a log scale if it is positive and covers three orders of magnitude. */
  static Scale of(String title, Range range) {
    return around(title, range, range.low() > 0 && range.high() > 1e3 * range.low(), false);
  }

  static Scale counting(String title, double last) {
    return counting(title, 1, last);
  }

  static Scale counting(String title, double first, double last) {
    double margin = Math.max(0.5, 0.02 * last);
    return new Scale(title, first - margin, Math.max(1, last) + margin, false, true, List.of());
  }

  /** Spans a parameter's space, and any value that a suggestion service drew outside it. */
  static Scale of(Dimension dimension, List<TrialRecord> trials) {
    Stream<String> seen =
        trials.stream()
            .map(trial -> trial.parameters().get(dimension.name()))
            .filter(Objects::nonNull);
    if (dimension.isChoice()) {
      List<String> labels = Stream.concat(dimension.choices().stream(), seen).distinct().toList();
      return new Scale(dimension.name(), -0.5, labels.size() - 0.5, false, true, labels);
    }
    Range range =
        Range.of(seen.mapToDouble(MetricSummary::parse)).and(dimension.min()).and(dimension.max());
    return around(
        dimension.name(),
        range,
        dimension.log() && range.low() > 0,
        dimension.kind() == Dimension.Kind.INT);
  }

  private static Scale around(String title, Range range, boolean log, boolean whole) {
    if (!(range.low() < range.high())) {
      double only = range.low() == range.high() ? range.low() : 0;
      double half = only == 0 || whole ? 1 : Math.abs(only) / 10;
      return new Scale(title, finite(only - half), finite(only + half), false, whole, List.of());
    }
    double factor = Math.pow(range.high(), MARGIN) / Math.pow(range.low(), MARGIN);
    double margin = MARGIN * range.high() - MARGIN * range.low();
    return new Scale(
        title,
        log ? Math.max(Double.MIN_VALUE, range.low() / factor) : finite(range.low() - margin),
        finite(log ? range.high() * factor : range.high() + margin),
        log,
        whole,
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
    return (warp(value) - warp(low)) / (warp(high) - warp(low));
  }

  /** Returns the values to mark, with their labels. */
  Map<Double, String> ticks() {
    Map<Double, String> ticks = new LinkedHashMap<>();
    if (!labels.isEmpty()) {
      for (int i = 0; i < labels.size(); i += (labels.size() + MAX_LABELS - 1) / MAX_LABELS) {
        ticks.put((double) i, Text.value(labels.get(i)));
      }
      return ticks;
    }
    boolean decades = log && high > 100 * low;
    if (log && !decades && high > 3 * low) {
      // Even steps would crowd at the high end.
      int first = (int) Math.floor(Math.log10(low));
      for (int decade = first; decade <= first + 2; decade++) {
        for (int digit : high > 10 * low ? List.of(1, 2, 5) : List.of(1, 2, 3, 5, 7)) {
          double value = Double.parseDouble(digit + "e" + decade);
          if (value >= low && value <= high && (!whole || value >= 1)) {
            ticks.put(value, write(value, 12));
          }
        }
      }
      return ticks;
    }
    int parts = log && !decades ? 4 : 6;
    double from = decades ? Math.log10(low) : low;
    double to = decades ? Math.log10(high) : high;
    double step = roundStep(to / parts - from / parts, decades || whole);
    for (int i = 0; i < MAX_LABELS; i++) {
      double at = (Math.ceil(from / step) + i) * step;
      if (at <= to) {
        double value = decades ? Math.pow(10, at) : at;
        ticks.put(value, write(value, 12));
      }
    }
    return ticks;
  }

  /** Returns what the script needs to know of it. */
  String describe() {
    String flags = (log ? " log" : "") + (whole ? " whole" : "");
    return low + " " + high + flags + (labels.isEmpty() ? "" : " choices");
  }

  /** Writes a number for people and scripts alike, with a dash for none. */
  static String write(double value, int digits) {
    if (!Double.isFinite(value)) {
      return Double.isNaN(value) ? "-" : Double.toString(value);
    }
    BigDecimal rounded = Text.rounded(value, digits);
    int exponent = rounded.precision() - rounded.scale() - 1;
    return exponent >= -4 && exponent < 6
        ? rounded.toPlainString()
        : rounded.scaleByPowerOfTen(-exponent).toPlainString() + "e" + exponent;
  }

  /** Halving keeps the widest range of doubles from overflowing. */
  private double warp(double value) {
    return log ? Math.log(Math.max(0, value)) : value / 2;
  }

  private static double finite(double value) {
    return Math.max(-Double.MAX_VALUE, Math.min(Double.MAX_VALUE, value));
  }

  /** No step is over twice the one before it, so an axis has three ticks or more. */
  private static double roundStep(double wanted, boolean whole) {
    double least = Math.max(whole ? 1 : 0, wanted);
    double power = Math.pow(10, Math.floor(Math.log10(least)));
    return DoubleStream.of(1, 2, whole && power == 1 ? 3 : 2.5, 5)
        .map(digit -> digit * power)
        .filter(step -> step >= least)
        .findFirst()
        .orElse(10 * power);
  }
}
