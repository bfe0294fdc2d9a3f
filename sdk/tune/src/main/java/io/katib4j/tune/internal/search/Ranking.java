package io.katib4j.tune.internal.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The results so far, best first. With several objectives, a result's loss is the number of others
 * that dominate it. Failures and broken constraints come last, and among equals the later comes
 * first.
 */
final class Ranking {
  private static final Comparator<Entry> ORDER =
      Comparator.<Entry>comparingDouble(entry -> entry.loss)
          .thenComparingInt(entry -> -entry.number);

  private final List<Entry> entries = new ArrayList<>();
  private boolean sorted = true;
  private int succeeded;

  void add(double[] point, Result result) {
    Entry added = new Entry(new Observation(point, result), entries.size());
    double[] losses = result.losses();
    if (!result.feasible()) {
      added.loss = Double.NaN;
    } else if (losses.length == 1) {
      added.loss = losses[0];
    } else {
      for (Entry other : entries) {
        if (!Double.isNaN(other.loss)) {
          added.loss += Result.dominates(other.observation.result.losses(), losses) ? 1 : 0;
          other.loss += Result.dominates(losses, other.observation.result.losses()) ? 1 : 0;
        }
      }
    }
    entries.add(added);
    sorted = false;
    succeeded += Double.isNaN(added.loss) ? 0 : 1;
  }

  void add(double[] point, double loss) {
    add(point, Result.of(loss));
  }

  int size() {
    return entries.size();
  }

  int succeeded() {
    return succeeded;
  }

  /** Returns whether some result is better than another, so that there is something to learn. */
  boolean hasOrder() {
    return succeeded > 0 && Double.compare(loss(0), loss(size() - 1)) != 0;
  }

  /**
   * Returns whether three or more, and at least half, of the feasible results are equal and best.
   */
  boolean isOnPlateau() {
    int last = Math.max(2, (succeeded - 1) / 2);
    return succeeded > last
        && IntStream.rangeClosed(1, last)
            .allMatch(
                rank ->
                    Arrays.equals(
                        entry(rank).observation.result.losses(),
                        entry(0).observation.result.losses()));
  }

  double[] point(int rank) {
    return entry(rank).observation.point;
  }

  double loss(int rank) {
    return entry(rank).loss;
  }

  /** Returns at most {@code most} ranks from {@code first} on, evenly spaced. */
  int[] spread(int first, int most) {
    int available = size() - first;
    int count = Math.min(available, most);
    return IntStream.range(0, count)
        .map(i -> first + (int) ((long) i * available / count))
        .toArray();
  }

  List<Observation> best(int most) {
    return IntStream.range(0, Math.min(size(), most))
        .mapToObj(rank -> entry(rank).observation)
        .toList();
  }

  /** Returns at most {@code most} results: half are the best, and half a spread of the rest. */
  List<Observation> sample(int most) {
    List<Observation> sample = new ArrayList<>(best(most / 2));
    for (int rank : spread(sample.size(), most - sample.size())) {
      sample.add(entry(rank).observation);
    }
    return sample;
  }

  private Entry entry(int rank) {
    if (!sorted) {
      entries.sort(ORDER);
      sorted = true;
    }
    return entries.get(rank);
  }

  private static final class Entry {
    final Observation observation;
    final int number;
    double loss;

    Entry(Observation observation, int number) {
      this.observation = observation;
      this.number = number;
    }
  }
}
