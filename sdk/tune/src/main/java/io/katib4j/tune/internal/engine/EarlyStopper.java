package io.katib4j.tune.internal.engine;

import io.katib4j.internal.log.Point;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.internal.search.Forecast;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The engine's half that has every trial's curve, running ones too, and decides who goes on. It has
 * its own lock, so that no trial waits for a proposal.
 */
public final class EarlyStopper {
  private final Goal goal;
  private final @Nullable Stopping rule;
  private final long[] rungs;
  private final Set<String> watched =
      new HashSet<>(List.of(TrialMarks.STOPPED, TrialMarks.STEP, TrialMarks.PROGRESS));
  private final Map<String, TrialCurves> allCurves = new LinkedHashMap<>();

  private final Set<String> exempt = new HashSet<>();

  public EarlyStopper(Study study) {
    this.goal = study.goal();
    this.rule = study.stopping();
    this.rungs = rule == null ? new long[0] : rule.rungs();
    watched.addAll(goal.judged());
    goal.constraints().forEach(each -> watched.add(TrialMarks.atObjective(each.metric())));
  }

  /** Drops a trial's curve, as its history starts anew. */
  public synchronized void forget(String trial) {
    allCurves.remove(trial);
  }

  /** Notes that a trial has failed, so that it holds no other back. */
  synchronized void disqualify(String trial) {
    trialCurves(trial).failed = true;
  }

  /** Leaves a trial out, so that it is never stopped and stops no other. */
  synchronized void exempt(String trial) {
    exempt.add(trial);
    allCurves.remove(trial);
  }

  /** Takes a trial's next point, of any metric. */
  public void see(String trial, Point point) {
    if (watched.contains(point.name)) {
      synchronized (this) {
        if (!exempt.contains(trial)) {
          trialCurves(trial).add(point);
        }
      }
    }
  }

  /**
   * Returns whether a trial stops at any rung after the step {@code judged}, up to {@code reached}.
   */
  public synchronized boolean stops(String trial, long judged, long reached) {
    TrialCurves own = allCurves.get(trial);
    if (own == null || rule == null) {
      return false;
    }
    for (int i = 0; i < rungs.length && rungs[i] <= own.curve.furthest(); i++) {
      long step = rule.countsReports() ? own.positions.stepAtRung(i) : rungs[i];
      Curve.Knot knot = step <= judged || step > reached ? null : own.curve.at(rungs[i]);
      if (knot != null
          && (rule.rule() == Stopping.Rule.AUTO
              ? new AutoStopping(goal, allCurves.values()).stops(own, knot)
              : isBehind(rule, own, knot, rungs[i]))) {
        return true;
      }
    }
    return false;
  }

  /** Returns by trial where stopped and running ones would end. Only a rule vouches for curves. */
  synchronized Map<String, Forecast> forecasts() {
    return rule == null ? Map.of() : Forecasts.of(goal, allCurves);
  }

  private double shown(Curve.Knot knot) {
    return rule != null && rule.rule() == Stopping.Rule.MEDIAN ? knot.mean() : knot.standing(goal);
  }

  private boolean isBehind(Stopping rule, TrialCurves own, Curve.Knot knot, long rung) {
    StepScores stepScores = new StepScores(own.losses(knot.standing(goal), rung));
    for (TrialCurves other : allCurves.values()) {
      Curve.Knot theirs = other == own ? null : other.curve.at(rung);
      if (theirs != null && other.isRivalOf(own, rung)) {
        stepScores.addRival(other.losses(shown(theirs), rung));
      } else if (theirs != null) {
        stepScores.addHarmless();
      }
    }
    return rule.rule() == Stopping.Rule.MEDIAN
        ? stepScores.others() >= rule.number() && stepScores.isBehindMedian()
        : stepScores.ahead() >= Math.max(1, (stepScores.others() + 1) / rule.number());
  }

  private TrialCurves trialCurves(String trial) {
    return allCurves.computeIfAbsent(
        trial, key -> new TrialCurves(goal, rungs, rule != null && rule.countsReports()));
  }
}
