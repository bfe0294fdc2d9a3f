package io.katib4j.tune.internal.search;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.hipparchus.random.SobolSequenceGenerator;

/** A Sobol sequence under a random digital shift, which keeps its even cover for every seed. */
final class SobolSampler implements Sampler {
  private static final int BITS = 52;
  private static final double SCALE = 1L << BITS;

  private final SobolSequenceGenerator sequence;
  private final long[] shift;

  SobolSampler(Space space, long seed) {
    this.sequence = new SobolSequenceGenerator(space.dimensions());
    this.shift = new SplittableRandom(seed).longs(space.dimensions(), 0, 1L << BITS).toArray();
  }

  @Override
  public double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random) {
    double[] point = sequence.skipTo(number);
    Arrays.setAll(point, i -> (double) ((long) (point[i] * SCALE) ^ shift[i]) / SCALE);
    return point;
  }
}
