package io.katib4j.internal.trial;

import java.io.Serializable;
import java.util.List;

/** When trials compare themselves with each other, and who goes on. */
public final class StopRule implements Serializable {
  private static final long serialVersionUID = 1L;

  private final boolean median;
  private final int firstStep;
  private final int number;
  private final boolean maximize;
  private final boolean latest;

  /**
   * Makes a rule.
   *
   * @param median the median rule if true, and successive halving otherwise
   * @param number the fewest other trials for a median, or the reduction factor of halving
   * @param latest whether a trial stands by its latest value and not its best
   */
  public StopRule(boolean median, int firstStep, int number, boolean maximize, boolean latest) {
    this.median = median;
    this.firstStep = firstStep;
    this.number = number;
    this.maximize = maximize;
    this.latest = latest;
  }

  /** Returns the rung after {@code step}. They grow apart, so a long run has few. */
  long nextRung(long step) {
    return step == 0 ? firstStep : median ? step + (step + 1) / 2 : step * number;
  }

  /** Returns the value as a loss: lower is better, and what is not finite is worst. */
  double loss(double value) {
    return !Double.isFinite(value) ? Double.MAX_VALUE : maximize ? -value : value;
  }

  /** Returns the loss that a trial is judged by. */
  double standing(double best, double last) {
    return latest ? last : best;
  }

  /** Returns the loss that a trial shows the others. */
  double shared(double standing, double mean) {
    return median ? mean : standing;
  }

  /** Judges a trial against what the other trials shared at the same rung. */
  boolean stops(double standing, List<Double> others) {
    if (!median) {
      long better = others.stream().filter(other -> other < standing).count();
      return better >= Math.max(1, (others.size() + 1) / number);
    }
    if (others.size() < number) {
      return false;
    }
    double[] sorted = others.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    return standing > sorted[(sorted.length - 1) / 2] / 2 + sorted[sorted.length / 2] / 2;
  }
}
