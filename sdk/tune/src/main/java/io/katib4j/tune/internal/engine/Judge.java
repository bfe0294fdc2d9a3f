package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.katib4j.internal.Names;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a trial went, and how two compare. {@link Leaderboard} says which is best. */
public final class Judge {
  private Judge() {}

  /**
   * Returns a trial as it ended. One with no finite objective has failed, unless it was stopped
   * before it reported any.
   *
   * @param failure why its code or its process failed, or null
   * @param reported all its metrics, with its {@link TrialMarks}
   */
  public static TrialRecord finish(
      TrialRecord open,
      Goal goal,
      @Nullable String failure,
      Map<String, MetricSummary> reported,
      long finishedMillis) {

    MetricSummary mark = reported.get(TrialMarks.STOPPED);
    MetricSummary step = reported.get(TrialMarks.STEP);
    boolean skipped = step != null && step.latest() == TrialMarks.NO_STEP;
    List<String> finite =
        reported.keySet().stream()
            .filter(
                name -> Double.isFinite(requireNonNull(reported.get(name)).by(goal.strategy(name))))
            .toList();
    String missing = goal.scoring().missing(reported.keySet(), finite, mark != null);
    Map<String, MetricSummary> kept = new LinkedHashMap<>();
    TrialState state = TrialState.FAILED;
    String message;
    if (failure != null) {
      message = failure;
    } else if (missing != null && !skipped) {
      message = missing;
    } else {
      state = mark == null ? TrialState.SUCCEEDED : TrialState.EARLY_STOPPED;
      MetricSummary missed = reported.get(TrialMarks.MISSED);
      MetricSummary diverged = reported.get(TrialMarks.DIVERGED);
      message =
          ((mark == null ? "" : "Stopped early at step " + (long) mark.latest() + ".")
                  + (diverged == null
                      ? ""
                      : " It diverged at step "
                          + (long) diverged.latest()
                          + ", and keeps its best value from before.")
                  + (missed == null ? "" : " " + missedDecisions((int) missed.latest())))
              .strip();
      Stream.concat(goal.tracked().stream(), goal.marks().stream())
          .filter(reported::containsKey)
          .forEach(name -> kept.put(name, reported.get(name)));
      MetricSummary score = reported.get(TrialMarks.SCORE);
      if (skipped) {
        // Katib has a stand-in for it.
        kept.remove(goal.metric());
        message =
            "Stopped before it reported " + Names.quote(goal.metric()) + ", so it has no result.";
      } else if (score != null) {
        kept.put(goal.metric(), score);
      }
    }
    TrialRecord done =
        new TrialRecord(
            open.number(),
            open.name(),
            state,
            message,
            open.parameters(),
            kept,
            open.startedMillis(),
            finishedMillis);
    return state == TrialState.FAILED || skipped
        ? done
        : done.withMessage(
            (message
                    + broken(goal, done)
                        .map(
                            each ->
                                " It breaks a constraint: "
                                    + each.metric()
                                    + " is "
                                    + (Double.isNaN(done.judged(goal, each.metric()))
                                        ? "not known"
                                        : Dimension.plain(done.judged(goal, each.metric())))
                                    + ", and must be "
                                    + each.describe()
                                    + ".")
                        .collect(joining()))
                .strip());
  }

  /** Says that training went on where the engine might have stopped it. */
  public static String missedDecisions(int count) {
    return (count == 1
            ? "1 decision on early stopping was"
            : count + " decisions on early stopping were")
        + " missed, as the experiment's host did not answer in time, or a command's lines came only"
        + " as it finished (flush each, or use stdbuf -oL).";
  }

  /** Returns whether a trial has an objective, and is known to meet every constraint. */
  public static boolean isFeasible(Goal goal, TrialRecord trial) {
    return Double.isFinite(trial.objective(goal))
        && (goal.constraints().isEmpty() || broken(goal, trial).findAny().isEmpty());
  }

  /**
   * Returns the feasible trials that no other beats in one objective and equals in the rest, best
   * first.
   */
  static List<TrialRecord> front(Goal goal, List<TrialRecord> trials) {
    List<TrialRecord> front = new ArrayList<>();
    List<double[]> losses = new ArrayList<>();
    // In this order, none can be dominated by a later one.
    for (TrialRecord trial :
        trials.stream().filter(each -> isFeasible(goal, each)).sorted(order(goal)).toList()) {
      double[] own = losses(goal, trial);
      boolean comparable =
          Arrays.stream(own).allMatch(Double::isFinite)
              && (front.isEmpty() || isPartial(goal, trial) == isPartial(goal, front.get(0)));
      if (comparable
          && losses.stream()
              .noneMatch(
                  other ->
                      !Arrays.equals(other, own)
                          && IntStream.range(0, own.length).allMatch(i -> other[i] <= own[i]))) {
        front.add(trial);
        losses.add(own);
      }
    }
    return front;
  }

  /**
   * Orders trials from best to worst. Further objectives break ties, and those with no objective
   * come last.
   */
  public static Comparator<TrialRecord> order(Goal goal) {
    return Comparator.comparing((TrialRecord trial) -> Double.isNaN(trial.objective(goal)))
        .thenComparing(trial -> !isFeasible(goal, trial))
        .thenComparing(trial -> isPartial(goal, trial))
        .thenComparingDouble(trial -> goal.loss(trial.objective(goal)) + 0.0)
        .thenComparing(trial -> losses(goal, trial), Arrays::compare);
  }

  /** Returns whether a trial's objective is one that it would not have kept, had it gone on. */
  static boolean isPartial(Goal goal, TrialRecord trial) {
    return (goal.countsLatest() || trial.isScored()) && trial.state() == TrialState.EARLY_STOPPED;
  }

  static double[] losses(Goal goal, TrialRecord trial) {
    return goal.aims().stream()
        .mapToDouble(aim -> aim.loss(trial.judged(goal, aim.metric())) + 0.0)
        .toArray();
  }

  private static Stream<Goal.Constraint> broken(Goal goal, TrialRecord trial) {
    return goal.constraints().stream()
        .filter(each -> !(each.violation(trial.judged(goal, each.metric())) <= 0));
  }
}
