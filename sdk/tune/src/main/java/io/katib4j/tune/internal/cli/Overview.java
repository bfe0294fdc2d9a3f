package io.katib4j.tune.internal.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.display.Text;
import io.katib4j.tune.internal.display.TextTable;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Experiments without their trials: as JSON objects, and as a table of those. */
public final class Overview {
  private static final List<String> HEADER =
      List.of("NAME", "STATE", "DONE", "RUNNING", "FAILED", "OBJECTIVE", "BEST");

  private Overview() {}

  public static ObjectNode of(Snapshot snapshot) {
    Goal goal = snapshot.study().goal();
    Budget budget = snapshot.study().budget();
    TrialRecord best = snapshot.best();
    return Json.object()
        .put("name", snapshot.study().name())
        .put("state", snapshot.state().name())
        .put("message", snapshot.message())
        .put("done", snapshot.finished())
        .put("running", snapshot.count(TrialState.RUNNING))
        .put("failed", snapshot.count(TrialState.FAILED))
        .put(
            "maxTrials",
            budget.maxTrials() == Integer.MAX_VALUE ? null : Integer.valueOf(budget.maxTrials()))
        .put("parallelTrials", budget.parallelTrials())
        .put("maxFailedTrials", budget.maxFailedTrials())
        .put("objective", goal.metric())
        .put("direction", goal.maximize() ? "maximize" : "minimize")
        .put("best", best == null ? null : Integer.valueOf(best.number()))
        .put("bestValue", best == null ? null : Double.valueOf(best.objective(goal)));
  }

  public static ObjectNode unreadable(String name, String reason) {
    return Json.object().put("name", name).put("state", "UNREADABLE").put("message", reason);
  }

  public static String table(List<ObjectNode> experiments) {
    List<List<String>> rows = new ArrayList<>(List.of(HEADER));
    experiments.forEach(each -> rows.add(row(each)));
    StringBuilder text = new StringBuilder();
    TextTable.align(rows, text);
    return text.toString().stripTrailing();
  }

  private static List<String> row(ObjectNode each) {
    return Stream.of(
            each.path("name").asText(),
            each.path("state").asText(),
            each.path("done").asText()
                + (each.hasNonNull("maxTrials") ? "/" + each.path("maxTrials") : ""),
            each.path("running").asText(),
            each.path("failed").asText(),
            each.path("objective").asText(),
            each.hasNonNull("bestValue") ? Text.number(each.path("bestValue").asDouble()) : "")
        .map(Terminal::flat)
        .toList();
  }
}
