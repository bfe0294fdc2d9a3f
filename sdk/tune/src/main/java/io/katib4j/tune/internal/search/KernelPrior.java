package io.katib4j.tune.internal.search;

import java.util.Arrays;
import java.util.stream.IntStream;

/** A prior over the parameters of a {@link GaussianProcess}. */
interface KernelPrior {
  /** Returns where a fit begins. */
  double[] start(int axes);

  /** Returns the log probability of the parameters, up to a constant. */
  double logDensity(double[] parameters);

  /** Returns its derivative by one of them. */
  double slope(double[] parameters, int index);

  /**
   * Returns parameters whose axes share a weight evenly, since distances grow with their number.
   */
  static double[] at(int axes, double weight, double logNoise) {
    double[] at = new double[axes + 2];
    Arrays.fill(at, 0, axes, StrictMath.log(weight / axes));
    at[axes + 1] = logNoise;
    return at;
  }

  /** Normal in each logarithm, which keeps every axis in play, as a search must. */
  record Dense(
      double weight,
      double weightVariance,
      double signalVariance,
      double logNoise,
      double noiseVariance)
      implements KernelPrior {
    @Override
    public double[] start(int axes) {
      return at(axes, weight, logNoise);
    }

    @Override
    public double logDensity(double[] parameters) {
      double[] mode = start(parameters.length - 2);
      return IntStream.range(0, mode.length)
          .mapToDouble(i -> slope(parameters, i) * (parameters[i] - mode[i]) / 2)
          .sum();
    }

    @Override
    public double slope(double[] parameters, int index) {
      int axes = parameters.length - 2;
      return (start(axes)[index] - parameters[index])
          / (index < axes ? weightVariance : index == axes ? signalVariance : noiseVariance);
    }
  }

  /**
   * Exponential in each inverse length scale, which draws an idle axis to 0, and flat in the noise.
   * Its components only say where a fit begins.
   */
  record Sparse(double weight, double logNoise) implements KernelPrior {
    /** The log probability that an axis must add to be kept. */
    private static final double PRICE = 2.5;

    private static final double SIGNAL_VARIANCE = 4;

    @Override
    public double[] start(int axes) {
      return at(axes, weight, logNoise);
    }

    @Override
    public double logDensity(double[] parameters) {
      int axes = parameters.length - 2;
      return slope(parameters, axes) * parameters[axes] / 2
          - Arrays.stream(parameters, 0, axes)
              .filter(Double::isFinite)
              .map(each -> PRICE + StrictMath.exp(each / 2))
              .sum();
    }

    @Override
    public double slope(double[] parameters, int index) {
      int axes = parameters.length - 2;
      return index < axes
          ? -StrictMath.exp(parameters[index] / 2) / 2
          : index == axes ? -parameters[index] / SIGNAL_VARIANCE : 0;
    }
  }
}
