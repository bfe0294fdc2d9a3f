package io.katib4j.tune.internal.analysis;

import com.google.common.primitives.Doubles;
import io.katib4j.internal.Names;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.search.Rungs;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Stopping;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** What an experiment's trials suggest changing, as sentences of plain text. */
public final class Insights {
  /** Halving by 3 is meant to stop two thirds at a rung, and the median rule half. */
  private static final double NEARLY_ALL = 0.85;

  private Insights() {}

  /** Returns the findings, each on one line and with what to change. A clean run has none. */
  public static List<String> of(Snapshot snapshot) {
    return of(snapshot, new Importance(snapshot.study(), snapshot.trials()));
  }

  /** Returns the same for a caller that needs the snapshot's importance too, to share its fit. */
  public static List<String> of(Snapshot snapshot, Importance importance) {
    return Stream.of(
            Luck.of(snapshot, importance),
            FailurePatterns.of(snapshot),
            unreportedCost(snapshot),
            firstRung(snapshot),
            topRung(snapshot),
            Bounds.of(snapshot, importance))
        .flatMap(List::stream)
        .toList();
  }

  /** Says so if trials have given results, and none has the spec's cost. */
  public static List<String> unreportedCost(Snapshot snapshot) {
    String cost = snapshot.study().protocol().cost();
    Goal goal = snapshot.study().goal();
    // A trial that failed has no metrics, whatever it reported.
    if (cost == null
        || snapshot.trials().stream()
            .noneMatch(
                each -> each.state().isFinished() && each.metrics().containsKey(goal.metric()))
        || snapshot.trials().stream()
            .map(trial -> trial.values(goal).getOrDefault(cost, 0.0))
            .anyMatch(value -> value > 0 && Double.isFinite(value))) {
      return List.of();
    }
    return List.of(
        "No finished trial has reported a positive value of "
            + Names.quote(cost)
            + ", so the search cannot weigh its cost. Report that metric, or correct its name in"
            + " cost.");
  }

  /** Says so if Hyperband ran out of budget before any trial had the most of its resource. */
  private static List<String> topRung(Snapshot snapshot) {
    Dimension rungs = Rungs.of(snapshot.study());
    if (rungs == null || snapshot.state() != ExperimentState.SUCCEEDED) {
      return List.of();
    }
    String top = rungs.choices().get(rungs.choices().size() - 1);
    if (snapshot.trials().stream()
        .map(trial -> Doubles.tryParse(trial.parameters().getOrDefault(rungs.name(), "")))
        .anyMatch(given -> given != null && given >= Double.parseDouble(top))) {
      return List.of();
    }
    return List.of(
        "Hyperband gave no trial the full "
            + Text.line(rungs.name(), 40)
            + "="
            + Text.value(top)
            + ", so the winner had less. Raise the budget of trials.");
  }

  private static List<String> firstRung(Snapshot snapshot) {
    Stopping rule = snapshot.study().stopping();
    List<TrialRecord> trials = Importance.usable(snapshot.study(), snapshot.trials());
    if (rule == null || rule.equals(Stopping.AUTO) || trials.size() < Importance.LEAST_TRIALS) {
      return List.of();
    }
    // A trial whose steps skip the first rung meets it later, but before the second.
    long second = Arrays.stream(rule.rungs()).skip(1).findFirst().orElse(Long.MAX_VALUE);
    long stopped =
        trials.stream()
            .map(TrialRecord::stoppedAt)
            .filter(step -> step != null && step < second)
            .count();
    if ((double) stopped < NEARLY_ALL * trials.size()) {
      return List.of();
    }
    boolean median = rule.rule() == Stopping.Rule.MEDIAN;
    return List.of(
        "Early stopping ended "
            + stopped
            + " of "
            + trials.size()
            + " trials at the first rung, step "
            + rule.firstStep()
            + ", so one that starts slowly has no chance. Raise firstStep, as in EarlyStopping."
            + (median ? "median(" : "successiveHalving(")
            + Math.max(5, 3L * rule.firstStep())
            + ", "
            + rule.number()
            + ")"
            + (!median && rule.number() > 4 ? ", or lower reductionFactor." : "."));
  }
}
