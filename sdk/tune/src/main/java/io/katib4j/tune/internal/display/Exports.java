package io.katib4j.tune.internal.display;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A result as data for other programs. */
public final class Exports {
  private Exports() {}

  public static String csv(Snapshot snapshot, Run run) {
    Undeclared undeclared = Undeclared.read(snapshot, run);
    List<String> others = undeclared.names();
    Goal goal = snapshot.study().goal();
    List<String> parameters = Columns.parameters(snapshot);
    List<String> header = new ArrayList<>(List.of("number", "name", "state"));
    goal.tracked().forEach(metric -> header.add("metric." + metric));
    parameters.forEach(name -> header.add("parameter." + name));
    header.addAll(List.of("started", "seconds", "message"));
    goal.additional().forEach(metric -> header.add("at_objective." + metric));
    others.forEach(metric -> header.add("metric." + metric));

    StringBuilder text = new StringBuilder(Csv.row(header));
    for (TrialRecord trial : snapshot.trials()) {
      List<String> cells =
          new ArrayList<>(
              List.of(Integer.toString(trial.number()), trial.name(), trial.state().name()));
      Map<String, Double> values = trial.values(goal);
      goal.tracked().forEach(metric -> cells.add(Objects.toString(values.get(metric), "")));
      parameters.forEach(name -> cells.add(trial.parameters().getOrDefault(name, "")));
      cells.addAll(
          List.of(
              Objects.toString(started(trial), ""),
              Double.toString(seconds(trial)),
              trial.message()));
      Map<String, Double> atObjective = trial.valuesAtObjective(goal);
      goal.additional().forEach(metric -> cells.add(Objects.toString(atObjective.get(metric), "")));
      others.forEach(metric -> cells.add(Objects.toString(undeclared.of(trial).get(metric), "")));

      text.append(Csv.row(cells));
    }
    return text.toString();
  }

  public static String json(Snapshot snapshot, Run run) {
    Undeclared undeclared = Undeclared.read(snapshot, run);
    Study study = snapshot.study();
    TrialRecord best = snapshot.best();
    ObjectNode root =
        Json.object()
            .put("name", study.name())
            .put("state", snapshot.state().name())
            .put("message", snapshot.message())
            .put("algorithm", study.algorithm().name())
            .put("objective", study.goal().metric())
            .put("direction", direction(study.goal().maximize()))
            .put("best", best == null ? null : Integer.valueOf(best.number()));
    ArrayNode objectives = root.putArray("objectives");
    for (Goal.Aim aim : study.goal().aims()) {
      objectives
          .addObject()
          .put("metric", aim.metric())
          .put("direction", direction(aim.maximize()));
    }
    ArrayNode constraints = root.putArray("constraints");
    for (Goal.Constraint each : study.goal().constraints()) {
      constraints
          .addObject()
          .put("metric", each.metric())
          .put(each.atMost() ? "atMost" : "atLeast", each.bound());
    }
    root.put("stepsSaved", snapshot.stepsSaved());
    root.put("missedDecisions", snapshot.missedDecisions());
    if (undeclared.missing() != null) {
      root.put("missing", undeclared.missing());
    }
    root.set("constants", Json.tree(study.constants()));
    root.set(
        "paretoFront",
        Json.tree(
            Judge.front(study.goal(), snapshot.trials()).stream()
                .map(TrialRecord::number)
                .toList()));
    ArrayNode trials = root.putArray("trials");
    for (TrialRecord trial : snapshot.trials()) {
      ObjectNode each =
          trials
              .addObject()
              .put("number", trial.number())
              .put("name", trial.name())
              .put("state", trial.state().name())
              .put("started", started(trial))
              .put("seconds", seconds(trial))
              .put("message", trial.message())
              .put("step", trial.step())
              .put("feasible", Judge.isFeasible(study.goal(), trial));
      Map<String, Double> metrics = new LinkedHashMap<>(trial.values(study.goal()));
      metrics.putAll(undeclared.of(trial));
      each.set("metrics", Json.tree(metrics));
      each.set("metricsAtObjective", Json.tree(trial.valuesAtObjective(study.goal())));
      if (!Latest.of(trial).isEmpty()) {
        each.set("latestMetrics", Json.tree(Latest.of(trial)));
      }
      ObjectNode parameters = each.putObject("parameters");
      trial.parameters().forEach(parameters::put);
      for (Dimension dimension : study.dimensions()) {
        String value = trial.parameters().getOrDefault(dimension.name(), "");
        if (dimension.kind() != Dimension.Kind.CATEGORICAL && Csv.NUMBER.matcher(value).matches()) {
          parameters.put(dimension.name(), new BigDecimal(value));
        }
      }
    }
    return root.toPrettyString();
  }

  private static String direction(boolean maximize) {
    return maximize ? "maximize" : "minimize";
  }

  private static @Nullable String started(TrialRecord trial) {
    return trial.startedMillis() == 0
        ? null
        : Instant.ofEpochMilli(trial.startedMillis()).toString();
  }

  private static double seconds(TrialRecord trial) {
    return (double) trial.duration().toMillis() / 1000;
  }
}
