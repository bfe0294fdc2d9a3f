package io.katib4j.tune.internal.search;

import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * A density over the unit cube: a weighted kernel at each point, and a uniform prior. A kernel is a
 * Gaussian cut to the cube on ordered axes, and keeps or redraws the value on categorical ones.
 */
final class Parzen {
  private static final double ROOT_TWO_PI = Math.sqrt(2 * Math.PI);

  /** A kernel this many nats below the prior adds nothing, and is not worth an exponential. */
  private static final double NEGLIGIBLE = 12;

  private final Space space;
  private final List<double[]> points;
  private final double[] weights;
  private final double priorWeight;
  private final double[] widths;
  private final double[] logHeights;

  /**
   * Makes the density.
   *
   * @param weights one for each point, with a mean of 1
   * @param widths by axis: a standard deviation, or the chance that a category is redrawn
   */
  Parzen(
      Space space, List<double[]> points, double[] weights, double priorWeight, double[] widths) {
    this.space = space;
    this.points = points;
    this.weights = weights;
    this.priorWeight = priorWeight;
    this.widths = widths;
    this.logHeights = new double[points.size()];
    Arrays.setAll(logHeights, k -> logHeight(points.get(k), weights[k] / priorWeight));
  }

  double[] sample(RandomGenerator random) {
    double pick = random.nextDouble(points.size() + priorWeight);
    for (int k = 0; k < weights.length; k++) {
      pick -= weights[k];
      if (pick < 0) {
        return space.near(points.get(k), widths, random);
      }
    }
    return space.snap(space.randomPoint(random));
  }

  /** Returns the logarithm of the density at a snapped point, up to a constant. */
  double logDensity(double[] at) {
    double[] exponents = logHeights.clone();
    for (int i = 0; i < at.length; i++) {
      Axis axis = space.axis(i);
      if (axis.isCategorical()) {
        double kept = StrictMath.log(widths[i] + (1 - widths[i]) * (double) axis.size());
        double redrawn = StrictMath.log(widths[i]);
        for (int k = 0; k < exponents.length; k++) {
          exponents[k] += points.get(k)[i] == at[i] ? kept : redrawn;
        }
      } else {
        double factor = 0.5 / (widths[i] * widths[i]);
        for (int k = 0; k < exponents.length; k++) {
          double distance = points.get(k)[i] - at[i];
          exponents[k] -= factor * distance * distance;
        }
      }
    }
    double top = 0;
    for (double exponent : exponents) {
      top = exponent > top ? exponent : top;
    }
    double sum = StrictMath.exp(-top);
    for (double exponent : exponents) {
      sum += exponent > top - NEGLIGIBLE ? StrictMath.exp(exponent - top) : 0;
    }
    return top + StrictMath.log(sum);
  }

  /** Returns a kernel's peak on the ordered axes, relative to the prior. */
  private double logHeight(double[] point, double weight) {
    double height = weight;
    for (int i = 0; i < point.length; i++) {
      if (!space.axis(i).isCategorical()) {
        double inside = 1 - tail(point[i] / widths[i]) - tail((1 - point[i]) / widths[i]);
        height = Math.min(1e300, height / (inside * widths[i] * ROOT_TWO_PI));
      }
    }
    return StrictMath.log(height);
  }

  /** The normal distribution's upper tail, to within 0.02, at a fraction of the cost of erfc. */
  private static double tail(double z) {
    double rest = Math.max(0, 1 - z / 3.3);
    return 0.5 * rest * rest * rest;
  }
}
