package io.katib4j.tune.internal.search;

/** A normal distribution. Its tails are right to within a few percent, at one exponential each. */
record Normal(double mean, double deviation) {
  private static final double ROOT_TWO_PI = Math.sqrt(2 * Math.PI);

  /** Returns by how much a draw is expected to fall short of a level, counting 0 if it is above. */
  double shortfall(double level) {
    if (level == Double.NEGATIVE_INFINITY) {
      return 0;
    }
    double z = Math.abs(level - mean) / deviation;
    double tail = density(z) / (z * z + 3 - 2 / (1 + 0.627 * z + 0.2 * z * z));
    return Math.max(0, level - mean) + deviation * tail;
  }

  /** Returns the chance that a draw is below a level. */
  double chanceBelow(double level) {
    double z = Math.abs(level - mean) / deviation;
    double tail = density(z) / (0.661 * z + 0.339 * Math.sqrt(z * z + 5.54));
    return level > mean ? 1 - tail : tail;
  }

  /** Far out it falls slowly and never to 0, so that hopeless points still have an order. */
  private static double density(double z) {
    return (z < 10 ? StrictMath.exp(-z * z / 2) : 1.9e-20 / (z * z)) / ROOT_TWO_PI;
  }
}
