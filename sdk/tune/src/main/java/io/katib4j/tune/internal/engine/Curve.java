package io.katib4j.tune.internal.engine;

import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One trial's objective over its steps, as losses. It has every early point, every one that reaches
 * a rung, the latest, and enough of the rest to show its shape, so it stays small however long it
 * runs.
 */
final class Curve {
  private static final int DENSE = 64;
  private static final double SPACING = 1.05;
  private static final Comparator<Knot> BY_STEP = Comparator.comparingLong(Knot::step);

  private final long[] rungs;
  private final List<Knot> knots = new ArrayList<>();
  private @Nullable Knot latest;
  private int rungsReached;
  private long finite;
  private long notFinite;
  private long furthest;
  private double best = Double.MAX_VALUE;
  private double mean;

  Curve(long[] rungs) {
    this.rungs = rungs;
  }

  /** Adds the next report. A loss that is not finite is the worst there is. */
  void add(long step, double reported) {
    double loss = Double.isFinite(reported) ? reported : Double.MAX_VALUE;
    best = Math.min(best, loss);
    furthest = Math.max(furthest, step);
    notFinite = Double.isFinite(reported) ? 0 : notFinite + 1;
    if (Double.isFinite(reported)) {
      mean += (loss - mean) / (double) ++finite;
    }
    latest = new Knot(step, loss, best, finite == 0 ? loss : mean);
    int before = rungsReached;
    while (rungsReached < rungs.length && rungs[rungsReached] <= step) {
      rungsReached++;
    }
    long last = knots.isEmpty() ? -1 : knots.get(knots.size() - 1).step;
    if (step > last
        && (rungsReached > before
            || knots.size() < DENSE
            || (double) step >= SPACING * (double) last)) {
      knots.add(latest);
    }
  }

  /** Returns how it stood when it first reached a step, or null if it has not. */
  @Nullable Knot at(long step) {
    int found = Collections.binarySearch(knots, new Knot(step, 0, 0, 0), BY_STEP);
    int at = found < 0 ? -found - 1 : found;
    return at < knots.size()
        ? knots.get(at)
        : latest != null && latest.step >= step ? latest : null;
  }

  @Nullable Knot atOrLatest(long step) {
    Knot knot = at(step);
    return knot != null ? knot : latest;
  }

  @Nullable Knot latest() {
    return latest;
  }

  long furthest() {
    return furthest;
  }

  /** Returns its first two points if they differ, and so are its own and no plateau's. */
  List<Knot> opening() {
    return knots.size() < 2 || knots.get(0).loss == knots.get(1).loss
        ? List.of()
        : List.of(knots.get(0), knots.get(1));
  }

  /** Returns the step by which it had made four fifths of its gain. */
  long descent() {
    double most = best + (knots.get(0).best - best) / 5;
    return knots.stream()
        .filter(knot -> knot.best <= most)
        .mapToLong(Knot::step)
        .findFirst()
        .orElse(furthest);
  }

  /**
   * Returns how far a point typically lies from the middle of its neighbours. It is a median, so a
   * steep start or a sudden descent adds nothing.
   */
  double jitter() {
    double[] bends =
        IntStream.range(2, knots.size())
            .mapToDouble(
                i -> knots.get(i - 1).loss - (knots.get(i - 2).loss / 2 + knots.get(i).loss / 2))
            .map(Math::abs)
            .sorted()
            .toArray();
    return bends.length == 0 ? 0 : bends[(bends.length - 1) / 2];
  }

  /** Returns whether its last two losses were not finite. One may be a mishap. */
  boolean hasDiverged() {
    return notFinite >= 2;
  }

  /** Returns how far a step is along this curve, as 1 at its end. Its first step had work too. */
  double progress(long step) {
    if (knots.size() < 2) {
      return 1;
    }
    long first = knots.get(0).step;
    double spacing = (double) (knots.get(1).step - first);
    return ((double) Math.max(0, step - first) + spacing) / ((double) (furthest - first) + spacing);
  }

  /** A point, with the least and the mean of the losses up to it. */
  record Knot(long step, double loss, double best, double mean) {
    /** Returns the loss that would count if the trial ended here. */
    double standing(Goal goal) {
      return goal.countsLatest() ? loss : best;
    }
  }
}
