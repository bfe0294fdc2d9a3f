package io.katib4j.tune.internal.search;

/** A point and what came of it. */
final class Observation {
  final double[] point;
  final Result result;

  Observation(double[] point, Result result) {
    this.point = point;
    this.result = result;
  }
}
