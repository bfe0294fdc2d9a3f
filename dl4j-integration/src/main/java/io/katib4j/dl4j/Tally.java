package io.katib4j.dl4j;

import io.katib4j.dl4j.Output.Kind;
import io.katib4j.dl4j.Output.Scale;
import java.util.EnumMap;
import java.util.Map;

/** The standard metrics of one output, over one pass. */
final class Tally {
  private final Output output;
  private final Options options;
  private final boolean forced;
  private final int width;
  private final Hits classes;
  private final Hits tags;
  private final Residuals residuals;
  private boolean binary = true;
  private boolean oneHot = true;
  private boolean diverged;

  /** Metrics that were asked of the {@code only} output apply whatever its kind is. */
  Tally(Output output, Options options, boolean only, int width) {
    this.output = output;
    this.options = options;
    this.forced = only && options.metrics != null;
    this.width = width;
    this.classes = new Hits(width, true, output.scale, options.wants(Metric.AUC));
    this.tags = new Hits(width, false, output.scale, options.wants(Metric.AUC));
    this.residuals = new Residuals(width);
  }

  void add(Rows rows) {
    if (rows.width != width) {
      throw new IllegalArgumentException(
          "one minibatch has " + width + " columns and another " + rows.width);
    }
    inspect(rows);
    if (output.kind == Kind.CLASSES || (output.kind == Kind.NUMBERS && (binary || forced))) {
      classes.add(rows);
    }
    if (output.kind == Kind.TAGS || (output.kind == Kind.NUMBERS && binary)) {
      tags.add(rows);
    }
    if (output.kind == Kind.NUMBERS || forced) {
      residuals.add(rows);
    }
  }

  void read(String prefix, Map<String, Double> values) {
    Map<Metric, Double> found = new EnumMap<>(Metric.class);
    if (output.kind != Kind.NUMBERS) {
      (output.kind == Kind.CLASSES ? classes : tags).read(found);
    } else if (width > 1 && binary && oneHot) {
      // A classifier that is trained by squared error, or by a loss of the user's own.
      classes.read(found);
    } else if (binary
        && (forced || output.scale == Scale.UNIT || (width == 1 && output.scale != Scale.LINEAR))) {
      tags.read(found);
    } else if (forced) {
      classes.read(found);
    }
    if (diverged) {
      found.replaceAll((metric, value) -> Double.NaN);
    }
    if (output.kind == Kind.NUMBERS || forced) {
      residuals.read(found);
    }
    found.forEach(
        (metric, value) -> {
          if (options.wants(metric)) {
            values.put(prefix + options.name(metric), value);
          }
        });
  }

  private void inspect(Rows rows) {
    for (int row = 0; row < rows.count; row++) {
      double sum = 0;
      boolean counts = false;
      for (int column = 0; column < width; column++) {
        if (rows.counts(row, column)) {
          double label = rows.label(row, column);
          binary &= label == 0 || label == 1;
          diverged |= Double.isNaN(rows.prediction(row, column));
          sum += label;
          counts = true;
        }
      }
      oneHot &= !counts || sum == 1;
    }
  }
}
