package io.katib4j.tune;

import io.katib4j.tune.internal.spec.Stopping;

/**
 * A rule that ends unpromising trials, through {@code trial.shouldStop()}. Trials are compared only
 * at certain steps of the objective metric, called rungs. One whose steps skip a rung is compared
 * at its next step. With several objectives, a trial stops only if others dominate it.
 */
public final class EarlyStopping {
  final Stopping spec;

  private EarlyStopping(Stopping spec) {
    this.spec = spec;
  }

  /**
   * Stops trials that are behind, and whose curves are too flat to catch up. It counts reports, so
   * the numbering of steps does not matter. Trials that call {@code reportProgress} are compared at
   * equal shares of their lengths. The first few trials run to their ends unless they diverge, and
   * it stops others only as far as the early values of finished trials foretold their results. It
   * compares at reports 1 to 8 and then each 25% later, and spares the leaders and trials in their
   * last quarter.
   */
  public static EarlyStopping auto() {
    return new EarlyStopping(Stopping.AUTO);
  }

  /** The median rule from step 4, once 3 other trials have got as far. */
  public static EarlyStopping median() {
    return median(4, 3);
  }

  /**
   * Stops a trial that is worse than the median of the other trials' running averages. Each rung is
   * half as far again as the one before.
   *
   * @param firstStep the first rung
   * @param minTrials how many other trials must have reached a rung for it to stop any
   */
  public static EarlyStopping median(int firstStep, int minTrials) {
    return new EarlyStopping(new Stopping(Stopping.Rule.MEDIAN, firstStep, minTrials));
  }

  /** Successive halving with rungs at steps 1, 3, 9 and so on, each passed by the best third. */
  public static EarlyStopping successiveHalving() {
    return successiveHalving(1, 3);
  }

  /**
   * Asynchronous successive halving: at each rung, only the best trials so far go on.
   *
   * @param firstStep the first rung
   * @param reductionFactor one trial in this many passes a rung, and the next is this many times as
   *     far
   */
  public static EarlyStopping successiveHalving(int firstStep, int reductionFactor) {
    return new EarlyStopping(new Stopping(Stopping.Rule.HALVING, firstStep, reductionFactor));
  }
}
