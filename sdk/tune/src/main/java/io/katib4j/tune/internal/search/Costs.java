package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;

/** What the latest trials have cost, in one unit, and a model of its logarithm. */
final class Costs {
  private static final int MAX_MODELLED = 64;

  /** Costs mostly grow as powers of the parameters, so the trend is strong. */
  private static final double SLOPES = 12;

  /** Few, as it is fitted for each proposal. */
  private static final int FIT_STEPS = 5;

  private final Space space;
  private final Kernel kernel;
  private final Deque<Sample> latest = new ArrayDeque<>();
  private double total;
  private int count;

  Costs(Space space) {
    this.space = space;
    this.kernel = Kernel.sloped(space, SLOPES);
  }

  /** Takes a cost, unless it is not positive. A stopped trial's says less. */
  void add(double[] point, double cost, boolean partial) {
    if (cost > 0 && Double.isFinite(cost)) {
      total += cost;
      count++;
      latest.add(new Sample(space.place(point), StrictMath.log(cost), partial ? 2 : 0));
      if (latest.size() > MAX_MODELLED) {
        latest.poll();
      }
    }
  }

  /** Returns the most that one of the latest has cost, or 0. */
  double most() {
    return latest.stream().mapToDouble(each -> StrictMath.exp(each.value())).max().orElse(0);
  }

  double total() {
    return total;
  }

  int count() {
    return count;
  }

  /** Returns the model, which has nothing to say before the first cost. */
  Function<double[], Normal> model() {
    GaussianProcess process =
        GaussianProcess.fit(
            kernel, List.copyOf(latest), new KernelPrior.Dense(24, 2, 2, -3, 2), FIT_STEPS);
    return point -> process.predictValue(space.place(point));
  }
}
