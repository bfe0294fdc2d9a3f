package io.katib4j.tune.internal.engine;

import io.katib4j.internal.log.Point;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Goal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A trial as the {@link EarlyStopper} sees it: its curves, and how it stands with the constraints.
 */
final class TrialCurves {
  /** Of the first objective. */
  final Curve curve;

  final StepPositions positions;

  boolean failed;
  private final boolean countsReports;

  private final Goal goal;
  private final long[] rungs;
  private final List<Curve> further;
  private final Map<Goal.Constraint, Curve> violations = new HashMap<>();
  private final Map<String, MetricSummary> metrics = new HashMap<>();
  private boolean stopped;
  private boolean complete;
  private @Nullable Boolean feasible;

  TrialCurves(Goal goal, long[] rungs, boolean countsReports) {
    this.countsReports = countsReports;
    this.positions = new StepPositions(rungs);
    this.goal = goal;
    this.rungs = rungs;
    this.curve = new Curve(rungs);
    this.further = goal.further().stream().map(aim -> new Curve(rungs)).toList();
  }

  void add(Point point) {
    double value = point.value();
    stopped |= point.name.equals(TrialMarks.STOPPED);
    complete |= point.name.equals(TrialMarks.STEP) && !stopped;
    if (point.name.equals(goal.metric())) {
      curve.add(countsReports ? positions.advance(point) : point.step, goal.loss(value));
    } else if (countsReports && point.name.equals(TrialMarks.PROGRESS)) {
      positions.tell(value);
    }
    long place = countsReports ? positions.place(point) : point.step;
    for (int i = 0; i < further.size(); i++) {
      if (goal.further().get(i).metric().equals(point.name)) {
        further.get(i).add(place, goal.further().get(i).loss(value));
      }
    }
    for (Goal.Constraint each : goal.constraints()) {
      if (each.metric().equals(point.name)) {
        violations.computeIfAbsent(each, key -> new Curve(rungs)).add(place, each.violation(value));
      }
    }
    if (Double.isFinite(value) && !goal.constraints().isEmpty()) {
      metrics.merge(point.name, new MetricSummary(value, value, value), MetricSummary::then);
      feasible = null;
    }
  }

  /** Returns the loss that would count if it ended now, which is the worst if it has none. */
  double standing() {
    Curve.Knot latest = curve.latest();
    return failed || latest == null ? Double.MAX_VALUE : latest.standing(goal);
  }

  boolean hasStanding() {
    return standing() < Double.MAX_VALUE;
  }

  /** Returns whether it has trained to its own end, and has a result. */
  boolean hasFinished() {
    return complete && hasStanding();
  }

  /** Returns the length that it has told, or else the one that it ended with, or else 0. */
  long length() {
    return positions.length() > 0 || !complete ? positions.length() : curve.furthest();
  }

  /**
   * Returns its step that matches one of a training with that length: at the same share if both
   * lengths are known, and otherwise the same step.
   */
  long matching(long step, long length) {
    return length == 0 || length() == 0
        ? step
        : Math.max(1, Math.round((double) step * (double) length() / (double) length));
  }

  /** Returns how it stood at a step, or null if it has not got there. A finished one stays put. */
  Curve.@Nullable Knot asOf(long step) {
    return complete ? curve.atOrLatest(step) : curve.at(step);
  }

  /**
   * Returns its losses at a step, of which the first is given. One that it has not reported is NaN.
   */
  double[] losses(double first, long step) {
    double[] losses = new double[1 + further.size()];
    losses[0] = first;
    for (int i = 0; i < further.size(); i++) {
      Curve.Knot knot = further.get(i).atOrLatest(step);
      losses[i + 1] = knot == null ? Double.NaN : knot.loss();
    }
    return losses;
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
   * Returns whether it can hold another back at a rung. One that has failed cannot. Nor can one
   * that breaks a constraint, unless the other breaks them all as much: either may yet meet them.
   */
  boolean isRivalOf(TrialCurves other, long rung) {
    return !failed
        && (isFeasible()
            || (goal.constraints().stream().anyMatch(each -> other.violation(each, rung) > 0)
                && goal.constraints().stream()
                    .allMatch(each -> violation(each, rung) <= other.violation(each, rung))));
  }

  private double violation(Goal.Constraint constraint, long rung) {
    Curve own = violations.get(constraint);
    Curve.Knot knot = own == null ? null : own.at(rung);
    return knot == null ? Double.NaN : Math.max(0, knot.loss());
  }
}
