package io.katib4j.tune.internal.search;

import java.util.Arrays;

/**
 * Where the user expects good values. It weighs what a trial is worth, and fades as results come in
 * (Hvarfner and others, 2022).
 */
final class GuessWeight {
  /** The share of the first trials that keep a guessed choice. */
  private static final double KEPT = 0.6;

  /** The share of a range over which the first trials lie around it. */
  private static final double SPREAD = 0.8;

  /** Its standard deviation, as a share of the range. */
  private static final double WIDTH = 0.25;

  /** After so many results it counts as it is, and then ever less. */
  private static final double RESULTS = 4;

  /** Beyond this, one value is as unexpected as another, so a bad guess closes nothing off. */
  private static final double MOST_SURPRISE = 1.5;

  private final Space space;

  /** NaN on the axes that have none. */
  private final double[] places;

  GuessWeight(Space space, double[] places) {
    this.space = space;
    this.places = places;
  }

  static GuessWeight none(Space space) {
    double[] places = new double[space.dimensions()];
    Arrays.fill(places, Double.NaN);
    return new GuessWeight(space, places);
  }

  /** Moves one of the first, spread points towards it. */
  double[] draw(double[] point, double[] spread) {
    for (int i = 0; i < point.length; i++) {
      if (Double.isNaN(places[i])) {
        continue;
      }
      if (space.axis(i).isCategorical()) {
        point[i] = spread[i] < KEPT ? places[i] : (spread[i] - KEPT) / (1 - KEPT);
      } else {
        double at = Math.abs(places[i] + SPREAD * (spread[i] - 0.5));
        point[i] = Math.min(at, 2 - at);
      }
    }
    return point;
  }

  /** Returns a weight from 0 to 1, after so many results. */
  double weight(double[] point, int results) {
    double surprise = 0;
    for (int i = 0; i < point.length; i++) {
      if (!Double.isNaN(places[i]) && space.isActive(point, i)) {
        double away = (point[i] - places[i]) / WIDTH;
        surprise +=
            space.axis(i).isCategorical()
                ? (away == 0 ? 0 : 1)
                : Math.min(MOST_SURPRISE, away * away / 2);
      }
    }
    return StrictMath.exp(-surprise * StrictMath.pow(RESULTS / results, 3));
  }
}
