package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.log.Point;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The engine's half that has every trial's curve, running ones too, and decides who goes on. It has
 * its own lock, so that no trial waits for a proposal.
 */
public final class Referee {
  private final Goal goal;
  private final @Nullable Stopping rule;
  private final long[] rungs;
  private final Set<String> watched = new HashSet<>();
  private final Map<String, Runner> runners = new HashMap<>();

  public Referee(Study study) {
    this.goal = study.goal();
    this.rule = study.stopping();
    this.rungs = rule == null ? new long[0] : rule.rungs();
    watched.add(goal.metric());
    goal.constraints()
        .forEach(
            each ->
                watched.addAll(
                    List.of(
                        each.metric(), TrialMarks.atObjective(each.metric()), TrialMarks.STEP)));
  }

  /** Drops a trial's curve, as its history starts anew. */
  public synchronized void forget(String trial) {
    runners.remove(trial);
  }

  /** Notes that a trial has failed, so that it holds no other back. */
  synchronized void disqualify(String trial) {
    runners.computeIfAbsent(trial, key -> new Runner()).failed = true;
  }

  /** Takes a trial's next point, of any metric. */
  public void see(String trial, Point point) {
    if (watched.contains(point.name)) {
      synchronized (this) {
        runners.computeIfAbsent(trial, key -> new Runner()).add(point);
      }
    }
  }

  /**
   * Returns whether a trial stops at any rung after the step {@code judged}, up to {@code reached}.
   */
  public synchronized boolean stops(String trial, long judged, long reached) {
    Runner own = runners.get(trial);
    if (own == null) {
      return false;
    }
    for (long rung : rungs) {
      Curve.Knot knot = rung <= judged || rung > reached ? null : own.curve.at(rung);
      if (knot != null) {
        Map<String, Double> others =
            shown(rung, other -> other.isFeasible() || other.breaksLess(own, rung));
        others.remove(trial);
        if (isBehind(standing(knot), others.values())) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns the loss that each trial which has reached a rung shows the others there. */
  public synchronized Map<String, Double> shown(long rung) {
    return shown(rung, Runner::isFeasible);
  }

  /** One that has failed, or cannot win where the asking trial can, shows the worst loss. */
  private Map<String, Double> shown(long rung, Predicate<Runner> isRival) {
    Map<String, Double> losses = new HashMap<>();
    runners.forEach(
        (trial, runner) -> {
          Curve.Knot knot = runner.curve.at(rung);
          if (knot != null) {
            losses.put(
                trial,
                runner.failed || !isRival.test(runner)
                    ? Double.MAX_VALUE
                    : isMedian() ? knot.mean() : standing(knot));
          }
        });
    return losses;
  }

  private boolean isMedian() {
    return rule != null && rule.rule() == Stopping.Rule.MEDIAN;
  }

  private double standing(Curve.Knot knot) {
    return goal.countsLatest() ? knot.loss() : knot.best();
  }

  private boolean isBehind(double standing, Collection<Double> others) {
    int number = requireNonNull(rule).number();
    if (!isMedian()) {
      return others.stream().filter(other -> other < standing).count()
          >= Math.max(1, (others.size() + 1) / number);
    }
    double[] sorted = others.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    return sorted.length >= number
        && standing > sorted[(sorted.length - 1) / 2] / 2 + sorted[sorted.length / 2] / 2;
  }

  /** A trial's curve, and how it stands with the constraints. */
  private final class Runner {
    final Curve curve = new Curve(rungs);
    boolean failed;
    private final Map<Goal.Constraint, Curve> violations = new HashMap<>();
    private final Map<String, MetricSummary> metrics = new HashMap<>();
    private @Nullable Boolean feasible;

    void add(Point point) {
      double value = point.value();
      if (point.name.equals(goal.metric())) {
        curve.add(point.step, goal.loss(value));
      }
      for (Goal.Constraint each : goal.constraints()) {
        if (each.metric().equals(point.name)) {
          violations
              .computeIfAbsent(each, key -> new Curve(rungs))
              .add(point.step, each.violation(value));
        }
      }
      if (Double.isFinite(value) && !goal.constraints().isEmpty()) {
        metrics.merge(point.name, new MetricSummary(value, value, value), MetricSummary::then);
        feasible = null;
      }
    }

    /** Returns whether it would meet every constraint if it ended now. */
    boolean isFeasible() {
      if (feasible == null) {
        feasible =
            goal.constraints().isEmpty()
                || Judge.isFeasible(
                    goal, new TrialRecord(0, "", TrialState.RUNNING, "", Map.of(), metrics, 0, 0));
      }
      return feasible;
    }

    /**
     * Returns whether, at a rung, another broke some constraint, and this one none by more. Either
     * may yet meet them.
     */
    boolean breaksLess(Runner other, long rung) {
      return goal.constraints().stream().anyMatch(each -> other.violation(each, rung) > 0)
          && goal.constraints().stream()
              .allMatch(each -> violation(each, rung) <= other.violation(each, rung));
    }

    private double violation(Goal.Constraint constraint, long rung) {
      Curve own = violations.get(constraint);
      Curve.Knot knot = own == null ? null : own.at(rung);
      return knot == null ? Double.NaN : Math.max(0, knot.loss());
    }
  }
}
