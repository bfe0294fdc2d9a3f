package io.katib4j.tune.internal.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * A Gaussian process (Rasmussen and Williams, 2006) that trusts some values less than others, and
 * grows by a point without starting over.
 *
 * <p>Its parameters are logarithms: the kernel's weights, then the signal's variance, then the
 * noise's. An axis of weight 0 is dropped.
 *
 * <p>A seed gives the same trials on every machine, so neither this nor {@link Kernel} uses a
 * function of {@link Math} whose rounding may vary.
 */
public final class GaussianProcess {
  /** The log probability that a choice must add beyond its price, as it bends more freely. */
  private static final double CHOICE_EVIDENCE = 1;

  private final Kernel kernel;
  private final List<Sample> samples;
  private final double[] parameters;
  private final double[] weights;
  private final int[] kept;
  private final double signal;
  private final double noise;
  private final double average;
  private final List<double[]> places = new ArrayList<>();

  /** The rows of the covariance's Cholesky factor. */
  private final List<double[]> lower = new ArrayList<>();

  /** The values less their average, divided by that factor. */
  private double[] whitened;

  /**
   * A value to learn from.
   *
   * @param value on a scale on which the values' variance is 1
   * @param doubt its variance beyond the noise that all share
   */
  @SuppressWarnings("ArrayRecordComponent") // Samples are never compared.
  public record Sample(double[] place, double value, double doubt) {}

  GaussianProcess(Kernel kernel, List<Sample> samples, double[] parameters) {
    this.kernel = kernel;
    this.samples = samples;
    this.parameters = parameters;
    this.weights = Arrays.stream(parameters, 0, kernel.axes()).map(StrictMath::exp).toArray();
    this.kept = IntStream.range(0, weights.length).filter(this::uses).toArray();
    this.signal = StrictMath.exp(parameters[kernel.axes()]);
    this.noise = StrictMath.exp(parameters[kernel.axes() + 1]);
    samples.forEach(sample -> extend(sample.place(), noise + sample.doubt()));
    this.average = samples.stream().mapToDouble(Sample::value).sum() / Math.max(1, samples.size());
    this.whitened =
        solve(samples.stream().mapToDouble(each -> each.value() - average).toArray(), 0);
  }

  /** Climbs from the most probable parameters before any value to those after these values. */
  static GaussianProcess fit(
      Kernel kernel, List<Sample> samples, KernelPrior kernelPrior, int steps) {
    return new GaussianProcess(kernel, samples, kernelPrior.start(kernel.axes()))
        .climb(kernelPrior, steps);
  }

  /**
   * Returns the most probable process that it finds among those that drop the axes they can do
   * without. One of no axes says that all is noise.
   */
  public static GaussianProcess fitSparse(Kernel kernel, List<Sample> samples) {
    GaussianProcess best =
        new GaussianProcess(kernel, samples, KernelPrior.at(kernel.axes(), 0, 0));
    // An interaction shows only from a rough start, and a trend in noise best from a smooth one.
    for (KernelPrior kernelPrior :
        List.of(new KernelPrior.Sparse(6, -4), new KernelPrior.Sparse(1, -1.2))) {
      GaussianProcess first = fit(kernel, samples, kernelPrior, 40).prune(kernelPrior);
      best =
          best.or(
              first.or(first.climb(kernelPrior, 13), kernelPrior).prune(kernelPrior), kernelPrior);
    }
    return best.established(new KernelPrior.Sparse(1, 0));
  }

  double[] parameters() {
    return parameters;
  }

  /** Returns whether an axis is kept. */
  public boolean uses(int axis) {
    return weights[axis] > 0;
  }

  /** Returns the log probability of the values and the parameters, up to a constant. */
  double logPosterior(KernelPrior kernelPrior) {
    double sum = kernelPrior.logDensity(parameters);
    for (int a = 0; a < whitened.length; a++) {
      sum -= 0.5 * whitened[a] * whitened[a] + StrictMath.log(lower.get(a)[a]);
    }
    return sum;
  }

