package io.katib4j.tune.internal.search;

import java.util.Arrays;
import java.util.List;

/**
 * Losses made fit for a Gaussian process: of mean 0 and variance 1, and with a long upper tail
 * pulled in by a logarithm. A failure counts as the worst loss.
 */
final class LossTransform {
  /** The offsets to choose from, as multiples of the median's distance from the best loss. */
  static final List<Double> OFFSETS = List.of(Double.POSITIVE_INFINITY, 3.0, 0.3);

  final double[] values;

  /** The logarithm of the transform's Jacobian, which makes different warps comparable. */
  final double logJacobian;

  /** Warps losses that are in rising order, with failures last. */
  LossTransform(double[] losses, double offset) {
    // Halved, so that the range of any two doubles is finite.
    double least = losses[0] / 2;
    double range = Arrays.stream(losses).filter(Double::isFinite).max().orElseThrow() / 2 - least;
    double[] scaled =
        Arrays.stream(losses)
            .map(loss -> Double.isNaN(loss) ? 1 : range > 0 ? (loss / 2 - least) / range : 0)
            .toArray();
    double shift = offset * Math.max(1e-12, scaled[scaled.length / 2]);
    boolean logarithmic = Double.isFinite(shift) && scaled[scaled.length / 2] > 0;
    double[] warped =
        logarithmic
            ? Arrays.stream(scaled).map(value -> StrictMath.log(value + shift)).toArray()
            : scaled;
    double mean = Arrays.stream(warped).sum() / warped.length;
    double deviation =
        Math.max(
            1e-12,
            Math.sqrt(
                Arrays.stream(warped).map(value -> (value - mean) * (value - mean)).sum()
                    / warped.length));
    this.values = Arrays.stream(warped).map(value -> (value - mean) / deviation).toArray();
    this.logJacobian = -warped.length * (StrictMath.log(deviation) + (logarithmic ? mean : 0));
  }
}
