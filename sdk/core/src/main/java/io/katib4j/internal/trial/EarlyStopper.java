package io.katib4j.internal.trial;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Follows one trial's objective, and applies a {@link StopRule} at the rungs it has passed. */
final class EarlyStopper {
  private final StopRule rule;
  private final RungBoard board;
  private final Queue<Rung> passed = new ConcurrentLinkedQueue<>();
  private long steps;
  private long nextRung;
  private long finite;
  private double best = Double.MAX_VALUE;
  private double mean;

  /** The rungs below this step were judged in an earlier attempt. */
  private volatile long judgedBelow;

  EarlyStopper(StopRule rule, RungBoard board) {
    this.rule = rule;
    this.board = board;
    this.nextRung = rule.nextRung(0);
  }

  /** Takes the objective's next value. Runs inside a reporting call, so it only takes notes. */
  synchronized void accept(double value) {
    long step = steps + 1;
    steps = step;
    double loss = rule.loss(value);
    best = Math.min(best, loss);
    if (Double.isFinite(value)) {
      mean += (loss - mean) / (double) ++finite;
    }
    if (step == nextRung) {
      double standing = rule.standing(best, loss);
      passed.add(new Rung(step, standing, rule.shared(standing, finite == 0 ? loss : mean)));
      nextRung = rule.nextRung(step);
    }
  }

  /** Takes the steps so far for an earlier attempt's, which was let past all but the last. */
  synchronized void tookOver() {
    judgedBelow = steps;
  }

  boolean shouldStop() {
    for (Rung rung = passed.poll(); rung != null; rung = passed.poll()) {
      if (rule.stops(rung.standing, board.exchange(rung.step, rung.shared))
          && rung.step >= judgedBelow) {
        return true;
      }
    }
    return false;
  }

  /** Posts the rungs that the objective passed after it last asked, for later trials to see. */
  void shareRemaining() {
    for (Rung rung = passed.poll(); rung != null; rung = passed.poll()) {
      board.exchange(rung.step, rung.shared);
    }
  }

  private static final class Rung {
    final long step;
    final double standing;
    final double shared;

    Rung(long step, double standing, double shared) {
      this.step = step;
      this.standing = standing;
      this.shared = shared;
    }
  }
}
