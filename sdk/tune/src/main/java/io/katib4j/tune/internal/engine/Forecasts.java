package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.search.Forecast;
import io.katib4j.tune.internal.spec.Goal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Where stopped and running trials would end. An early value is worse than a final one, but its
 * rank tends to last: a trial that was fifth at its last step gets the fifth best result.
 */
final class Forecasts {
  private Forecasts() {}

  /** Returns none until a trial has finished. */
  static Map<String, Forecast> of(Goal goal, Map<String, Runner> runners) {
    List<Runner> all = runners.values().stream().filter(Runner::hasStanding).toList();
    List<Runner> finished = all.stream().filter(Runner::hasFinished).toList();
    if (finished.isEmpty()) {
      return Map.of();
    }
    Curve ruler = Pace.longest(finished);
    double[] results = all.stream().mapToDouble(Runner::standing).sorted().toArray();
    Map<Long, double[]> byStep = new HashMap<>();
    Map<String, Forecast> forecasts = new HashMap<>();
    runners.forEach(
        (trial, runner) -> {
          if (runner.hasStanding() && !runner.hasFinished()) {
            long step = requireNonNull(runner.curve.latest()).step();
            int rank =
                below(
                    byStep.computeIfAbsent(step, key -> standings(goal, all, step)),
                    runner.standing());
            forecasts.put(
                trial,
                new Forecast(
                    Math.min(runner.standing(), results[Math.min(rank, results.length - 1)]),
                    Math.min(1, ruler.progress(step))));
          }
        });
    return forecasts;
  }

  private static double[] standings(Goal goal, List<Runner> all, long step) {
    return all.stream()
        .map(each -> each.asOf(step))
        .filter(Objects::nonNull)
        .mapToDouble(knot -> knot.standing(goal))
        .sorted()
        .toArray();
  }

  private static int below(double[] sorted, double value) {
    int at = Arrays.binarySearch(sorted, Math.nextDown(value));
    return at < 0 ? -at - 1 : at + 1;
  }
}
