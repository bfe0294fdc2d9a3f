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
public final class Referee {
  private final Goal goal;
  private final @Nullable Stopping rule;
  private final long[] rungs;
  private final Set<String> watched =
      new HashSet<>(List.of(TrialMarks.STOPPED, TrialMarks.STEP, TrialMarks.PROGRESS));
  private final Map<String, Runner> runners = new LinkedHashMap<>();

  private final Set<String> exempt = new HashSet<>();

  public Referee(Study study) {
    this.goal = study.goal();
    this.rule = study.stopping();
    this.rungs = rule == null ? new long[0] : rule.rungs();
    watched.addAll(goal.judged());
    goal.constraints().forEach(each -> watched.add(TrialMarks.atObjective(each.metric())));
  }

  /** Drops a trial's curve, as its history starts anew. */
  public synchronized void forget(String trial) {
    runners.remove(trial);
  }

  /** Notes that a trial has failed, so that it holds no other back. */
  synchronized void disqualify(String trial) {
    runner(trial).failed = true;
  }

  /** Leaves a trial out, so that it is never stopped and stops no other. */
  synchronized void exempt(String trial) {
    exempt.add(trial);
    runners.remove(trial);
  }

  /** Takes a trial's next point, of any metric. */
  public void see(String trial, Point point) {
    if (watched.contains(point.name)) {
      synchronized (this) {
        if (!exempt.contains(trial)) {
          runner(trial).add(point);
        }
      }
    }
  }

  /**
   * Returns whether a trial stops at any rung after the step {@code judged}, up to {@code reached}.
   */
  public synchronized boolean stops(String trial, long judged, long reached) {
    Runner own = runners.get(trial);
    if (own == null || rule == null) {
      return false;
    }
    for (int i = 0; i < rungs.length && rungs[i] <= own.curve.furthest(); i++) {
      long step = rule.countsReports() ? own.ruler.stepAtRung(i) : rungs[i];
      Curve.Knot knot = step <= judged || step > reached ? null : own.curve.at(rungs[i]);
      if (knot != null
          && (rule.rule() == Stopping.Rule.AUTO
              ? new Pace(goal, runners.values()).stops(own, knot)
              : isBehind(rule, own, knot, rungs[i]))) {
        return true;
      }
    }
    return false;
  }

  /** Returns by trial where stopped and running ones would end. Only a rule vouches for curves. */
  synchronized Map<String, Forecast> forecasts() {
    return rule == null ? Map.of() : Forecasts.of(goal, runners);
  }

  private double shown(Curve.Knot knot) {
    return rule != null && rule.rule() == Stopping.Rule.MEDIAN ? knot.mean() : knot.standing(goal);
  }

  private boolean isBehind(Stopping rule, Runner own, Curve.Knot knot, long rung) {
    Heat heat = new Heat(own.losses(knot.standing(goal), rung));
    for (Runner other : runners.values()) {
      Curve.Knot theirs = other == own ? null : other.curve.at(rung);
      if (theirs != null && other.isRivalOf(own, rung)) {
        heat.addRival(other.losses(shown(theirs), rung));
      } else if (theirs != null) {
        heat.addHarmless();
      }
    }
    return rule.rule() == Stopping.Rule.MEDIAN
        ? heat.others() >= rule.number() && heat.isBehindMedian()
        : heat.ahead() >= Math.max(1, (heat.others() + 1) / rule.number());
  }

  private Runner runner(String trial) {
    return runners.computeIfAbsent(
        trial, key -> new Runner(goal, rungs, rule != null && rule.countsReports()));
  }
}
