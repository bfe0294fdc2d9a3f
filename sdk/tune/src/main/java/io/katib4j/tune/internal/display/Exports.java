package io.katib4j.tune.internal.display;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A result as data for other programs. */
public final class Exports {
  private static final Pattern NUMBER = Pattern.compile("-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?");
  private static final Pattern FORMULA =
      Pattern.compile("[\\t\\r]|\\s*[-=+@\uff0d\uff1d\uff0b\uff20]");

  private Exports() {}

  public static String csv(Snapshot snapshot) {
    Goal goal = snapshot.study().goal();
    List<String> parameters = Columns.parameters(snapshot);
    List<String> header = new ArrayList<>(List.of("number", "name", "state"));
    goal.tracked().forEach(metric -> header.add("metric." + metric));
    parameters.forEach(name -> header.add("parameter." + name));
    header.addAll(List.of("started", "seconds", "message"));
    goal.additional().forEach(metric -> header.add("at_objective." + metric));
    StringBuilder text = new StringBuilder(row(header));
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
      text.append(row(cells));
    }
    return text.toString();
  }

  public static String json(Snapshot snapshot) {
    Study study = snapshot.study();
    TrialRecord best = snapshot.best();
    ObjectNode root =
        Json.object()
            .put("name", study.name())
            .put("state", snapshot.state().name())
            .put("message", snapshot.message())
            .put("algorithm", study.algorithm().name())
            .put("objective", study.goal().metric())
            .put("direction", study.goal().maximize() ? "maximize" : "minimize")
            .put("best", best == null ? null : Integer.valueOf(best.number()));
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
              .put("feasible", Judge.isFeasible(study.goal(), trial));
      each.set("metrics", Json.tree(trial.values(study.goal())));
      each.set("metricsAtObjective", Json.tree(trial.valuesAtObjective(study.goal())));
      if (!Latest.of(trial).isEmpty()) {
        each.set("latestMetrics", Json.tree(Latest.of(trial)));
      }
      ObjectNode parameters = each.putObject("parameters");
      trial.parameters().forEach(parameters::put);
      for (Dimension dimension : study.dimensions()) {
        String value = trial.parameters().getOrDefault(dimension.name(), "");
        if (dimension.kind() != Dimension.Kind.CATEGORICAL && NUMBER.matcher(value).matches()) {
          parameters.put(dimension.name(), new BigDecimal(value));
        }
      }
    }
    return root.toPrettyString();
  }

  private static @Nullable String started(TrialRecord trial) {
    return trial.startedMillis() == 0
        ? null
        : Instant.ofEpochMilli(trial.startedMillis()).toString();
  }

  private static double seconds(TrialRecord trial) {
    return (double) trial.duration().toMillis() / 1000;
  }

  private static String row(List<String> cells) {
    return cells.stream().map(Exports::cell).collect(joining(",", "", "\r\n"));
  }

  /** An apostrophe keeps a spreadsheet from running text as a formula. */
  private static String cell(String text) {
    if (text.isEmpty() || NUMBER.matcher(text).matches()) {
      return text;
    }
    return "\""
        + (FORMULA.matcher(text).lookingAt() ? "'" : "")
        + text.replace("\"", "\"\"")
        + "\"";
  }
}
