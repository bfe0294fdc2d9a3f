package io.katib4j.tune.internal.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Pools earlier tasks, for the samplers that have no {@link TransferModel}. */
final class CommonScale {
  private CommonScale() {}

  /** Returns all tasks' results, with each loss put at its quantile among the latest task's. */
  static List<Observation> of(List<List<Observation>> tasks) {
    List<List<Observation>> usable =
        tasks.stream()
            .filter(task -> task.stream().anyMatch(each -> !each.result.failed()))
            .toList();
    List<double[][]> scales = usable.stream().map(CommonScale::sortedLosses).toList();
    List<Observation> all = new ArrayList<>();
    for (int task = 0; task < usable.size(); task++) {
      for (Observation each : usable.get(task)) {
        all.add(moved(each, scales.get(task), scales.get(scales.size() - 1)));
      }
    }
    return all;
  }

  private static Observation moved(Observation one, double[][] from, double[][] to) {
    Result result = one.result;
    double[] losses = result.losses().clone();
    for (int i = 0; i < losses.length && !result.failed(); i++) {
      long rank = Arrays.binarySearch(from[i], losses[i]);
      losses[i] = to[i][(int) (rank * to[i].length / from[i].length)];
    }
    return new Observation(
        one.point, new Result(losses, result.violations(), result.partial(), true));
  }

  private static double[][] sortedLosses(List<Observation> task) {
    double[][] sorted = new double[task.get(0).result.losses().length][];
    Arrays.setAll(
        sorted,
        i ->
            task.stream()
                .filter(each -> !each.result.failed())
                .mapToDouble(each -> each.result.losses()[i])
                .sorted()
                .toArray());
    return sorted;
  }
}
