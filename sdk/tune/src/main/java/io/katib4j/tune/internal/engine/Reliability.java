package io.katib4j.tune.internal.engine;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.katib4j.tune.internal.search.Neighbours;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What failed repeats say of their points, and of the points near them. */
final class Reliability {
  /** One run in so many may fail, as by an outage. */
  private static final int RUNS_PER_FAILURE = 5;

  /** A repeat that has failed for so many points and worked for none is a bad fold, not theirs. */
  private static final int BAD_FOLD = 4;

  private static final double FAR = 1e9;

  private final Multiset<Integer> neverWorked = HashMultiset.create();
  private final Neighbours neighbours;
  private final List<PointTrials> failing;
  private final List<PointTrials> sound;

  /** How many runs it has taken for points to fail. */
  private final int telling;

  Reliability(List<PointTrials> points, Neighbours neighbours) {
    this.neighbours = neighbours;
    Set<Integer> worked = new HashSet<>();
    for (PointTrials point : points) {
      Arrays.stream(point.failed).forEach(neverWorked::add);
      worked.addAll(point.counted.keySet());
    }
    neverWorked.removeAll(worked);
    this.failing = points.stream().filter(this::isFailing).toList();
    this.telling = failing.stream().mapToInt(each -> each.failed[0] + 1).max().orElse(0);
    this.sound =
        points.stream()
            .filter(each -> each.counted.size() > 1 && each.ended() >= telling && !isFailing(each))
            .toList();
  }

  /** Returns how many failures are a point's own. */
  int faults(PointTrials point) {
    return (int) Arrays.stream(point.failed).filter(r -> neverWorked.count(r) < BAD_FOLD).count();
  }

  /** Returns whether too many of a point's runs have failed for it to win. */
  boolean isFailing(PointTrials point) {
    return failsOf(point, point.ended());
  }

  /** Returns whether that holds even if it runs so often, and never fails again. */
  boolean failsOf(PointTrials point, int runs) {
    return point.failed.length > point.counted.size() || faults(point) * RUNS_PER_FAILURE > runs;
  }

  /** Returns whether points are known to fail, and this one has not run as often as that took. */
  boolean isUntested(PointTrials point) {
    return !failing.isEmpty() && point.ended() < Math.max(2, telling);
  }

  /**
   * Returns how much nearer a point is to a failing one than to a sound one, until its own runs
   * tell. Above 1 it is suspect, as all are while none is sound. So repeating that avoids suspects
   * bisects the way between the two kinds.
   */
  double suspicion(PointTrials point) {
    return failing.isEmpty() || point.counted.size() >= Math.max(2, telling)
        ? 0
        : Math.min(FAR, nearest(point, sound)) / Math.min(FAR / 2, nearest(point, failing));
  }

  private double nearest(PointTrials point, List<PointTrials> others) {
    return others.stream()
        .filter(each -> !each.equals(point))
        .mapToDouble(each -> neighbours.distance(point.parameters(), each.parameters()))
        .min()
        .orElse(Double.POSITIVE_INFINITY);
  }
}
