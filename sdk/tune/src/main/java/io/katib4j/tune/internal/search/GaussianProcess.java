package io.katib4j.tune.internal.search;

import java.util.Arrays;
import java.util.List;
import org.hipparchus.linear.Array2DRowRealMatrix;
import org.hipparchus.linear.ArrayRealVector;
import org.hipparchus.linear.CholeskyDecomposition;

/**
 * A Gaussian process with a Matérn 5/2 kernel and a length scale for each axis (Rasmussen and
 * Williams, 2006), over values of mean 0 and variance 1.
 *
 * <p>Its parameters are logarithms: the length scales, then the signal's variance, then the
 * noise's.
 */
final class GaussianProcess {
  private static final int FIT_STEPS = 30;

  private final List<double[]> points;
  private final double[] values;
  private final double[] parameters;
  private final boolean[] categorical;
  private final double[] inverseSquares;
  private final double signal;
  private final double noise;
  private final CholeskyDecomposition cholesky;
  private final double[][] lower;
  private final double[] alpha;

  GaussianProcess(Space space, List<double[]> points, double[] values, double[] parameters) {
    int axes = space.dimensions();
    this.points = points;
    this.values = values;
    this.parameters = parameters;
    this.categorical = new boolean[axes];
    this.inverseSquares = new double[axes];
    for (int i = 0; i < axes; i++) {
      categorical[i] = space.axis(i).isCategorical();
      inverseSquares[i] = StrictMath.exp(-2 * parameters[i]);
    }
    this.signal = StrictMath.exp(parameters[axes]);
    this.noise = StrictMath.exp(parameters[axes + 1]);
    double[][] covariance = new double[values.length][values.length];
    for (int a = 0; a < values.length; a++) {
      for (int b = 0; b < a; b++) {
        covariance[a][b] = kernel(points.get(a), points.get(b));
        covariance[b][a] = covariance[a][b];
      }
      // The jitter keeps the matrix positive definite when points crowd together.
      covariance[a][a] = signal * (1 + 1e-10) + noise;
    }
    this.cholesky =
        new CholeskyDecomposition(new Array2DRowRealMatrix(covariance, false), 1e-10, 0);
    this.lower = cholesky.getL().getData();
    this.alpha = cholesky.getSolver().solve(new ArrayRealVector(values)).toArray();
  }

  /** Finds the most probable parameters by resilient gradient ascent, from the prior's mode. */
  static GaussianProcess fit(Space space, List<double[]> points, double[] values) {
    double[] at = new double[space.dimensions() + 2];
    Arrays.setAll(at, i -> priorMean(i, space.dimensions()));
    double[] steps = new double[at.length];
    Arrays.fill(steps, 0.3);
    double[] previous = new double[at.length];
    GaussianProcess current = new GaussianProcess(space, points, values, at.clone());
    GaussianProcess best = current;
    for (int step = 0; step < FIT_STEPS; step++) {
      double[] gradient = current.gradient();
      for (int i = 0; i < at.length; i++) {
        steps[i] = Math.min(2, steps[i] * (gradient[i] * previous[i] < 0 ? 0.5 : 1.2));
        at[i] =
            Math.max(
                i == at.length - 1 ? -18 : -5,
                Math.min(7, at[i] + Math.signum(gradient[i]) * steps[i]));
      }
      previous = gradient;
      current = new GaussianProcess(space, points, values, at.clone());
      best = current.logPosterior() > best.logPosterior() ? current : best;
    }
    return best;
  }

  double[] parameters() {
    return parameters;
  }

  /** Returns the log probability of the values and the parameters, up to a constant. */
  double logPosterior() {
    double sum = 0;
    for (int a = 0; a < values.length; a++) {
      sum -= 0.5 * values[a] * alpha[a] + StrictMath.log(lower[a][a]);
    }
    for (int i = 0; i < parameters.length; i++) {
      double offset = parameters[i] - priorMean(i, categorical.length);
      sum -= 0.5 * offset * offset / priorVariance(i);
    }
    return sum;
  }

  Prediction predict(double[] at) {
    double[] solved = new double[values.length];
    double mean = 0;
    double variance = signal;
    for (int a = 0; a < solved.length; a++) {
      double rest = kernel(at, points.get(a));
      mean += rest * alpha[a];
      double[] row = lower[a];
      for (int b = 0; b < a; b++) {
        rest -= row[b] * solved[b];
      }
      solved[a] = rest / row[a];
      variance -= solved[a] * solved[a];
    }
    return new Prediction(mean, Math.sqrt(Math.max(1e-14, variance)));
  }

  private double[] gradient() {
    int axes = categorical.length;
    double[][] inverse = cholesky.getSolver().getInverse().getData();
    double[] gradient = new double[parameters.length];
    for (int a = 0; a < values.length; a++) {
      double own = 0.5 * (alpha[a] * alpha[a] - inverse[a][a]);
      gradient[axes] += own * signal;
      gradient[axes + 1] += own * noise;
      for (int b = 0; b < a; b++) {
        double[] p = points.get(a);
        double[] q = points.get(b);
        double r = distance(p, q);
        double weight = (alpha[a] * alpha[b] - inverse[a][b]) * signal * StrictMath.exp(-r);
        gradient[axes] += weight * (1 + r + r * r / 3);
        for (int i = 0; i < axes; i++) {
          gradient[i] += weight * 5 / 3 * (1 + r) * square(p, q, i);
        }
      }
    }
    Arrays.setAll(
        gradient, i -> gradient[i] - (parameters[i] - priorMean(i, axes)) / priorVariance(i));
    return gradient;
  }

  private double kernel(double[] p, double[] q) {
    double r = distance(p, q);
    return signal * (1 + r + r * r / 3) * StrictMath.exp(-r);
  }

  /** Returns the scaled distance, times the root of 5. */
  private double distance(double[] p, double[] q) {
    double sum = 0;
    for (int i = 0; i < p.length; i++) {
      sum += square(p, q, i);
    }
    return Math.sqrt(5 * sum);
  }

  private double square(double[] p, double[] q, int axis) {
    double difference = p[axis] - q[axis];
    return inverseSquares[axis]
        * (categorical[axis] && difference != 0 ? 1 : difference * difference);
  }

  /** Length scales grow with the root of the dimension, as distances in the cube do. */
  private static double priorMean(int index, int axes) {
    return index < axes ? StrictMath.log(0.3 * Math.sqrt(axes)) : index == axes ? 0 : -7;
  }

  private double priorVariance(int index) {
    return index < categorical.length ? 1 : index == categorical.length ? 4 : 25;
  }

  record Prediction(double mean, double deviation) {}
}
