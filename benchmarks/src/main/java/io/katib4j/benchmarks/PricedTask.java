package io.katib4j.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * A made-up training with one more axis, along which its time grows a hundredfold. The dearest is
 * always the best, but in one family it barely helps, and in the other it helps all the way.
 */
record PricedTask(QuadraticTask base, boolean pays) implements Task {
  static List<Task> all() {
    return IntStream.range(0, 16)
        .<Task>mapToObj(i -> new PricedTask(new QuadraticTask(100 + i), i >= 8))
        .toList();
  }

  @Override
  public String family() {
    return pays ? "dearest is best" : "dear barely helps";
  }

  @Override
  public String name() {
    return "priced-" + base.name();
  }

  @Override
  public int[] axes() {
    return new int[base.axes().length + 1];
  }

  @Override
  public double[] optimum() {
    double[] optimum = Arrays.copyOf(base.optimum(), axes().length);
    optimum[optimum.length - 1] = 1;
    return optimum;
  }

  @Override
  public boolean keepsItsBounds() {
    return true;
  }

  @Override
  public double mean(double[] place) {
    return base.mean(place) + base.scale() * shortfall(place);
  }

  @Override
  public Training train(double[] place, RandomGenerator random) {
    Training run = base.train(place, random).bestOnly();
    return new Training(
        new double[] {run.seen()[0] + base.scale() * shortfall(place)},
        new double[] {run.regret()[0] + shortfall(place)},
        Math.pow(100, place[place.length - 1] + random.nextGaussian(0, 0.02)));
  }

  private double shortfall(double[] place) {
    double size = place[place.length - 1];
    return pays ? 0.5 * (1 - size) : 0.3 * Math.pow(1 - size, 5);
  }
}
