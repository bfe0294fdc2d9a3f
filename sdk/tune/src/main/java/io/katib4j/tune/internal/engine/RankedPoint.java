package io.katib4j.tune.internal.engine;

import io.katib4j.tune.internal.spec.Goal;
import java.util.List;
import java.util.Map;

/** One point's place in a {@link Leaderboard}. */
public final class RankedPoint {
  /** Why a point may not be what its estimate promises, from the least to the gravest. */
  public enum Doubt {
    NONE,
    /** Its estimates meet the constraints, but not by more than the noise. */
    UNPROVEN,
    /** Other points have failed on repeats that it has not run. */
    UNTESTED,
    /** The same, and the nearest of them is one that failed. */
    SUSPECT,
    /** Too many of its runs failed. */
    FAILING
  }

  final PointTrials point;

  private final TrialRecord summary;
  private final TrialRecord typical;
  private final boolean feasible;
  private final Doubt doubt;

  RankedPoint(
      PointTrials point, TrialRecord summary, TrialRecord typical, boolean feasible, Doubt doubt) {
    this.point = point;
    this.summary = summary;
    this.typical = typical;
    this.feasible = feasible;
    this.doubt = doubt;
  }

  /** Returns all that ran it or are running it, by repeat. */
  public List<TrialRecord> trials() {
    return point.trials;
  }

  /** Returns a trial with the point's estimates, under the number and name of the typical one. */
  public TrialRecord summary() {
    return summary;
  }

  /** Returns the trial that stands for it. */
  public TrialRecord typical() {
    return typical;
  }

  /** Returns how many results the estimate rests on. */
  public int runs() {
    return point.counted.size();
  }

  public int failures() {
    return point.failed.length;
  }

  /** Returns how many of its results are beyond a bound. */
  public long breaches(Goal goal, Goal.Constraint constraint) {
    return point.counted.values().stream()
        .filter(trial -> !(constraint.violation(trial.judged(goal, constraint.metric())) <= 0))
        .count();
  }

  /** Returns whether its estimates meet the constraints, and one run at least. */
  public boolean isFeasible() {
    return feasible;
  }

  public Doubt doubt() {
    return doubt;
  }

  public Map<String, String> parameters() {
    return typical.parameters();
  }
}
