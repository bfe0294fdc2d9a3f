package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.spec.Goal;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * The rule with no settings. A trial stops if it is behind the others, behind where the best
 * finished trial was, and gains too slowly to catch up with that one. Where finished trials have
 * shown early values to mislead, it must be behind by much more.
 */
final class AutoStopping {
  /** At a share p of the length, the best {@code PATIENCE / p} of all trials go on in any case. */
  private static final double PATIENCE = 0.02;

  /** Later than this, a stop saves too little for the result that it loses. */
  private static final double LATE = 0.75;

  /** Before this, a second point is worth waiting for, to see a slope. */
  private static final double EARLY = 0.1;

  /** A curve is hoped to go on falling as this power of its steps, which few do. */
  private static final double POWER = 0.4;

  /** So many trials finish however they look, to show what early values are worth. */
  private static final int PROOFS = 4;

  /** So many of the best finished trials are learned from. */
  private static final int WITNESSES = 10;

  /** Where curves speed up, a lead must be so many times what their later gains differ by. */
  private static final double DOUBT = 10;

  /** A gain below this part of the best trial's whole gain is taken for noise. */
  private static final double SLIGHT = 0.07;

  /** So is one below so many times the curve's own jitter, which one lucky step can give. */
  private static final double LUCK = 4;

  /** A trial that has not told its length may be so many times as long as the longest so far. */
  private static final double STRETCH = 1.5;

  private final Goal goal;
  private final Collection<TrialCurves> all;
  private final List<TrialCurves> finished;

  AutoStopping(Goal goal, Collection<TrialCurves> all) {
    this.goal = goal;
    this.all = all;
    this.finished = all.stream().filter(TrialCurves::hasFinished).toList();
  }

  /** Returns the longest of some finished trials' curves, by which progress is measured. */
  static Curve longest(List<TrialCurves> finished) {
    return finished.stream()
        .map(each -> each.curve)
        .max(Comparator.comparingLong(Curve::furthest))
        .orElseThrow();
  }

  boolean stops(TrialCurves own, Curve.Knot knot) {
    long step = knot.step();
    List<TrialCurves> best =
        finished.stream()
            .filter(each -> each.isRivalOf(own, step))
            .sorted(Comparator.comparingDouble(TrialCurves::standing))
            .limit(WITNESSES)
            .toList();
    if (own.curve.hasDiverged() || best.isEmpty() || own.positions.isAboutToTell()) {
      return own.curve.hasDiverged();
    }
    long longest = longest(finished).furthest();
    long length = own.positions.length();
    if (length == 0 && stretchWithLength(best)) {
      length = Math.round(STRETCH * (double) longest);
    }
    long horizon = length > 0 ? length : longest;
    double progress = (double) step / (double) horizon;
    TrialCurves leader = best.get(0);
    return progress <= LATE
        && (isRerun(own)
            || (finished.size() >= PROOFS
                && hope(own, knot, horizon) >= leader.standing()
                && knot.standing(goal)
                    > standing(leader, leader.matching(step, length)) + doubt(best, step, length)
                && ahead(own, knot, length)
                    >= Math.max(1, (long) (all.size() * PATIENCE / progress))));
  }

  /**
   * Returns whether lengths differ and the curves stretch with them, as under a schedule. Then one
   * that is behind at a step may only be longer.
   */
  private static boolean stretchWithLength(List<TrialCurves> finished) {
    return logVariance(
            finished, each -> (double) each.curve.descent() / (double) each.curve.furthest())
        < logVariance(finished, each -> (double) each.curve.descent()) / 4 - 1e-9;
  }

  private static double logVariance(
      List<TrialCurves> allCurves, ToDoubleFunction<TrialCurves> measure) {
    double[] logs = allCurves.stream().mapToDouble(measure).map(StrictMath::log).toArray();
    double mean = Arrays.stream(logs).average().orElseThrow();
    return Arrays.stream(logs).map(log -> (log - mean) * (log - mean)).average().orElseThrow();
  }

  /** Returns the loss that it would end with, going by its gain since half as many steps. */
  private double hope(TrialCurves own, Curve.Knot knot, long horizon) {
    Curve.Knot before = requireNonNull(own.curve.at(knot.step() / 2));
    double progress = (double) knot.step() / (double) horizon;
    double now = StrictMath.pow(progress, POWER);
    double then = StrictMath.pow((double) before.step() / (double) horizon, POWER);
    if (now == then) {
      return progress < EARLY ? Double.NEGATIVE_INFINITY : knot.standing(goal);
    }
    double gain = before.standing(goal) - knot.standing(goal);
    return knot.standing(goal) - gain * (1 - now) / (now - then);
  }

  /**
   * Returns the lead that means nothing at a step. Where a finished curve sped up later, as after a
   * warm-up or in a second descent, slopes foretell nothing. Values still do, as far as the
   * finished trials went on to gain alike.
   */
  private double doubt(List<TrialCurves> best, long step, long length) {
    double slight = SLIGHT * Math.abs(standing(best.get(0), 1) - best.get(0).standing());
    if (best.stream().noneMatch(each -> speedsUp(each, each.matching(step, length), slight))) {
      return 0;
    }
    DoubleSummaryStatistics gains =
        best.stream()
            .mapToDouble(each -> standing(each, each.matching(step, length)) - each.standing())
            .summaryStatistics();
    return DOUBT * (gains.getMax() - gains.getMin());
  }

  /** Returns whether it gained faster in some stretch after a step than in an earlier one. */
  private boolean speedsUp(TrialCurves finisher, long step, double slight) {
    double noise = Math.max(slight, LUCK * finisher.curve.jitter());
    double slowest = Double.MAX_VALUE;
    long from = Math.max(1, step / 2);
    for (long to = Math.max(2, step); from < finisher.curve.furthest(); to += (to + 1) / 2) {
      double gain = standing(finisher, from) - standing(finisher, to);
      double rate = gain / (double) (Math.min(to, finisher.curve.furthest()) - from);
      if (rate > slowest && gain > noise) {
        return true;
      }
      slowest = Math.min(slowest, rate);
      from = to;
    }
    return false;
  }

  private double standing(TrialCurves finisher, long step) {
    return requireNonNull(finisher.asOf(step)).standing(goal);
  }

  private long ahead(TrialCurves own, Curve.Knot knot, long length) {
    long step = knot.step();
    StepScores stepScores = new StepScores(own.losses(knot.standing(goal), step));
    for (TrialCurves other : all) {
      long matching = other.matching(step, length);
      Curve.Knot theirs = other == own ? null : other.asOf(matching);
      if (theirs != null && other.isRivalOf(own, step)) {
        stepScores.addRival(other.losses(theirs.standing(goal), matching));
      }
    }
    return stepScores.ahead();
  }

  /**
   * Returns whether it retraces a finished trial, as when the code rounds a parameter. That is
   * believed once trials that began alike have ended alike, and never otherwise, and not where
   * another metric could tell them apart.
   */
  private boolean isRerun(TrialCurves own) {
    Map<List<Curve.Knot>, Curve> firsts = new HashMap<>();
    boolean seen = false;
    for (TrialCurves each : finished) {
      List<Curve.Knot> opening = each.curve.opening();
      Curve first = opening.isEmpty() ? null : firsts.putIfAbsent(opening, each.curve);
      if (first != null && !requireNonNull(first.latest()).equals(each.curve.latest())) {
        return false;
      }
      seen |= first != null;
    }
    return seen && goal.judged().size() == 1 && firsts.containsKey(own.curve.opening());
  }
}
