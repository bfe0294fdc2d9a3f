package io.katib4j.tune.internal.display;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.Interval;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.Repeats;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Artifacts;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Prior;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A result as data for other programs. */
public final class Exports {
  private static final Set<String> BOOLEANS = Set.of("true", "false");

  private Exports() {}

  public static String csv(Snapshot snapshot, Artifacts run) {
    Leaderboard board = snapshot.leaderboard();
    Repeats repeats = new Repeats(snapshot.study(), snapshot.trials());
    Map<Map<String, String>, RankedPoint> placings = new HashMap<>();
    board.all().forEach(each -> placings.put(each.parameters(), each));
    boolean repeated = snapshot.study().protocol().repeats() > 1;
    String head = head(snapshot, board).toString();
    Undeclared undeclared = Undeclared.read(snapshot.study(), snapshot.trials(), run);
    List<String> others = undeclared.names();
    Goal goal = snapshot.study().goal();
    List<String> parameters = Columns.parameters(snapshot);
    List<String> header = new ArrayList<>(List.of("number", "name", "state"));
    goal.tracked().forEach(metric -> header.add("metric." + metric));
    parameters.forEach(name -> header.add("parameter." + name));
    header.addAll(List.of("started", "seconds", "message"));
    goal.additional().forEach(metric -> header.add("at_objective." + metric));
    others.forEach(metric -> header.add("metric." + metric));
    List<String> marks = marks(snapshot);
    marks.forEach(mark -> header.add("mark." + mark));
    List<Prior> earlier = snapshot.study().priors();
    // Each row has a share of them, because a spreadsheet's cell holds only 32,767 characters.
    int share = earlier.size() / Math.max(1, snapshot.trials().size()) + 1;
    Iterator<List<Prior>> shares = Lists.partition(earlier, share).iterator();
    if (!earlier.isEmpty()) {
      header.add("earlier");
    }
    if (repeated) {
      header.addAll(List.of("repeat", "estimate", "low", "high", "tied"));
    }
    header.add("experiment");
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
      Map<String, Double> own = marks(trial);
      marks.forEach(mark -> cells.add(Objects.toString(own.get(mark), "")));
      if (!earlier.isEmpty()) {
        cells.add(shares.hasNext() ? Json.tree(shares.next()).toString() : "");
      }
      if (repeated) {
        RankedPoint point = placings.get(trial.parameters());
        JsonNode estimate = point == null ? Json.object() : estimate(board, point);
        cells.add(Integer.toString(repeats.of(trial)));
        Stream.of("mean", "low", "high", "tied")
            .forEach(field -> cells.add(estimate.path(field).asText("")));
      }
      cells.add(head);
      head = "";
      text.append(Csv.row(cells));
    }
    return text.toString();
  }

  /** Returns what both formats say of the experiment as a whole. */
  private static ObjectNode head(Snapshot snapshot, Leaderboard board) {
    Study study = snapshot.study();
    RankedPoint best = board.first();
    ObjectNode root =
        Json.object()
            .put("name", study.name())
            .put("state", snapshot.state().name())
            .put("message", snapshot.message())
            .put("algorithm", study.algorithm().name())
            .put("objective", study.goal().metric())
            .put("direction", direction(study.goal().maximize()))
            .put("best", best == null ? null : Integer.valueOf(best.typical().number()));
    root.set("spec", StoredSpec.toShare(study));
    root.set("marks", Json.tree(marks(snapshot)));
    if (snapshot.trials().stream().anyMatch(trial -> lacksParameters(study, trial))) {
      root.put("sparse", true);
    }
    return root;
  }

  /** So it is with Optuna's trials, whose conditions are not known. Otherwise, it is damage. */
  private static boolean lacksParameters(Study study, TrialRecord trial) {
    Predicate<String> active = study.conditions().activity(trial.parameters()::get);
    return study.dimensions().stream()
        .anyMatch(each -> active.test(each.name()) && !trial.parameters().containsKey(each.name()));
  }

  private static List<String> marks(Snapshot snapshot) {
    return snapshot.trials().stream()
        .flatMap(trial -> marks(trial).keySet().stream())
        .distinct()
        .sorted()
        .toList();
  }

  /** Returns all else that the record of an ended trial tells the verdict. */
  private static Map<String, Double> marks(TrialRecord trial) {
    Map<String, Double> marks = new TreeMap<>();
    trial
        .metrics()
        .forEach(
            (name, value) -> {
              if (trial.state().isFinished()
                  && name.startsWith(TrialMarks.PREFIX)
                  && !name.startsWith(TrialMarks.atObjective(""))) {
                marks.put(name.substring(TrialMarks.PREFIX.length()), value.latest());
              }
            });
    return marks;
  }

  public static String json(Snapshot snapshot, Artifacts run) {
    Undeclared undeclared = Undeclared.read(snapshot.study(), snapshot.trials(), run);
    Study study = snapshot.study();
    Leaderboard board = snapshot.leaderboard();
    Repeats repeats = new Repeats(study, snapshot.trials());
    ObjectNode root = head(snapshot, board);
    root.put(
        "seed", Longs.tryParse(study.algorithm().settings().getOrDefault(AlgorithmSpec.SEED, "")));
    root.set("startedFrom", Json.tree(study.protocol().startedFrom()));
    root.set("verdict", Json.tree(board.first() == null ? List.of() : Verdict.of(snapshot, board)));
    ArrayNode ranking = root.putArray("ranking");
    board.ranking().forEach(each -> ranking.add(estimate(board, each)));
    RankedPoint baseline = board.baseline();
    if (baseline != null) {
      Interval gain = board.gap(baseline);
      ObjectNode compared = estimate(board, baseline).put("gain", gain.mean());
      if (board.hasIntervals()) {
        compared.put("gainLow", gain.low()).put("gainHigh", gain.high());
      }
      root.set("baseline", compared.put("gainShown", gain.low() > 0));
    }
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
    root.set("constants", typed(study.constants()));
    root.set("paretoFront", Json.tree(board.front().stream().map(TrialRecord::number).toList()));
    ArrayNode trials = root.putArray("trials");
    for (TrialRecord trial : snapshot.trials()) {
      trials.add(trial(study, trial, repeats.of(trial), undeclared));
    }
    if (!study.priors().isEmpty()) {
      root.set("earlier", Json.tree(study.priors()));
    }
    return root.toPrettyString();
  }

  /** Returns one element of the JSON's trials. */
  public static ObjectNode trial(Snapshot snapshot, Artifacts run, TrialRecord trial) {
    Study study = snapshot.study();
    return trial(
        study,
        trial,
        new Repeats(study, snapshot.trials()).of(trial),
        Undeclared.read(study, List.of(trial), run));
  }

  private static ObjectNode trial(
      Study study, TrialRecord trial, int repeat, Undeclared undeclared) {
    ObjectNode each =
        Json.object()
            .put("number", trial.number())
            .put("name", trial.name())
            .put("state", trial.state().name())
            .put("started", started(trial))
            .put("seconds", seconds(trial))
            .put("message", trial.message())
            .put("repeat", repeat)
            .put("step", trial.step())
            .put("feasible", Judge.isFeasible(study.goal(), trial));
    Map<String, Double> metrics = new LinkedHashMap<>(trial.values(study.goal()));
    metrics.putAll(undeclared.of(trial));
    each.set("metrics", Json.tree(metrics));
    each.set("metricsAtObjective", Json.tree(trial.valuesAtObjective(study.goal())));
    each.set("marks", Json.tree(marks(trial)));
    if (!Latest.of(trial).isEmpty()) {
      each.set("latestMetrics", Json.tree(Latest.of(trial)));
    }
    ObjectNode parameters = each.putObject("parameters");
    trial.parameters().forEach(parameters::put);
    for (Dimension dimension : study.dimensions()) {
      String value = trial.parameters().getOrDefault(dimension.name(), "");
      if (dimension.kind() != Dimension.Kind.CATEGORICAL && Csv.NUMBER.matcher(value).matches()) {
        parameters.put(dimension.name(), new BigDecimal(value));
      } else if (BOOLEANS.contains(value) && BOOLEANS.containsAll(dimension.choices())) {
        parameters.put(dimension.name(), Boolean.parseBoolean(value));
      }
    }
    return each;
  }

  /** Returns values with the types that write them so. Text such as 010 or 1.10 stays text. */
  public static ObjectNode typed(Map<String, String> values) {
    ObjectNode typed = Json.object();
    values.forEach(
        (name, text) -> {
          Long whole = Longs.tryParse(text);
          Double real = Doubles.tryParse(text);
          if (BOOLEANS.contains(text)) {
            typed.put(name, Boolean.parseBoolean(text));
          } else if (whole != null && text.equals(whole.toString())) {
            typed.put(name, whole);
          } else if (real != null
              && Double.isFinite(real)
              && (text.equals(real.toString()) || text.equals(Dimension.plain(real)))) {
            typed.put(name, real);
          } else {
            typed.put(name, text);
          }
        });
    return typed;
  }

  private static ObjectNode estimate(Leaderboard board, RankedPoint point) {
    Interval interval = board.interval(point);
    ObjectNode estimate = Json.object().put("mean", interval.mean());
    estimate.set("trials", Json.tree(point.trials().stream().map(TrialRecord::number).toList()));
    return board.hasIntervals()
        ? estimate
            .put("low", interval.low())
            .put("high", interval.high())
            .put("tied", board.isTied(point))
        : estimate;
  }

  private static String direction(boolean maximize) {
    return maximize ? "maximize" : "minimize";
  }

  private static @Nullable String started(TrialRecord trial) {
    return trial.startedMillis() <= TrialRecord.UNDATED
        ? null
        : Instant.ofEpochMilli(trial.startedMillis()).toString();
  }

  private static double seconds(TrialRecord trial) {
    return (double) trial.duration().toMillis() / 1000;
  }
}
