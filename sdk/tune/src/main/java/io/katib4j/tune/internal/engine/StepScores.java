package io.katib4j.tune.internal.engine;

import io.katib4j.tune.internal.search.Result;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How a trial and the others stood at one step, each as one score, where less is better. With
 * several objectives that is how many trials dominate it, so the front is never behind.
 */
final class StepScores {
  /** Dominance is counted among at most so many, spread over all. */
  private static final int MAX_COMPARED = 200;

  private final double[] own;
  private final List<double[]> rivals = new ArrayList<>();
  private int harmless;

  StepScores(double[] own) {
    this.own = own;
  }

  void addRival(double[] losses) {
    if (Arrays.stream(losses).anyMatch(Double::isNaN)) {
      addHarmless();
    } else {
      rivals.add(losses);
    }
  }

  /** Adds one that counts as the worst. */
  void addHarmless() {
    harmless++;
  }

  int others() {
    return rivals.size() + harmless;
  }

  /** Returns how many are better. None is while it lacks an objective, by which it may yet win. */
  long ahead() {
    double score = score(own);
    return rivals.stream().filter(rival -> score(rival) < score).count();
  }

  boolean isBehindMedian() {
    double[] sorted = new double[others()];
    Arrays.setAll(sorted, i -> i < rivals.size() ? score(rivals.get(i)) : Double.MAX_VALUE);
    Arrays.sort(sorted);
    return score(own) > sorted[(sorted.length - 1) / 2] / 2 + sorted[sorted.length / 2] / 2;
  }

  private double score(double[] losses) {
    if (losses.length == 1) {
      return losses[0];
    }
    int count = Math.min(MAX_COMPARED, rivals.size());
    return Arrays.stream(losses).anyMatch(Double::isNaN)
        ? 0
        : (double)
            (IntStream.range(0, count)
                    .mapToObj(i -> rivals.get((int) ((long) i * rivals.size() / count)))
                    .filter(rival -> Result.dominates(rival, losses))
                    .count()
                + (Result.dominates(own, losses) ? 1 : 0));
  }
}
