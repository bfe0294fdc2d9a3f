package io.katib4j.tune.internal.imports;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Comparators;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredTrial;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** Migrates exports that have no marks: formats 1 to 3. They tell those only by their effects. */
final class OlderExports {
  private static final Pattern BROKEN =
      Pattern.compile(
          "It breaks a constraint: (.{1,255}?) is [^,]+, and must be at (most|least)"
              + " (-?\\d+(\\.\\d+)?)\\.");

  private OlderExports() {}

  /** Format 2 has its constraints only in the messages of the trials that break them. */
  static List<Goal.Constraint> constraints(Export export) {
    return export.rows().stream()
        .flatMap(row -> BROKEN.matcher(row.message()).results())
        .map(
            each ->
                new Goal.Constraint(
                    each.group(1), each.group(2).equals("most"), Double.parseDouble(each.group(3))))
        .distinct()
        .toList();
  }

  /** Returns the trials with the marks that the file implies. */
  static List<TrialRecord> marked(JsonNode head, Study study, List<TrialRecord> read) {
    Goal goal = study.goal();
    List<TrialRecord> trials = read.stream().map(trial -> marked(goal, trial)).toList();
    return !stoppedCameLast(head, study, trials)
        ? trials
        : trials.stream()
            .map(trial -> trial.withMetric(TrialMarks.SCORE, trial.objective(goal)))
            .toList();
  }

  private static TrialRecord marked(Goal goal, TrialRecord trial) {
    if (trial.state() == TrialState.EARLY_STOPPED && Double.isNaN(trial.objective(goal))) {
      return trial.withMetric(TrialMarks.STEP, TrialMarks.NO_STEP);
    }
    for (Goal.Constraint each : goal.constraints()) {
      if (trial.step() == null
          && trial.message().contains(": " + each.metric() + " is not known,")) {
        // A CSV has no step, and without one the metric's last value would stand in.
        return StoredTrial.withStop(trial.withMetric(TrialMarks.STEP, 0));
      }
    }
    return StoredTrial.withStop(trial);
  }

  /** A better value behind a worse one shows that stopped trials had no final value. */
  private static boolean stoppedCameLast(JsonNode head, Study study, List<TrialRecord> trials) {
    List<Double> losses =
        head.path("ranking")
            .valueStream()
            .map(each -> study.goal().loss(each.path("mean").asDouble()) + 0.0)
            .toList();
    if (!Comparators.isInOrder(losses, Comparator.naturalOrder())) {
      return true;
    }
    TrialRecord best = Rebuild.best(study, trials);
    return best != null
        && best.state() == TrialState.EARLY_STOPPED
        && trials.stream()
            .anyMatch(
                each ->
                    each.number() == head.path("best").asInt()
                        && each.state() == TrialState.SUCCEEDED);
  }

  /** Returns the front of a file of format 2 or 3 that has that, but not its further objectives. */
  static List<TrialRecord> front(JsonNode head, List<TrialRecord> trials) {
    return head.has("objectives")
        ? List.of()
        : head.path("paretoFront")
            .valueStream()
            .flatMap(each -> trials.stream().filter(trial -> trial.number() == each.asInt()))
            .toList();
  }
}
