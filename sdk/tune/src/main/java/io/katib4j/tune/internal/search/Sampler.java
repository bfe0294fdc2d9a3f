package io.katib4j.tune.internal.search;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A search algorithm over the unit cube. It minimizes. Called from one thread at a time. What it
 * proposes depends on what it was told, and never on when or how often it was asked.
 */
interface Sampler {
  /**
   * Proposes a point.
   *
   * @param number how many trials came before
   * @param pending the points of the trials in flight
   * @param isNew whether a point's values differ from every earlier trial's; a repeat is replaced
   * @param random the only source of chance
   */
  double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random);

  /**
   * Takes a result, which may be of a point it did not propose. The loss is NaN after a failure.
   */
  default void tell(double[] point, double loss) {}

  /**
   * Takes a whole result. One that breaks a constraint counts as failed, unless this is overridden.
   */
  default void tell(double[] point, Result result) {
    tell(point, result.feasible() ? result.losses()[0] : Double.NaN);
  }

  /** Takes the results of earlier searches by task, the latest last, before any of its own. */
  default void recall(List<List<Observation>> tasks) {
    CommonScale.of(tasks).forEach(each -> tell(each.point, each.result));
  }

  /** Takes the user's guess, which has been queued as a trial already. */
  default void expect(GuessWeight guess) {}

  /** Takes what a trial that did not fail took. */
  default void charge(double[] point, TrialCost trialCost, boolean partial) {}

  /** Takes what is left of the budget, before it is asked. */
  default void allow(RemainingBudget left) {}

  /** Takes a source of forecasts, each by the very array that was told or is pending. */
  default void foresee(Supplier<Function<double[], @Nullable Forecast>> forecasts) {}

  /** Takes the same result by its exact values, if they all lie in the space. */
  default void remember(Map<String, String> values, Result result) {}

  /**
   * Returns a variant of remembered values to try before asking, or null. A way through the cube
   * would round them.
   */
  default @Nullable Map<String, String> revisit(Predicate<Map<String, String>> isNew) {
    return null;
  }
}
