package io.katib4j.tune;

import io.katib4j.tune.internal.display.Verdict;
import io.katib4j.tune.internal.engine.Interval;

/**
 * By how much the winner is better than the baseline, in the first objective's unit. More is
 * better, whether that is minimized or maximized. See {@link ExperimentResult#gainOverBaseline}.
 */
public final class Gain {
  private final Interval interval;

  Gain(Interval interval) {
    this.interval = interval;
  }

  /**
   * Returns the estimated gain. It is 0 if the baseline has won, and can be negative if the
   * baseline lost by breaking a constraint or by failing.
   */
  public double mean() {
    return interval.mean();
  }

  /** Returns the low end of a 95% interval for the gain, or NaN if no point has been repeated. */
  public double low() {
    return interval.low();
  }

  /** Returns the high end of that interval, or NaN. */
  public double high() {
    return interval.high();
  }

  /** Returns whether the whole interval is above 0. Without repeats it never is. */
  public boolean isShown() {
    return interval.low() > 0;
  }

  @Override
  public String toString() {
    return Verdict.text(interval, "");
  }
}
