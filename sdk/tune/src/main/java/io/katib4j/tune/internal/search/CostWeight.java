package io.katib4j.tune.internal.search;

import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Weighs what a trial is worth by what it would cost. A search starts with cheap trials, and pays
 * more as it has learnt more and its time runs out (after Lee and others, 2020).
 */
final class CostWeight {
  private final Costs named;
  private final Costs times;

  CostWeight(Space space) {
    this.named = new Costs(space);
    this.times = new Costs(space);
  }

  void add(double[] point, TrialCost trialCost, boolean partial) {
    named.add(point, trialCost.cost(), partial);
    times.add(point, (double) Math.max(1, trialCost.millis()), partial);
  }

  /** Returns whether the time may not last for a trial. */
  boolean isLate(RemainingBudget left) {
    return left.millis() < 2 * times.most();
  }

  /** Returns a weight for each point, or null if costs do not matter. */
  @Nullable ToDoubleFunction<double[]> weights(RemainingBudget left, boolean starting) {
    // A time budget that the number of trials would hardly reach is only a safeguard.
    boolean pressed = left.millis() < 2 * times.most() * left.rounds();
    if (!pressed && named.count() == 0) {
      return null;
    }
    Costs costs = named.count() > 0 ? named : times;
    Function<double[], Normal> cost = costs.model();
    Function<double[], Normal> time = costs == times || !pressed ? cost : times.model();
    // Trials that run at once share their time, and a wait for a pod teaches nothing.
    double whole = left.millis() + Math.min(times.total(), (double) left.spentMillis());
    double ahead = pressed ? left.millis() / whole : 0.5;
    double power = starting ? 1 : ahead;
    double usual = costs.total() / costs.count();
    // Below this, a trial is as good as free.
    double floor = costs == times ? whole * 0.005 : usual * 0.3;
    double deadline = StrictMath.log(Math.max(1, left.millis()));
    return point -> {
      Normal log = cost.apply(point);
      double mean = log.mean() + log.deviation() * log.deviation() / 2;
      double weight = StrictMath.pow((usual + floor) / (StrictMath.exp(mean) + floor), power);
      if (!pressed) {
        return weight;
      }
      Normal took = time.equals(cost) ? log : time.apply(point);
      // Worth spans many orders of magnitude, so only a steep fall keeps a long trial out at the
      // end.
      return weight
          * took.chanceBelow(deadline)
          * StrictMath.exp(-60 * Math.max(0, took.mean() - deadline));
    };
  }
}
