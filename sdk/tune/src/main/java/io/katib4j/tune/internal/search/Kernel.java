package io.katib4j.tune.internal.search;

/**
 * How alike two points are: a Matérn function of a weighted sum of gaps, one for each axis. A gap
 * levels off with distance, so a point still tells of others that differ much on a few axes. An
 * inactive coordinate is as far from one value as from any other. A last axis parts the results of
 * an earlier experiment from this one's.
 */
final class Kernel {
  /** The square of the distance at which a gap is half its limit. */
  private static final double REACH = 0.25;

  /** The gap between two categories. */
  private static final double CATEGORY = 0.1;

  private final Space space;
  private final boolean[] categorical;

  Kernel(Space space) {
    this.space = space;
    this.categorical = new boolean[space.dimensions() + 1];
    for (int i = 0; i < space.dimensions(); i++) {
      categorical[i] = space.axis(i).isCategorical();
    }
    categorical[space.dimensions()] = true;
  }

  int axes() {
    return categorical.length;
  }

  /** Returns a point as the other methods take it, with NaN where it is inactive. */
  double[] place(double[] point, boolean prior) {
    double[] place = new double[axes()];
    for (int i = 0; i < point.length; i++) {
      place[i] = space.isActive(point, i) ? point[i] : Double.NaN;
    }
    place[point.length] = prior ? 1 : 0;
    return place;
  }

  /** Returns how near the bounds a place is: 0 on average, -1/3 at the centre, 2/3 in a corner. */
  double rim(double[] place) {
    double sum = 0;
    int ordered = 0;
    for (int i = 0; i < place.length; i++) {
      if (!categorical[i] && !Double.isNaN(place[i])) {
        sum += 4 * (place[i] - 0.5) * (place[i] - 0.5) - 1.0 / 3;
        ordered++;
      }
    }
    return sum / Math.max(1, ordered);
  }

  double gap(double[] p, double[] q, int axis) {
    double difference = p[axis] - q[axis];
    if (Double.isNaN(difference)) {
      // Half the limit is the centre of the sphere that the values lie on: the kernel stays valid.
      return Double.isNaN(p[axis]) && Double.isNaN(q[axis])
          ? 0
          : (categorical[axis] ? CATEGORY : REACH) / 2;
    }
    if (categorical[axis]) {
      return difference == 0 ? 0 : CATEGORY;
    }
    double square = difference * difference;
    return REACH * square / (REACH + square);
  }

  double distance(double[] p, double[] q, double[] weights) {
    double sum = 0;
    for (int i = 0; i < p.length; i++) {
      sum += weights[i] * gap(p, q, i);
    }
    return sum;
  }

  static double correlation(double distance) {
    double r = Math.sqrt(5 * distance);
    return (1 + r + r * r / 3) * StrictMath.exp(-r);
  }

  /** Returns the derivative of the correlation's logarithm. */
  static double slope(double distance) {
    double r = Math.sqrt(5 * distance);
    return -5.0 / 6 * (1 + r) / (1 + r + r * r / 3);
  }
}
