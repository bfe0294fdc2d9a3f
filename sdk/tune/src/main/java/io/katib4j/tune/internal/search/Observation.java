package io.katib4j.tune.internal.search;

import java.util.Arrays;

/** A point and what came of it. */
final class Observation {
  final double[] point;
  final Result result;

  /** The share of a full training behind a forecast, and 0 if the result is as it was told. */
  final double progress;

  Observation(double[] point, Result result) {
    this(point, result, 0);
  }

  private Observation(double[] point, Result result, double progress) {
    this.progress = progress;
    this.point = point;
    this.result = result;
  }

  boolean isRepeatedBy(double[] other, Result again) {
    return Arrays.equals(point, other) && result.isAlike(again);
  }

  /** Returns it with a forecast in the place of its first loss. */
  Observation foreseen(Forecast forecast) {
    double[] losses = result.losses().clone();
    losses[0] = forecast.loss();
    return new Observation(
        point, new Result(losses, result.violations(), true, false), forecast.progress());
  }
}
