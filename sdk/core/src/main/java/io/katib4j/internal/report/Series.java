package io.katib4j.internal.report;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.log.Points;
import io.katib4j.proto.Observation;
import org.jspecify.annotations.Nullable;

/** One metric's points on their way out, and the extremes of those that thinning left out. */
final class Series {
  final String name;

  /** Its place among the reporter's metrics. */
  final int number;

  /** Also the lock. */
  final HistoryBudget budget;

  private final Backlog backlog;
  private final PointQueue queue;
  private final Extreme min = new Extreme();
  private final Extreme max = new Extreme();
  private final Extreme last = new Extreme();

  private long finite;
  private long notFinite;
  private long kept;
  private long drawn;
  private long skippedInARow;

  /** The last report, finite or not, and whether {@link #takeLatest} has yet to give it. */
  private long latestStamp;

  private long latestBits;
  private boolean untaken;

  /** Points that were kept and then thinned in the queue. */
  private long dropped;

  /** The value of {@link #drawn} at which the queue that they were in has left. */
  private long droppedBefore;

  /** The earliest time that the next kept point may have. */
  private long nextMicros;

  /** The earliest time that the next thinned point may have. */
  private long nextThinnedMicros;

  Series(String name, int number, HistoryBudget budget, Backlog backlog) {
    this.number = number;
    this.name = name;
    this.budget = budget;
    this.backlog = backlog;
    this.queue = new PointQueue(backlog);
  }

  void add(long nowMicros, int kind, long bits) {
    double value = Points.toDouble(kind, bits);
    synchronized (budget) {
      latestStamp = Points.stamp(Math.max(nowMicros, nextThinnedMicros), kind);
      latestBits = bits;
      untaken = true;
      if (!Double.isFinite(value)) {
        rejectNotFinite(value);
        return;
      }
      finite++;
      boolean keep = ++skippedInARow >= backlog.stride() && budget.admit();
      long micros = Math.max(nowMicros, keep ? nextMicros : nextThinnedMicros);
      long stamp = Points.stamp(micros, kind);
      if (keep) {
        enqueue(stamp, bits);
        skippedInARow = 0;
        nextMicros = micros + 1;
        nextThinnedMicros = micros + 1;
      } else {
        // Thinned points may share a time. Leave room to set three of them apart on release.
        nextMicros = micros + 3;
        nextThinnedMicros = micros;
      }
      long order = keep ? 0 : finite;
      last.set(value, stamp, bits, order);
      if (finite == 1 || value < min.value) {
        min.set(value, stamp, bits, order);
      }
      if (finite == 1 || value > max.value) {
        max.set(value, stamp, bits, order);
      }
    }
  }

  /**
   * Queues those of the minimum, maximum and last value that were thinned.
   *
   * @param closing whether to draw on the reserve that flushes leave alone
   */
  void releaseExtremes(boolean closing) {
    synchronized (budget) {
      if ((min.order == 0 && max.order == 0 && last.order == 0) || !budget.hasReserve(closing)) {
        return;
      }
      boolean minFirst = min.order <= max.order;
      long previousOrder = 0;
      long previousMicros = Long.MIN_VALUE;
      for (Extreme extreme : new Extreme[] {minFirst ? min : max, minFirst ? max : min, last}) {
        if (extreme.order > previousOrder) {
          previousOrder = extreme.order;
          previousMicros = Math.max(Points.micros(extreme.stamp), previousMicros + 1);
          budget.spendReserve();
          enqueue(Points.stamp(previousMicros, Points.kind(extreme.stamp)), extreme.bits);
        }
        extreme.order = 0;
      }
      nextThinnedMicros = Math.max(nextThinnedMicros, previousMicros + 1);
    }
  }

  /** Moves up to {@code most} queued points into pairs from {@code at} on, and says how many. */
  int drawInto(long[] pairs, int at, long most) {
    synchronized (budget) {
      int count = (int) Math.min(Math.max(0, Math.min(most, queued())), pairs.length / 2 - at);
      for (int i = 2 * at; i < 2 * (at + count); i++) {
        pairs[i] = queue.take();
      }
      drawn += count;
      budget.drawn += count;
      return count;
    }
  }

  /** Puts the queue through a budget that has shrunk, but for its minimum, maximum and last. */
  void thinQueued() {
    synchronized (budget) {
      int count = (int) queued();
      long[] stamps = new long[count];
      long[] bits = new long[count];
      double[] values = new double[count];
      int least = 0;
      int greatest = 0;
      for (int i = 0; i < count; i++) {
        stamps[i] = queue.take();
        bits[i] = queue.take();
        values[i] = Points.toDouble(Points.kind(stamps[i]), bits[i]);
        least = values[i] < values[least] ? i : least;
        greatest = values[i] > values[greatest] ? i : greatest;
      }
      for (int i = 0; i < count; i++) {
        if (budget.admit() || i == least || i == greatest || i == count - 1) {
          queue.add(stamps[i], bits[i]);
        } else {
          dropped++;
        }
      }
      droppedBefore = kept - dropped;
    }
  }

  long queued() {
    synchronized (budget) {
      return kept - dropped - drawn;
    }
  }

  long uncheckedRoom() {
    synchronized (budget) {
      return budget.uncheckedRoom();
    }
  }

  /** Returns the last value, finite or not, or null if none has come since the last call. */
  @Nullable Observation takeLatest() {
    long stamp;
    long bits;
    synchronized (budget) {
      if (!untaken) {
        return null;
      }
      untaken = false;
      stamp = latestStamp;
      bits = latestBits;
    }
    return new Observation(
        new Timestamps().format(Points.micros(stamp)), name, Points.text(Points.kind(stamp), bits));
  }

  long kept() {
    synchronized (budget) {
      return kept;
    }
  }

  /** Returns n where the first n of the {@link #kept} points have left the queue. */
  long drawn() {
    synchronized (budget) {
      return drawn < droppedBefore ? drawn : drawn + dropped;
    }
  }

  void addTo(Counters counters) {
    synchronized (budget) {
      counters.kept += kept - dropped;
      counters.thinned += finite - kept + dropped;
      counters.notFinite += notFinite;
    }
  }

  private void enqueue(long stamp, long bits) {
    queue.add(stamp, bits);
    kept++;
  }

  /** Counts a value that is not finite. Only one thread at a time calls it. */
  void rejectNotFinite(double value) {
    if (notFinite++ == 0) {
      Log.warn(
          "The metric "
              + Names.quote(name)
              + " is "
              + value
              + ". Values that are not finite are counted and not sent to Katib, which could rank"
              + " them best. Has training diverged?");
    }
  }

  /** A point that must reach the server even if thinning skipped it. */
  private static final class Extreme {
    double value;
    long stamp;
    long bits;

    /** Its position among the finite values, or 0 if it is already queued. */
    long order;

    void set(double value, long stamp, long bits, long order) {
      this.value = value;
      this.stamp = stamp;
      this.bits = bits;
      this.order = order;
    }
  }
}
