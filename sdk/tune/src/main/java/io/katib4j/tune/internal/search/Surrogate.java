package io.katib4j.tune.internal.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The Gaussian process of one quantity under {@code auto}. Unlike {@link GaussianProcess}, it
 * trusts some values less than others, expects the bounds to be a little worse, and grows by a
 * point without starting over.
 *
 * <p>Its parameters are logarithms: the kernel's weights, then the signal's variance, then the
 * noise's.
 */
final class Surrogate {
  /** How much worse the rim is thought to be, since users put their guess inside each range. */
  private static final double BOWL = 0.7;

  private static final int FIT_STEPS = 10;

  private final Kernel kernel;
  private final double[] weights;
  private final double signal;
  private final double noise;
  private final double mean;
  private final List<double[]> places = new ArrayList<>();

  /** The rows of the covariance's Cholesky factor. */
  private final List<double[]> lower = new ArrayList<>();

  /** The values less their trend, divided by that factor. */
  private double[] whitened;

  /**
   * A value to learn from.
   *
   * @param value on a scale on which the values' variance is 1
   * @param doubt its variance beyond the noise that all share
   */
  @SuppressWarnings("ArrayRecordComponent") // Samples are never compared.
  record Sample(double[] place, double value, double doubt) {}

  Surrogate(Kernel kernel, List<Sample> samples, double[] parameters) {
    this.kernel = kernel;
    this.weights = Arrays.stream(parameters, 0, kernel.axes()).map(StrictMath::exp).toArray();
    this.signal = StrictMath.exp(parameters[kernel.axes()]);
    this.noise = StrictMath.exp(parameters[kernel.axes() + 1]);
    samples.forEach(sample -> extend(sample.place(), noise + sample.doubt()));
    this.mean = samples.stream().mapToDouble(Sample::value).sum() / Math.max(1, samples.size());
    this.whitened =
        solve(samples.stream().mapToDouble(each -> each.value() - trend(each.place())).toArray());
  }

  /** Finds the most probable parameters by resilient gradient ascent, from the prior's mode. */
  static double[] fit(Kernel kernel, List<Sample> samples) {
    int axes = kernel.axes();
    double[] mode = new double[axes + 2];
    double[] variance = new double[axes + 2];
    Arrays.fill(mode, 0, axes, StrictMath.log(12.0 / axes));
    Arrays.fill(variance, 3);
    variance[axes] = 1;
    mode[axes + 1] = -5;
    variance[axes + 1] = 6;
    double[] at = mode.clone();
    double[] steps = new double[at.length];
    Arrays.fill(steps, 0.4);
    double[] previous = new double[at.length];
    for (int step = 0; step < FIT_STEPS; step++) {
      double[] gradient = new Surrogate(kernel, samples, at).gradient();
      for (int i = 0; i < at.length; i++) {
        gradient[i] -= (at[i] - mode[i]) / variance[i];
        steps[i] = Math.min(1.5, steps[i] * (gradient[i] * previous[i] < 0 ? 0.5 : 1.2));
        at[i] = Math.max(-16, Math.min(8, at[i] + Math.signum(gradient[i]) * steps[i]));
      }
      previous = gradient;
    }
    return at;
  }

  Normal predict(double[] place) {
    double[] solved = solve(covariances(place, places.size()));
    return new Normal(
        trend(place) + dot(solved, whitened, solved.length),
        Math.sqrt(Math.max(1e-12, signal - dot(solved, solved, solved.length))));
  }

  /** Takes a value for certain, which leaves nothing to learn near its place. */
  void assume(double[] place, double value) {
    int last = places.size();
    double[] row = extend(place, Math.min(noise, 1e-3));
    whitened = Arrays.copyOf(whitened, last + 1);
    whitened[last] = (value - trend(place) - dot(row, whitened, last)) / row[last];
  }

  private double trend(double[] place) {
    return mean + BOWL * kernel.rim(place);
  }

  private double[] extend(double[] place, double variance) {
    int last = places.size();
    double[] row = solve(covariances(place, last + 1));
    row[last] = Math.sqrt(Math.max(0, signal - dot(row, row, last)) + variance + 1e-9 * signal);
    places.add(place);
    lower.add(row);
    return row;
  }

  private double[] covariances(double[] place, int length) {
    double[] row = new double[length];
    for (int a = 0; a < places.size(); a++) {
      row[a] = signal * Kernel.correlation(kernel.distance(place, places.get(a), weights));
    }
    return row;
  }

  /** Divides by the Cholesky factor, in place. */
  private double[] solve(double[] vector) {
    for (int a = 0; a < lower.size(); a++) {
      double[] row = lower.get(a);
      vector[a] = (vector[a] - dot(row, vector, a)) / row[a];
    }
    return vector;
  }

  /** Returns the gradient of the values' log likelihood. */
  private double[] gradient() {
    int size = places.size();
    double[][] columns = new double[size][size];
    double[] alpha = new double[size];
    double[] gradient = new double[weights.length + 2];
    for (int a = 0; a < size; a++) {
      columns[a][a] = 1;
      alpha[a] = dot(solve(columns[a]), whitened, size);
      double own = 0.5 * (alpha[a] * alpha[a] - dot(columns[a], columns[a], size));
      gradient[weights.length] += own * signal;
      gradient[weights.length + 1] += own * noise;
      for (int b = 0; b < a; b++) {
        double[] p = places.get(a);
        double[] q = places.get(b);
        double distance = kernel.distance(p, q, weights);
        double pair =
            (alpha[a] * alpha[b] - dot(columns[a], columns[b], size))
                * signal
                * Kernel.correlation(distance);
        gradient[weights.length] += pair;
        pair *= Kernel.slope(distance);
        for (int i = 0; i < weights.length; i++) {
          gradient[i] += pair * weights[i] * kernel.gap(p, q, i);
        }
      }
    }
    return gradient;
  }

  private static double dot(double[] left, double[] right, int length) {
    double sum = 0;
    for (int i = 0; i < length; i++) {
      sum += left[i] * right[i];
    }
    return sum;
  }
}
