package io.katib4j.tune.internal.manifest;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.search.StockService;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.ArrayList;
import java.util.List;

/** What goes wrong only on the suggestion services of a stock Katib. */
final class StockRules {
  private StockRules() {}

  /** Returns whether Katib's own service suggests, and not Katib4j's. */
  static boolean apply(Value root) {
    return !root.get("metadata")
        .get("annotations")
        .get("katib4j.io/service")
        .text()
        .equals("katib4j");
  }

  static void refusals(
      Value root,
      AlgorithmSpec algorithm,
      List<Dimension> dimensions,
      int parallelTrials,
      Problems problems) {
    Value spec = root.get("spec");
    StockService service = Algorithms.stockService(algorithm.name());
    if (service == StockService.NAS && spec.get("nasConfig").exists()) {
      return;
    }
    Value metadata = root.get("metadata");
    String name =
        metadata.get("name").isBlank()
            ? metadata.get("generateName").text() + "xxxxx"
            : metadata.get("name").text();
    Budget budget =
        new Budget(
            requireNonNullElse(spec.get("maxTrialCount").whole(), Integer.MAX_VALUE),
            parallelTrials,
            null);
    problems.errors(
        spec.get("algorithm"),
        service.refusals(name, algorithm, dimensions, budget).stream()
            .map(
                sentence ->
                    sentence
                        .replace("maxTrials", "maxTrialCount")
                        .replace("parallelTrials", "parallelTrialCount"))
            .toList());
  }

  static void grid(Value budget, List<Dimension> dimensions, Problems problems) {
    double points = 1;
    List<String> cut = new ArrayList<>();
    for (Dimension each : dimensions) {
      if (each.size() == Long.MAX_VALUE || each.size() == 0) {
        return;
      }
      double size = gridSize(each);
      points *= size;
      if (size < (double) each.size()) {
        cut.add(Names.quote(each.name()));
      }
    }
    Integer max = budget.whole();
    String why =
        "Katib adds up steps in floating point, and so loses the last value of "
            + String.join(" and ", cut)
            + ". Raise max by half a step to keep it";
    if (max != null && max > points) {
      problems.error(
          budget,
          "is too high: Katib's grid has "
              + Dimension.plain(points)
              + " points and the budget is "
              + max
              + " trials, which it refuses. "
              + (cut.isEmpty() ? "Lower" : why + ", or lower")
              + " the budget to "
              + Dimension.plain(points)
              + ".");
    } else if (!cut.isEmpty() && (max == null || max == points)) {
      problems.warning(budget, "covers the whole grid, but " + why + ".");
    }
  }

  /**
   * Counts as Katib does: {@code numpy.arange(min, max + step, step)}, less a last value above max.
   */
  private static double gridSize(Dimension dimension) {
    Double step = dimension.step();
    if (dimension.kind() != Dimension.Kind.DOUBLE || step == null || !(step > 0)) {
      return (double) dimension.size();
    }
    double min = dimension.min();
    double count = Math.ceil((dimension.max() + step - min) / step);
    double last = min + (count - 1) * ((min + step) - min);
    return last > dimension.max() ? count - 1 : count;
  }
}
