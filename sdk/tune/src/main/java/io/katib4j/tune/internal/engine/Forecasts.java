package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.search.Forecast;
import io.katib4j.tune.internal.spec.Goal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * Where stopped and running trials would end. An early value is worse than a final one, but its
 * rank tends to last: a trial that was fifth at its last step gets the fifth best result.
 */
final class Forecasts {
  /** Each length needs a ranking of its own, so that is among about so many trials. */
  private static final int MAX_COMPARED = 200;

  private Forecasts() {}

  /** Returns none until a trial has finished. */
  static Map<String, Forecast> of(Goal goal, Map<String, TrialCurves> allCurves) {
    List<TrialCurves> all = allCurves.values().stream().filter(TrialCurves::hasStanding).toList();
    List<TrialCurves> finished = all.stream().filter(TrialCurves::hasFinished).toList();
    if (finished.isEmpty()) {
      return Map.of();
    }
    Curve positions = AutoStopping.longest(finished);
    double[] results = all.stream().mapToDouble(TrialCurves::standing).sorted().toArray();
    Map<List<Long>, double[]> byStep = new HashMap<>();
    Map<String, Forecast> forecasts = new HashMap<>();
    allCurves.forEach(
        (trial, trialCurves) -> {
          if (trialCurves.hasStanding() && !trialCurves.hasFinished()) {
            long step = requireNonNull(trialCurves.curve.latest()).step();
            long length = trialCurves.positions.length();
            int stride = length == 0 ? 1 : 1 + all.size() / MAX_COMPARED;
            double[] others =
                byStep.computeIfAbsent(
                    List.of(step, length), key -> standings(goal, all, stride, step, length));
            int rank = stride * below(others, trialCurves.standing());
            forecasts.put(
                trial,
                new Forecast(
                    Math.min(trialCurves.standing(), results[Math.min(rank, results.length - 1)]),
                    Math.min(
                        1,
                        length == 0 ? positions.progress(step) : (double) step / (double) length)));
          }
        });
    return forecasts;
  }

  private static double[] standings(
      Goal goal, List<TrialCurves> all, int stride, long step, long length) {
    return IntStream.iterate(0, i -> i < all.size(), i -> i + stride)
        .mapToObj(all::get)
        .map(each -> each.asOf(each.matching(step, length)))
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