  Normal predict(double[] place) {
    double[] solved = solve(covariances(place, places.size()), 0);
    return new Normal(
        average + dot(solved, whitened, 0, solved.length),
        Math.sqrt(
            Math.max(
                1e-12,
                signal + kernel.offset(place, place) - dot(solved, solved, 0, solved.length))));
  }

  /** Returns the same for a value, which has its noise too. */
  Normal predictValue(double[] place) {
    Normal level = predict(place);
    return new Normal(level.mean(), Math.sqrt(level.deviation() * level.deviation() + noise));
  }

  /** Returns what {@link #predictValue} would give for each sample, had that one been left out. */
  List<Normal> leaveOneOut() {
    double[][] columns = inverse();
    double[] alpha = alpha(columns);
    List<Normal> predictions = new ArrayList<>();
    for (int a = 0; a < alpha.length; a++) {
      double precision = dot(columns[a], columns[a], a, alpha.length);
      predictions.add(
          new Normal(samples.get(a).value() - alpha[a] / precision, 1 / Math.sqrt(precision)));
    }
    return predictions;
  }

  /** Returns the predicted mean alone, which costs the number of values and not its square. */
  public ToDoubleFunction<double[]> mean() {
    double[] alpha = alpha(inverse());
    return place -> average + dot(covariances(place, places.size()), alpha, 0, alpha.length);
  }

  /** Takes a value for certain, which leaves nothing to learn near its place. */
  void assume(double[] place, double value) {
    int last = places.size();
    double[] row = extend(place, Math.min(noise, 1e-3));
    whitened = Arrays.copyOf(whitened, last + 1);
    whitened[last] = (value - average - dot(row, whitened, 0, last)) / row[last];
  }

  /** Resilient gradient ascent. */
  private GaussianProcess climb(KernelPrior kernelPrior, int count) {
    double[] steps = new double[parameters.length];
    Arrays.fill(steps, 0.4);
    double[] previous = new double[parameters.length];
    GaussianProcess current = this;
    for (int step = 0; step < count; step++) {
      double[] gradient = current.gradient();
      double[] at = current.parameters.clone();
      for (int i = 0; i < at.length; i++) {
        if (Double.isFinite(at[i])) {
          gradient[i] += kernelPrior.slope(at, i);
          steps[i] = Math.min(1.5, steps[i] * (gradient[i] * previous[i] < 0 ? 0.5 : 1.2));
          at[i] = Math.max(-18, Math.min(8, at[i] + Math.signum(gradient[i]) * steps[i]));
        }
      }
      previous = gradient;
      current = new GaussianProcess(kernel, samples, at);
    }
    return current;
  }

  /** Drops each axis that is not worth its price, the lightest first. */
  private GaussianProcess prune(KernelPrior kernelPrior) {
    GaussianProcess best = this;
    for (int axis : lightestFirst()) {
      best = best.or(best.without(axis), kernelPrior);
    }
    return best;
  }

  /**
   * Drops each axis that the others can stand in for once they are fitted anew, or whose worth
   * rests on a few values. Where the model fits badly, any idle axis seems to help.
   */
  private GaussianProcess established(KernelPrior kernelPrior) {
    GaussianProcess best = this;
    for (int axis : lightestFirst()) {
      GaussianProcess without = best.without(axis).climb(kernelPrior, 13);
      double[] before = best.surprises();
      double[] gains = without.surprises();
      Arrays.setAll(gains, a -> gains[a] - before[a]);
      double mean = Arrays.stream(gains).sum() / gains.length;
      double squares = Arrays.stream(gains).map(gain -> (gain - mean) * (gain - mean)).sum();
      double standardError = Math.sqrt(squares / (gains.length - 1) / gains.length);
      double evidence = best.logPosterior(kernelPrior) - without.logPosterior(kernelPrior);
      if (mean < standardError || (kernel.isCategorical(axis) && evidence < CHOICE_EVIDENCE)) {
        best = without;
      }
    }
    return best;
  }

  /** Returns each value's negative log density, given the others. */
  private double[] surprises() {
    List<Normal> predictions = leaveOneOut();
    double[] surprises = new double[samples.size()];
    for (int a = 0; a < surprises.length; a++) {
      Normal expected = predictions.get(a);
      double miss = (samples.get(a).value() - expected.mean()) / expected.deviation();
      surprises[a] = miss * miss / 2 + StrictMath.log(expected.deviation());
    }
    return surprises;
  }

