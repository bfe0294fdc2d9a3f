package io.katib4j.tune.internal.engine;

import io.katib4j.internal.log.Point;
import java.util.ArrayList;
import java.util.List;

/**
 * Where a trial's points lie in its training, whatever the numbering of its steps. The nth point of
 * the objective that has a new highest step lies at n.
 */
final class StepPositions {
  private final long[] rungs;
  private final List<Long> stepsAtRungs = new ArrayList<>();
  private long reports;
  private long highest = -1;
  private long firstTold;
  private double firstShare;
  private double share = Double.NaN;
  private long length;

  StepPositions(long[] rungs) {
    this.rungs = rungs;
  }

  /** Takes the objective's next point, and returns where it lies. */
  long advance(Point point) {
    if (point.step > highest) {
      highest = point.step;
      reports++;
      if (reports == rungs[stepsAtRungs.size()]) {
        stepsAtRungs.add(highest);
      }
    }
    return reports;
  }

  /** Returns where a point of another metric lies. */
  long place(Point point) {
    return point.counted ? point.step : point.step > highest ? reports + 1 : reports;
  }

  /** Returns the user's step at the rung with this index, or -1 if it has not got there. */
  long stepAtRung(int index) {
    return index < stepsAtRungs.size() ? stepsAtRungs.get(index) : -1;
  }

  /**
   * Takes the share of training that is done. The length comes from how fast that grows, as code
   * may tell it before or after an epoch, and count from 0 or 1.
   */
  void tell(double next) {
    if (next > share && reports > firstTold) {
      length = Math.round((double) (reports - firstTold) / (next - firstShare));
    } else {
      firstTold = reports;
      firstShare = next;
    }
    share = next;
  }

  /** Returns whether it has told its progress once, which gives no length yet. */
  boolean isAboutToTell() {
    return length == 0 && !Double.isNaN(share) && reports - firstTold < 2;
  }

  /** Returns how many reports it is going to make, or 0 if it has not told. */
  long length() {
    return length == 0 ? 0 : Math.max(length, reports);
  }
}
