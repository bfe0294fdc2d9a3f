package io.katib4j.tune.internal.search;

import java.math.BigInteger;
import java.util.List;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/** Visits every point once, in strides, so that a partial grid still varies every parameter. */
final class GridSampler implements Sampler {
  private final Space space;
  private final BigInteger points;
  private final BigInteger stride;
  private long visited;

  GridSampler(Space space) {
    this.space = space;
    this.points = BigInteger.valueOf(space.points());
    // A stride near the golden section spreads well, and one coprime to the size reaches every
    // point.
    BigInteger candidate = BigInteger.valueOf((long) Math.ceil(0.618 * (double) space.points()));
    while (!candidate.gcd(points).equals(BigInteger.ONE)) {
      candidate = candidate.add(BigInteger.ONE);
    }
    this.stride = candidate;
  }

  @Override
  public double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random) {
    while (visited + 1 < space.points() && !isNew.test(current())) {
      visited++;
    }
    return current();
  }

  private double[] current() {
    return space.pointAt(stride.multiply(BigInteger.valueOf(visited)).mod(points).longValue());
  }
}
