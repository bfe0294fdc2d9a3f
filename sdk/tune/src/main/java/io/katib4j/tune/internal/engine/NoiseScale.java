package io.katib4j.tune.internal.engine;

import java.util.Arrays;

/**
 * A rising map of losses, on which the noise of all points is alike. Noise that grows with the
 * value, as a latency's does, is so on the logarithm. None depends on the values' unit.
 */
enum NoiseScale {
  PLAIN(0),
  LOG_OF_POSITIVE(1),
  LOG_OF_NEGATIVE(-1);

  private final int sign;

  NoiseScale(int sign) {
    this.sign = sign;
  }

  double of(double loss) {
    return sign == 0 ? loss : sign * StrictMath.log(sign * loss);
  }

  double loss(double scaled) {
    return sign == 0 ? scaled : sign * StrictMath.exp(sign * scaled);
  }

  /** Returns where the plain mean of some losses lies: users care for that, not for the median. */
  double mean(double[] scaled) {
    double first = scaled[0];
    return first
        + of(Arrays.stream(scaled).map(each -> loss(each - first)).average().orElseThrow());
  }

  /** Returns how far the mean of runs with that variance lies from their median. */
  double skew(double variance) {
    return sign * variance / 2;
  }
}
