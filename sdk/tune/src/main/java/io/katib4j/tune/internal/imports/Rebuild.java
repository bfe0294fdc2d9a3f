package io.katib4j.tune.internal.imports;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Enums;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes the study and the records of what a file says. */
final class Rebuild {
  private final Path file;
  private final Export export;
  private final JsonNode head;
  private final @Nullable Study hint;

  Rebuild(Path file, Export export, @Nullable Study hint) {
    this.file = file;
    this.export = export;
    this.head = export.head();
    this.hint = hint;
  }

  Imported result() throws IOException {
    Study study = head.has("spec") ? stored(head) : new TriedSpace(export, hint).study(file);
    Map<Integer, TrialRecord> numbered = new TreeMap<>();
    Map<Integer, Map<String, Double>> values = new HashMap<>();
    for (Export.Row row : export.rows()) {
      if (row.number() < 1 || numbered.put(row.number(), trial(study, row)) != null) {
        throw new Unreadable(
            row.place() + " has the number of an earlier trial, or none. Remove or renumber it");
      }
      values.put(row.number(), row.metrics());
    }
    List<TrialRecord> trials = List.copyOf(numbered.values());
    boolean directed = head.has("objective") || hint != null;
    if (export.isOptunas()) {
      trials = directed ? OptunaTable.withoutPrunedWinner(study, trials) : trials;
    } else if (!head.has("marks")) {
      trials = OlderExports.marked(head, study, trials);
    }
    boolean ended = trials.stream().allMatch(trial -> trial.state().isFinished());
    ExperimentState state =
        Enums.getIfPresent(ExperimentState.class, head.path("state").asText())
            .or(ended ? ExperimentState.SUCCEEDED : ExperimentState.INTERRUPTED);
    return new Imported(
        file,
        new Snapshot(study, state, head.path("message").asText(""), trials),
        values,
        directed,
        OlderExports.front(head, trials));
  }

  /** Asks the verdict. */
  static @Nullable TrialRecord best(Study study, List<TrialRecord> trials) {
    return new Snapshot(study, ExperimentState.SUCCEEDED, "", trials).best();
  }

  static Study stored(JsonNode head) throws Unreadable {
    try {
      JsonNode spec = head.path("spec").deepCopy();
      if (head.has("earlier") && spec instanceof ObjectNode fields) {
        fields.set("priors", head.get("earlier"));
      }
      return StoredSpec.fromJson(spec.toString());
    } catch (IOException e) {
      throw new Unreadable("its spec is damaged (" + e.getMessage() + "). Export it again");
    }
  }

  private TrialRecord trial(Study study, Export.Row row) throws Unreadable {
    Goal goal = study.goal();
    if (row.state() == TrialState.SUCCEEDED
        && !Double.isFinite(row.metrics().getOrDefault(goal.metric(), Double.NaN))) {
      throw new Unreadable(
          row.place()
              + " has succeeded with no value of "
              + Names.quote(goal.metric())
              + ". Restore it, or remove the trial");
    }
    Map<String, Double> values = new LinkedHashMap<>();
    if (row.state().isFinished() && row.state() != TrialState.FAILED) {
      values.putAll(row.metrics());
      values.keySet().retainAll(goal.tracked());
      goal.additional().stream()
          .filter(row.atObjective()::containsKey)
          .forEach(name -> values.put(TrialMarks.atObjective(name), row.atObjective().get(name)));
    }
    row.marks().forEach((name, value) -> values.put(TrialMarks.PREFIX + name, value));
    Map<String, MetricSummary> metrics = new LinkedHashMap<>();
    values.forEach((name, value) -> metrics.put(name, MetricSummary.of(value)));
    // A trial with no start has no duration.
    long started =
        row.startedMillis() == 0 && row.seconds() > 0 ? TrialRecord.UNDATED : row.startedMillis();
    return new TrialRecord(
        row.number(),
        row.name(),
        row.state(),
        row.message(),
        parameters(study, row),
        metrics,
        started,
        started + Math.round(row.seconds() * 1000));
  }

  private Map<String, String> parameters(Study study, Export.Row row) throws Unreadable {
    Map<String, String> values = new LinkedHashMap<>();
    for (Dimension each : study.dimensions()) {
      String text = row.parameters().get(each.name());
      if (text == null) {
        continue;
      }
      String baseline = study.protocol().baseline().get(each.name());
      String value = Cells.match(each.isChoice() ? each.admitting(baseline) : each, text);
      if (value == null) {
        // The baseline, and what Katib's own services draw, may lie outside a range.
        if (each.isChoice() || !Cells.isNumber(text.strip())) {
          throw Cells.rejection(row, each.name(), text, "one of " + each.describe());
        }
        value = baseline != null && Cells.isSame(baseline, text.strip()) ? baseline : text.strip();
      }
      values.put(each.name(), value);
    }
    if (head.has("spec") && !head.has("sparse")) {
      Predicate<String> active = study.conditions().activity(values::get);
      for (Dimension each : study.dimensions()) {
        if (active.test(each.name()) && !values.containsKey(each.name())) {
          throw Cells.rejection(row, each.name(), "", "one of " + each.describe());
        }
      }
    }
    return values;
  }
}
