package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.Goal;
import java.util.Arrays;
import java.util.Map;

/**
 * How a trial went, as a sampler sees it.
 *
 * @param losses one for each objective, where lower is better; all NaN if it failed
 * @param violations one for each constraint: how far it is broken, and at most 0 where it holds
 * @param partial whether it was stopped early, and so might have done better
 * @param prior whether an earlier experiment ran it
 */
@SuppressWarnings(
    "ArrayRecordComponent") // Results are never compared, and samplers read them in tight loops.
public record Result(double[] losses, double[] violations, boolean partial, boolean prior) {
  /** Returns the result of one objective with no constraint. */
  public static Result of(double loss) {
    return new Result(new double[] {loss}, new double[0], false, false);
  }

  /** Reads the metrics that judge a trial. What is missing becomes NaN. */
  public static Result of(Goal goal, Map<String, Double> values, boolean partial, boolean prior) {
    return new Result(
        goal.aims().stream()
            .mapToDouble(aim -> aim.loss(values.getOrDefault(aim.metric(), Double.NaN)))
            .toArray(),
        goal.constraints().stream()
            .mapToDouble(each -> each.violation(values.getOrDefault(each.metric(), Double.NaN)))
            .toArray(),
        // One that was stopped with no value is as sure to be avoided as a failure.
        partial && values.containsKey(goal.metric()),
        prior);
  }

  /** Returns whether some losses are better than others in one objective, and worse in none. */
  public static boolean dominates(double[] these, double[] those) {
    boolean better = false;
    for (int i = 0; i < these.length; i++) {
      if (!(these[i] <= those[i])) {
        return false;
      }
      better |= these[i] < those[i];
    }
    return better;
  }

  boolean isAlike(Result other) {
    return Arrays.equals(losses, other.losses) && Arrays.equals(violations, other.violations);
  }

  public boolean failed() {
    return Double.isNaN(losses[0]);
  }

  public boolean feasible() {
    return !failed() && Arrays.stream(violations).allMatch(violation -> violation <= 0);
  }

  /** Returns how far it breaks the constraints, in all. */
  double violation() {
    return Arrays.stream(violations).map(each -> Math.max(0, each)).sum();
  }
}
