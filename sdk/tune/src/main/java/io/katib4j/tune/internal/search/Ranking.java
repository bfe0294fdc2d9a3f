package io.katib4j.tune.internal.search;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The results so far, best first. Failures come last, and among equals the later comes first. */
final class Ranking {
  private final List<Result> results = new ArrayList<>();
  private int succeeded;

  void add(double[] point, double loss) {
    int low = 0;
    int high = results.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (Double.compare(results.get(middle).loss, loss) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    results.add(low, new Result(point, loss));
    succeeded += Double.isNaN(loss) ? 0 : 1;
  }

  int size() {
    return results.size();
  }

  int succeeded() {
    return succeeded;
  }

  /** Returns whether some result is better than another, so that there is something to learn. */
  boolean hasOrder() {
    return succeeded > 0 && Double.compare(loss(0), loss(size() - 1)) != 0;
  }

  double[] point(int rank) {
    return results.get(rank).point;
  }

  double loss(int rank) {
    return results.get(rank).loss;
  }

  /** Returns at most {@code most} ranks from {@code first} on, evenly spaced. */
  int[] spread(int first, int most) {
    int available = size() - first;
    int count = Math.min(available, most);
    return IntStream.range(0, count)
        .map(i -> first + (int) ((long) i * available / count))
        .toArray();
  }

  private static final class Result {
    final double[] point;
    final double loss;

    Result(double[] point, double loss) {
      this.point = point;
      this.loss = loss;
    }
  }
}
