package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.log.Point;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The engine's half that has every trial's curve, running ones too, and decides who goes on. It has
 * its own lock, so that no trial waits for a proposal.
 */
public final class Referee {
  private final Goal goal;
  private final @Nullable Stopping rule;
  private final long[] rungs;
  private final Map<String, Curve> curves = new HashMap<>();

  public Referee(Study study) {
    this.goal = study.goal();
    this.rule = study.stopping();
    this.rungs = rule == null ? new long[0] : rule.rungs();
  }

  /** Drops a trial's curve, as its history starts anew. */
  public synchronized void forget(String trial) {
    curves.remove(trial);
  }

  /** Takes a trial's next point, of any metric. */
  public void see(String trial, Point point) {
    if (point.name.equals(goal.metric())) {
      synchronized (this) {
        curves
            .computeIfAbsent(trial, key -> new Curve(rungs))
            .add(point.step, goal.loss(point.value()));
      }
    }
  }

  /**
   * Returns whether a trial stops at any rung after the step {@code judged}, up to {@code reached}.
   */
  public synchronized boolean stops(String trial, long judged, long reached) {
    Curve own = curves.get(trial);
    for (long rung : rungs) {
      Curve.Knot knot = own == null || rung <= judged || rung > reached ? null : own.at(rung);
      if (knot != null) {
        Map<String, Double> others = shown(rung);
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
    Map<String, Double> losses = new HashMap<>();
    curves.forEach(
        (trial, curve) -> {
          Curve.Knot knot = curve.at(rung);
          if (knot != null) {
            losses.put(trial, isMedian() ? knot.mean() : standing(knot));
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
}
