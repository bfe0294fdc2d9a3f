package io.katib4j.benchmarks;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.DoubleStream;

/**
 * A task whose loss is another's regret, plus made-up noise.
 *
 * @param signal 1, or 0 for pure noise
 */
record NoisyTask(Task base, double signal, double deviation) implements Task {
  /** Its noise is the gap between the best 1% and the best 10% of random points. */
  static NoisyTask of(Task base) {
    SplittableRandom random = new SplittableRandom(0);
    double[] regrets =
        DoubleStream.generate(() -> regret(base, random.doubles(base.axes().length).toArray()))
            .limit(2_000)
            .sorted()
            .toArray();
    return new NoisyTask(base, 1, regrets[200] - regrets[20]);
  }

  @Override
  public String family() {
    return base.family();
  }

  @Override
  public String name() {
    return base.name() + "-noisy";
  }

  @Override
  public int[] axes() {
    return base.axes();
  }

  @Override
  public double[] optimum() {
    return base.optimum();
  }

  @Override
  public double mean(double[] place) {
    return signal * regret(base, place);
  }

  @Override
  public Training train(double[] place, RandomGenerator random) {
    double mean = mean(place);
    return new Training(
        new double[] {mean + deviation * random.nextGaussian()}, new double[] {mean});
  }

  private static double regret(Task task, double[] place) {
    double regret =
        Arrays.stream(task.train(place, new SplittableRandom(0)).regret())
            .filter(Double::isFinite)
            .min()
            .orElse(2);
    return Math.min(2, regret);
  }
}
