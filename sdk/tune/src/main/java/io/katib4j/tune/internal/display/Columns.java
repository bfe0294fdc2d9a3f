package io.katib4j.tune.internal.display;

import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** The columns of a result. */
public final class Columns {
  private Columns() {}

  /**
   * Returns a table's metrics. Those with no strategy of the user's choosing are of the objective's
   * step, so that a row does not mix epochs.
   */
  public static List<Metric> metrics(Snapshot snapshot) {
    Goal goal = snapshot.study().goal();
    List<Metric> columns =
        new ArrayList<>(List.of(new Metric(goal.metric(), "", trial -> trial.objective(goal))));
    for (String name : goal.additional()) {
      boolean atObjective =
          !goal.strategies().containsKey(name)
              && snapshot.trials().stream()
                  .anyMatch(trial -> trial.valuesAtObjective(goal).containsKey(name));
      String label =
          atObjective
              ? "at " + (goal.countsLatest() ? "latest " : "best ") + Text.line(goal.metric(), 20)
              : goal.strategy(name).name().toLowerCase(Locale.ROOT);
      columns.add(
          new Metric(
              name,
              " (" + label + ")",
              trial ->
                  (atObjective ? trial.valuesAtObjective(goal) : trial.values(goal))
                      .getOrDefault(name, Double.NaN)));
    }
    return columns;
  }

  /** Returns the declared parameters, then any that only trials have, as under NAS. */
  public static List<String> parameters(Snapshot snapshot) {
    return Stream.concat(
            snapshot.study().dimensions().stream().map(Dimension::name),
            snapshot.trials().stream().flatMap(trial -> trial.parameters().keySet().stream()))
        .distinct()
        .toList();
  }

  /** A column of numbers, with NaN for none. The label says which of a metric's values they are. */
  public record Metric(String name, String label, ToDoubleFunction<TrialRecord> value) {}
}