  private List<Integer> lightestFirst() {
    return Arrays.stream(kept).boxed().sorted(Comparator.comparingDouble(i -> weights[i])).toList();
  }

  private GaussianProcess without(int axis) {
    double[] at = parameters.clone();
    at[axis] = Double.NEGATIVE_INFINITY;
    return new GaussianProcess(kernel, samples, at);
  }

  /** Returns the more probable of the two. */
  private GaussianProcess or(GaussianProcess other, KernelPrior kernelPrior) {
    return other.logPosterior(kernelPrior) > logPosterior(kernelPrior) ? other : this;
  }

  private double[] extend(double[] place, double variance) {
    int last = places.size();
    double[] row = solve(covariances(place, last + 1), 0);
    row[last] =
        Math.sqrt(
            Math.max(0, signal + kernel.offset(place, place) - dot(row, row, 0, last))
                + variance
                + kernel.jitter * signal);
    places.add(place);
    lower.add(row);
    return row;
  }

  private double[] covariances(double[] place, int length) {
    double[] row = new double[length];
    for (int a = 0; a < places.size(); a++) {
      row[a] =
          signal * Kernel.correlation(distance(place, places.get(a)))
              + kernel.offset(place, places.get(a));
    }
    return row;
  }

  private double distance(double[] p, double[] q) {
    double sum = 0;
    for (int i : kept) {
      sum += weights[i] * kernel.gap(p, q, i);
    }
    return sum;
  }

  /** Divides by the Cholesky factor, in place, a vector that is 0 before an index. */
  private double[] solve(double[] vector, int from) {
    for (int a = from; a < lower.size(); a++) {
      double[] row = lower.get(a);
      vector[a] = (vector[a] - dot(row, vector, from, a)) / row[a];
    }
    return vector;
  }

  /** Returns the inverse of the Cholesky factor, by column. */
  private double[][] inverse() {
    double[][] columns = new double[places.size()][places.size()];
    for (int a = 0; a < columns.length; a++) {
      columns[a][a] = 1;
      solve(columns[a], a);
    }
    return columns;
  }

  /** Returns the values less their average, divided by the covariance. */
  private double[] alpha(double[][] inverse) {
    return Arrays.stream(inverse)
        .mapToDouble(each -> dot(each, whitened, 0, each.length))
        .toArray();
  }

  /** Returns the gradient of the values' log likelihood. */
  private double[] gradient() {
    int size = places.size();
    double[][] columns = inverse();
    double[] alpha = alpha(columns);
    double[] gradient = new double[parameters.length];
    for (int a = 0; a < size; a++) {
      double own = 0.5 * (alpha[a] * alpha[a] - dot(columns[a], columns[a], a, size));
      gradient[weights.length] += own * signal;
      gradient[weights.length + 1] += own * noise;
      for (int b = 0; b < a; b++) {
        double[] p = places.get(a);
        double[] q = places.get(b);
        double distance = distance(p, q);
        double pair =
            (alpha[a] * alpha[b] - dot(columns[a], columns[b], a, size))
                * signal
                * Kernel.correlation(distance);
        gradient[weights.length] += pair;
        pair *= Kernel.slope(distance);
        for (int i : kept) {
          gradient[i] += pair * weights[i] * kernel.gap(p, q, i);
        }
      }
    }
    return gradient;
  }

  private static double dot(double[] left, double[] right, int from, int to) {
    // Four sums, so that no addition waits for the one before.
    double a = 0;
    double b = 0;
    double c = 0;
    double d = 0;
    int i = from;
    for (; i + 3 < to; i += 4) {
      a += left[i] * right[i];
      b += left[i + 1] * right[i + 1];
      c += left[i + 2] * right[i + 2];
      d += left[i + 3] * right[i + 3];
    }
    for (; i < to; i++) {
      a += left[i] * right[i];
    }
    return a + b + (c + d);
  }
}
