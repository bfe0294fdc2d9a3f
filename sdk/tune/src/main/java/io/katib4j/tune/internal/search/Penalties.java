package io.katib4j.tune.internal.search;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds the huge, flat value by which a program marks an invalid point in one of several
 * objectives. Taken at its word, such a point is on the front by its other objectives, and would
 * draw the search after it.
 */
final class Penalties {
  /** How many times a penalty's distance from the real losses exceeds their spread, and its own. */
  private static final double LEAP = 100;

  private Penalties() {}

  /** Returns the results, with those that have a penalty as failed. */
  static List<Observation> asFailures(List<Observation> all) {
    int objectives = all.isEmpty() ? 0 : all.get(0).result.losses().length;
    if (objectives < 2) {
      return all;
    }
    double[] least =
        IntStream.range(0, objectives)
            .mapToDouble(
                i ->
                    least(
                        all.stream()
                            .filter(each -> !each.result.failed())
                            .mapToDouble(each -> each.result.losses()[i])
                            .sorted()
                            .toArray()))
            .toArray();
    double[] failed = new double[objectives];
    Arrays.fill(failed, Double.NaN);
    List<Observation> marked =
        all.stream()
            .map(
                each ->
                    IntStream.range(0, objectives)
                            .anyMatch(i -> each.result.losses()[i] >= least[i])
                        ? new Observation(
                            each.point,
                            new Result(
                                failed, each.result.violations(), false, each.result.prior()))
                        : each)
            .toList();
    return marked.stream().allMatch(each -> each.result.failed()) ? all : marked;
  }

  /** Returns the least penalty among rising losses, or NaN. */
  private static double least(double[] losses) {
    for (int first = losses.length - 2; first >= 2; first--) {
      double spread = losses[first - 1] - losses[0];
      if (spread > 0
          && losses[first] - losses[first - 1]
              > LEAP * Math.max(spread, losses[losses.length - 1] - losses[first])) {
        return losses[first];
      }
    }
    return Double.NaN;
  }
}
