package io.katib4j.tune.internal.analysis;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A Gaussian process with a Matérn 5/2 kernel that drops the axes it can do without. The samplers'
 * processes keep every axis in play, as a search must; here that would lend weight to idle ones.
 *
 * <p>Its parameters are logarithms: each axis's weight, the signal's variance, then the noise's.
 */
final class Regression {
  private static final int FIT_STEPS = 40;

  /** The rate of the exponential prior on each inverse length scale, which draws it to 0. */
  private static final double SPARSITY = 1;

  /** The log probability that an axis must add to be kept. */
  private static final double PRICE = 2.5;

  private static final double LEAST_NOISE = 1e-3;

  private final Data data;
  private final double[] parameters;
  private final int[] kept;
  private final double[] weights;
  private final double signal;
  private final double noise;

  /** The inverse of the covariance's Cholesky factor, by column. */
  private final double[][] columns;

  private final double[] alpha;
  private final double score;

  /**
   * What is learned from.
   *
   * @param ordered by axis, whether near places are alike
   * @param values of mean 0 and variance 1
   * @param doubts each value's variance beyond the noise that all share
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Data(boolean[] ordered, double[][] points, double[] values, double[] doubts) {}

  private Regression(Data data, double[] parameters) {
    int axes = data.ordered.length;
    int size = data.values.length;
    this.data = data;
    this.parameters = parameters;
    this.weights = Arrays.stream(parameters, 0, axes).map(StrictMath::exp).toArray();
    this.kept = IntStream.range(0, axes).filter(i -> weights[i] > 0).toArray();
    this.signal = StrictMath.exp(parameters[axes]);
    this.noise = StrictMath.exp(parameters[axes + 1]);
    double[][] lower = new double[size][size];
    this.columns = new double[size][size];
    this.alpha = new double[size];
    double sum = -0.125 * parameters[axes] * parameters[axes];
    for (int a = 0; a < size; a++) {
      double[] row = lower[a];
      for (int b = 0; b < a; b++) {
        row[b] = (kernel(data.points[a], data.points[b]) - dot(row, lower[b], 0, b)) / lower[b][b];
      }
      row[a] = Math.sqrt(signal + noise + LEAST_NOISE + data.doubts[a] - dot(row, row, 0, a));
      double whitened = 0;
      for (int b = 0; b <= a; b++) {
        columns[b][a] = ((a == b ? 1 : 0) - dot(row, columns[b], b, a)) / row[a];
        whitened += columns[b][a] * data.values[b];
      }
      for (int b = 0; b <= a; b++) {
        alpha[b] += columns[b][a] * whitened;
      }
      sum -= 0.5 * whitened * whitened + StrictMath.log(row[a]);
    }
    this.score =
        sum - Arrays.stream(kept).mapToDouble(i -> PRICE + SPARSITY * Math.sqrt(weights[i])).sum();
  }

  /** Returns the most probable process that it finds. One of no axes says that all is noise. */
  static Regression fit(Data data) {
    int axes = data.ordered.length;
    Regression best = start(data, 0, 1);
    // An interaction shows only from a rough start, and a trend in noise best from a smooth one.
    for (Regression start :
        new Regression[] {start(data, 6.0 / axes, 0.02), start(data, 1.0 / axes, 0.3)}) {
      best = better(best, start.climb(FIT_STEPS).prune().climb(FIT_STEPS / 3).prune());
    }
    return best;
  }

  boolean uses(int axis) {
    return weights[axis] > 0;
  }

  double predict(double[] point) {
    double mean = 0;
    for (int a = 0; a < alpha.length; a++) {
      mean += alpha[a] * kernel(point, data.points[a]);
    }
    return mean;
  }

  /** Returns the square of the distance along one axis. */
  static double gap(boolean ordered, double p, double q) {
    return ordered ? (p - q) * (p - q) : p == q ? 0 : 0.5;
  }

  private static Regression start(Data data, double weight, double noise) {
    int axes = data.ordered.length;
    double[] at = new double[axes + 2];
    Arrays.setAll(at, i -> StrictMath.log(i < axes ? weight : i == axes ? 1 : noise));
    return new Regression(data, at);
  }

  private static Regression better(Regression one, Regression other) {
    return other.score > one.score ? other : one;
  }

  /** Resilient gradient ascent. */
  private Regression climb(int count) {
    double[] steps = new double[parameters.length];
    Arrays.fill(steps, 0.3);
    double[] previous = new double[parameters.length];
    Regression current = this;
    Regression best = this;
    for (int step = 0; step < count; step++) {
      double[] gradient = current.gradient();
      double[] at = current.parameters.clone();
      for (int i = 0; i < at.length; i++) {
        if (Double.isFinite(at[i])) {
          steps[i] = Math.min(1, steps[i] * (gradient[i] * previous[i] < 0 ? 0.5 : 1.2));
          at[i] = Math.max(-12, Math.min(6, at[i] + Math.signum(gradient[i]) * steps[i]));
        }
      }
      previous = gradient;
      current = new Regression(data, at);
      best = better(best, current);
    }
    return best;
  }

  /** Drops each axis that is not worth its price, the lightest first. */
  private Regression prune() {
    Regression best = this;
    for (int axis :
        Arrays.stream(kept)
            .boxed()
            .sorted((i, j) -> Double.compare(weights[i], weights[j]))
            .toList()) {
      double[] at = best.parameters.clone();
      at[axis] = Double.NEGATIVE_INFINITY;
      best = better(best, new Regression(data, at));
    }
    return best;
  }

  private double[] gradient() {
    int axes = weights.length;
    double[] gradient = new double[parameters.length];
    for (int a = 0; a < alpha.length; a++) {
      double[] p = data.points[a];
      for (int b = 0; b <= a; b++) {
        double[] q = data.points[b];
        double pull = alpha[a] * alpha[b] - dot(columns[a], columns[b], a, alpha.length);
        if (a == b) {
          gradient[axes] += pull * signal / 2;
          gradient[axes + 1] += pull * noise / 2;
          continue;
        }
        double r = distance(p, q);
        pull *= signal * StrictMath.exp(-r);
        gradient[axes] += pull * (1 + r + r * r / 3);
        pull *= 5 * (1 + r) / 6;
        for (int i : kept) {
          gradient[i] -= pull * weights[i] * gap(data.ordered[i], p[i], q[i]);
        }
      }
    }
    for (int i : kept) {
      gradient[i] -= SPARSITY * Math.sqrt(weights[i]) / 2;
    }
    gradient[axes] -= 0.25 * parameters[axes];
    return gradient;
  }

  private double kernel(double[] p, double[] q) {
    double r = distance(p, q);
    return signal * (1 + r + r * r / 3) * StrictMath.exp(-r);
  }

  private double distance(double[] p, double[] q) {
    double sum = 0;
    for (int i : kept) {
      sum += weights[i] * gap(data.ordered[i], p[i], q[i]);
    }
    return Math.sqrt(5 * sum);
  }

  private static double dot(double[] left, double[] right, int from, int to) {
    double sum = 0;
    for (int i = from; i < to; i++) {
      sum += left[i] * right[i];
    }
    return sum;
  }
}
