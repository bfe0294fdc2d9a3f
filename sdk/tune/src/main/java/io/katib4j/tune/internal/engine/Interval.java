package io.katib4j.tune.internal.engine;

/** An estimate with the ends of its 95% interval, which are NaN while the noise is not known. */
public record Interval(double mean, double low, double high) {
  /** Returns the interval of the negated value. */
  Interval negated() {
    return new Interval(0 - mean, 0 - high, 0 - low);
  }

  /**
   * Returns the interval of this value less an independent one. Each end takes the errors on its
   * own side, so skewed intervals stay skewed (Zou and Donner's method).
   */
  Interval minus(Interval other) {
    double difference = mean - other.mean;
    return new Interval(
        difference,
        difference - Math.hypot(mean - low, other.high - other.mean),
        difference + Math.hypot(high - mean, other.mean - other.low));
  }
}
