package io.katib4j.tune.internal.search;

import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;

/** Looks for the untried point of the highest score, by moves that need no gradient. */
final class LocalSearch {
  private static final int DRAWS = 100;
  private static final int CLIMBS = 3;

  private final Space space;
  private final ToDoubleFunction<double[]> score;
  private final RandomGenerator random;
  private final Candidates found = new Candidates();

  LocalSearch(Space space, ToDoubleFunction<double[]> score, RandomGenerator random) {
    this.space = space;
    this.score = score;
    this.random = random;
  }

  /** Searches around some good points, of which there is one at least, and all over the space. */
  double[] best(List<double[]> good, Predicate<double[]> isNew) {
    for (int i = 0; i < DRAWS; i++) {
      visit(
          i % 2 == 0
              ? move(good.get(random.nextInt(good.size())))
              : space.snap(space.randomPoint(random)));
    }
    for (double[] start : found.ranked().subList(0, CLIMBS)) {
      double[] at = start;
      double height = height(at);
      for (int i = 0; i < Math.min(200, 6 * (space.dimensions() + 2)); i++) {
        double[] next = move(at);
        double reached = Arrays.equals(at, next) ? height : visit(next);
        if (reached > height) {
          at = next;
          height = reached;
        }
      }
    }
    return found.bestNew(isNew);
  }

  private double visit(double[] point) {
    double height = height(point);
    found.add(point, height);
    return height;
  }

  /** What rules forbid stays unknown, and so would always look worth a climb. */
  private double height(double[] point) {
    return space.isLawful(point) ? score.applyAsDouble(point) : Double.NEGATIVE_INFINITY;
  }

  /** Changes a few axes by a step of any size. A step past a bound ends on it. */
  private double[] move(double[] from) {
    double[] to = from.clone();
    double width = 0.4 / (1 << random.nextInt(5));
    do {
      int i = random.nextInt(to.length);
      Axis axis = space.axis(i);
      to[i] =
          axis.isCategorical()
              ? random.nextDouble()
              : to[i] + Math.max(width, 1 / (double) axis.size()) * random.nextGaussian();
    } while (random.nextBoolean());
    for (int i = 0; i < to.length; i++) {
      if (!space.isActive(from, i)) {
        to[i] = random.nextDouble();
      }
    }
    return space.snap(to);
  }
}
