package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.spec.Goal;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The rule with no settings. A trial stops if it is behind the others, behind where the best
 * finished trial was, and gains too slowly to catch up with that one.
 */
final class Pace {
  /** At a share p of the length, the best {@code PATIENCE / p} of all trials go on in any case. */
  private static final double PATIENCE = 0.02;

  /** Later than this, a stop saves too little for the result that it loses. */
  private static final double LATE = 0.75;

  /** Before this, a second point is worth waiting for, to see a slope. */
  private static final double EARLY = 0.1;

  /** A curve is hoped to go on falling as this power of its steps, which few do. */
  private static final double POWER = 0.4;

  private final Goal goal;
  private final Collection<Runner> all;
  private final List<Runner> finished;

  Pace(Goal goal, Collection<Runner> all) {
    this.goal = goal;
    this.all = all;
    this.finished = all.stream().filter(Runner::hasFinished).toList();
  }

  /** Returns the longest of some finished trials' curves, by which progress is measured. */
  static Curve longest(List<Runner> finished) {
    return finished.stream()
        .map(each -> each.curve)
        .max(Comparator.comparingLong(Curve::furthest))
        .orElseThrow();
  }

  boolean stops(Runner own, Curve.Knot knot) {
    long step = knot.step();
    Runner leader =
        finished.stream()
            .filter(each -> each.isRivalOf(own, step))
            .min(Comparator.comparingDouble(Runner::standing))
            .orElse(null);
    if (own.curve.hasDiverged() || leader == null) {
      return own.curve.hasDiverged();
    }
    Curve ruler = longest(finished);
    double progress = ruler.progress(step);
    return progress <= LATE
        && (isRerun(own)
            || (knot.standing(goal) > requireNonNull(leader.asOf(step)).standing(goal)
                && hope(own, knot, ruler) >= leader.standing()
                && ahead(own, knot) >= Math.max(1, (long) (all.size() * PATIENCE / progress))));
  }

  /** Returns the loss that it would end with, going by its gain since half as many steps. */
  private double hope(Runner own, Curve.Knot knot, Curve ruler) {
    Curve.Knot before = requireNonNull(own.curve.at(knot.step() / 2));
    double now = StrictMath.pow(ruler.progress(knot.step()), POWER);
    double then = StrictMath.pow(ruler.progress(before.step()), POWER);
    if (now == then) {
      return ruler.progress(knot.step()) < EARLY ? Double.NEGATIVE_INFINITY : knot.standing(goal);
    }
    double gain = before.standing(goal) - knot.standing(goal);
    return knot.standing(goal) - gain * (1 - now) / (now - then);
  }

  private long ahead(Runner own, Curve.Knot knot) {
    long step = knot.step();
    Heat heat = new Heat(own.losses(knot.standing(goal), step));
    for (Runner other : all) {
      Curve.Knot theirs = other == own ? null : other.asOf(step);
      if (theirs != null && other.isRivalOf(own, step)) {
        heat.addRival(other.losses(theirs.standing(goal), step));
      }
    }
    return heat.ahead();
  }

  /**
   * Returns whether it retraces a finished trial, as when the code rounds a parameter. That is
   * believed once trials that began alike have ended alike, and never otherwise, and not where
   * another metric could tell them apart.
   */
  private boolean isRerun(Runner own) {
    Map<List<Curve.Knot>, Curve> firsts = new HashMap<>();
    boolean seen = false;
    for (Runner each : finished) {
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
