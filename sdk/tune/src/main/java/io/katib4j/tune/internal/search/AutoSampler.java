package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.List;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/** The default algorithm. */
final class AutoSampler implements Sampler {
  private final Sampler model;

  AutoSampler(Space space, AlgorithmSpec algorithm, long seed) {
    this.model = new TpeSampler(space, algorithm, seed);
  }

  @Override
  public void tell(double[] point, Result result) {
    model.tell(point, result);
  }

  @Override
  public double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random) {
    return model.ask(number, pending, isNew, random);
  }
}
