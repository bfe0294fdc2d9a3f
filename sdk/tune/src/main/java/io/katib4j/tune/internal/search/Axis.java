package io.katib4j.tune.internal.search;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.tune.internal.spec.Dimension;

/**
 * One dimension as the interval from 0 to 1, on which its distribution is uniform. Each value of a
 * list or a stepped range owns a cell of the interval.
 */
final class Axis {
  private final Dimension dimension;
  private final long size;
  private final double step;
  private final double low;
  private final double high;

  private final boolean categorical;

  /** With {@code ordered}, a list of numbers is in rising order, and neighbours are alike. */
  Axis(Dimension dimension, boolean ordered) {
    this.categorical =
        dimension.isChoice() && !(ordered && dimension.kind() == Dimension.Kind.DISCRETE);
    this.dimension = dimension;
    this.size = dimension.size();
    this.step = dimension.isChoice() ? 1 : requireNonNullElse(dimension.step(), 0.0);
    double min = dimension.min();
    double last = isFinite() ? min + (double) (size - 1) * step : dimension.max();
    // On a log scale the first cell is cut short, since half a step down may not be positive.
    this.low = scale(dimension.log() ? Math.max(min - step / 2, min / 2) : min - step / 2);
    this.high = scale(last + step / 2);
  }

  String name() {
    return dimension.name();
  }

  /** Returns whether its values have no order, so that neighbouring cells are not alike. */
  boolean isCategorical() {
    return categorical;
  }

  boolean isFinite() {
    return size != Long.MAX_VALUE;
  }

  /** Returns the number of values of a finite axis. */
  long size() {
    return size;
  }

  /** Returns the cell of a finite axis that holds {@code unit}. */
  long index(double unit) {
    return step == 0
        ? 0
        : Math.max(0, Math.min(size - 1, Math.round((number(unit) - dimension.min()) / step)));
  }

  /** Returns the place of a finite axis's value. */
  double unitAt(long index) {
    return unit(dimension.min() + (double) index * step);
  }

  /** Returns the place of the value that {@code unit} stands for. */
  double snap(double unit) {
    return isFinite() ? unitAt(index(unit)) : Math.max(0, Math.min(1, unit));
  }

  String decode(double unit) {
    if (isFinite()) {
      return dimension.valueAt(index(unit));
    }
    // A logarithm and back would miss the bound itself.
    return Double.toString(
        unit <= 0
            ? dimension.min()
            : unit >= 1
                ? dimension.max()
                : Math.max(dimension.min(), Math.min(dimension.max(), number(unit))));
  }

  /** Returns whether a value is in the range, or beyond it by at most a quarter of its width. */
  boolean isNear(String value) {
    return !Double.isNaN(encode(value))
        && (dimension.isChoice() || Math.abs(unit(Double.parseDouble(value)) - 0.5) <= 0.75);
  }

  /** Returns the place nearest to a value, or NaN if it is not a number or one of the choices. */
  double encode(String value) {
    if (dimension.isChoice()) {
      String choice = dimension.canonical(value);
      return choice == null ? Double.NaN : unitAt(dimension.choices().indexOf(choice));
    }
    try {
      double number =
          Math.max(dimension.min(), Math.min(dimension.max(), Double.parseDouble(value)));
      return Math.min(1, unit(number));
    } catch (NumberFormatException e) {
      return Double.NaN;
    }
  }

  private double number(double unit) {
    double scaled = low + unit * (high - low);
    return dimension.log() ? StrictMath.exp(scaled) : scaled;
  }

  private double unit(double number) {
    return high == low ? 0.5 : (scale(number) - low) / (high - low);
  }

  private double scale(double number) {
    return dimension.log() ? StrictMath.log(number) : number;
  }
}
