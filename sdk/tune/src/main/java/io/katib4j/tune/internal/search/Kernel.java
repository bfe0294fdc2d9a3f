package io.katib4j.tune.internal.search;

import java.util.List;
import java.util.function.IntPredicate;
import org.hipparchus.util.FastMath;

/** How alike two places are: a Matérn 5/2 function of a weighted sum of gaps, one for each axis. */
public final class Kernel {
  /** The square of the distance at which a gap that levels off is half its limit. */
  private static final double REACH = 0.25;

  private static final double OFFSET_VARIANCE = 25;

  /** The share of the signal that keeps a covariance positive definite when places crowd. */
  final double jitter;

  private final boolean[] categorical;
  private final boolean plain;
  private final double slopeVariance;

  /** The gap between two categories. */
  private final double category;

  private Kernel(int axes, IntPredicate isCategorical, boolean plain, double slopeVariance) {
    this.slopeVariance = slopeVariance;
    this.categorical = new boolean[axes];
    for (int i = 0; i < axes; i++) {
      categorical[i] = isCategorical.test(i);
    }
    this.plain = plain;
    this.category = plain ? 0.5 : REACH;
    this.jitter = plain ? 1e-10 : 1e-9;
  }

  /** Returns the kernel whose gaps are squared distances. Its places have no NaN. */
  public static Kernel plain(int axes, IntPredicate isCategorical) {
    return new Kernel(axes, isCategorical, true, 0);
  }

  /**
   * Returns the kernel of {@code auto}, over what {@link Space#place} gives. A gap levels off with
   * distance, so a point still tells of others that differ much on a few axes. An inactive
   * coordinate is as far from one value as from any other.
   */
  static Kernel levelled(Space space) {
    return sloped(space, 0);
  }

  /** Returns the same with a linear trend, whose slopes' variances add up to {@code slopes}. */
  static Kernel sloped(Space space, double slopes) {
    return new Kernel(
        space.dimensions(), i -> space.axis(i).isCategorical(), false, slopes / space.dimensions());
  }

  int axes() {
    return categorical.length;
  }

  boolean isCategorical(int axis) {
    return categorical[axis];
  }

  /** Returns how far apart two places are along one axis. */
  public double gap(double[] p, double[] q, int axis) {
    double difference = p[axis] - q[axis];
    if (Double.isNaN(difference)) {
      // Half the limit is the centre of the sphere that the values lie on: the kernel stays valid.
      return Double.isNaN(p[axis]) && Double.isNaN(q[axis]) ? 0 : REACH / 2;
    }
    if (categorical[axis]) {
      return difference == 0 ? 0 : category;
    }
    double square = difference * difference;
    return plain ? square : REACH * square / (REACH + square);
  }

  /** Returns the least sum of gaps from a place to any of the others. */
  double nearest(double[] place, List<double[]> others) {
    double nearest = Double.POSITIVE_INFINITY;
    for (double[] other : others) {
      double distance = 0;
      for (int i = 0; i < place.length; i++) {
        distance += gap(place, other, i);
      }
      nearest = Math.min(nearest, distance);
    }
    return nearest;
  }

  /**
   * Returns the covariance of the trend, and of an unknown offset that all places of one group
   * have. A place may have its group as one more coordinate, after the axes.
   */
  double offset(double[] p, double[] q) {
    int last = axes();
    double sum = p.length > last && q.length > last && p[last] == q[last] ? OFFSET_VARIANCE : 0;
    for (int i = 0; slopeVariance > 0 && i < last; i++) {
      double product = (p[i] - 0.5) * (q[i] - 0.5);
      sum += categorical[i] || Double.isNaN(product) ? 0 : slopeVariance * product;
    }
    return sum;
  }

  static double correlation(double distance) {
    double r = Math.sqrt(5 * distance);
    return (1 + r + r * r / 3) * FastMath.exp(-r);
  }

  /** Returns the derivative of the correlation's logarithm. */
  static double slope(double distance) {
    double r = Math.sqrt(5 * distance);
    return -5.0 / 6 * (1 + r) / (1 + r + r * r / 3);
  }
}
