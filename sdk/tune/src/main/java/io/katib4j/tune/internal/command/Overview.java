package io.katib4j.tune.internal.command;

import static java.util.concurrent.TimeUnit.MINUTES;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.display.TextTable;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Experiments without their trials: as JSON objects, and as a table of those. */
public final class Overview {
  private static final List<String> HEADER =
      List.of("NAME", "STATE", "DONE", "RUNNING", "FAILED", "OBJECTIVE", "BEST", "STARTED", "LAST");
  private static final DateTimeFormatter MINUTES =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm", Locale.ROOT);

  private Overview() {}

  public static ObjectNode of(Snapshot snapshot) {
    Goal goal = snapshot.study().goal();
    Budget budget = snapshot.study().budget();
    RankedPoint best = snapshot.leaderboard().first();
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
        .put("best", best == null ? null : Integer.valueOf(best.typical().number()))
        .put("bestValue", best == null ? null : Double.valueOf(best.summary().objective(goal)))
        .put("started", instant(times(snapshot).min()))
        .put("last", instant(times(snapshot).max()));
  }

  /** Returns when its trials started and ended. */
  static LongStream times(Snapshot snapshot) {
    return snapshot.trials().stream()
        .flatMapToLong(trial -> LongStream.of(trial.startedMillis(), trial.finishedMillis()))
        .filter(millis -> millis > 0);
  }

  /** Returns one of those times in this machine's zone, or nothing. */
  static String local(JsonNode time) {
    return time.isTextual()
        ? MINUTES.format(Instant.parse(time.asText()).atZone(ZoneId.systemDefault()))
        : "";
  }

  private static @Nullable String instant(OptionalLong millis) {
    return millis.isEmpty() ? null : Instant.ofEpochMilli(millis.getAsLong()).toString();
  }

  public static ObjectNode unreadable(String name, String reason) {
    return Json.object().put("name", name).put("state", "UNREADABLE").put("message", reason);
  }

  public static String table(List<ObjectNode> experiments) {
    List<List<String>> rows = new ArrayList<>(List.of(HEADER));
    experiments.forEach(each -> rows.add(row(each)));
    return TextTable.align(rows);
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
            each.hasNonNull("bestValue") ? Text.number(each.path("bestValue").asDouble()) : "",
            local(each.path("started")),
            local(each.path("last")))
        .map(Terminal::flat)
        .toList();
  }
}
