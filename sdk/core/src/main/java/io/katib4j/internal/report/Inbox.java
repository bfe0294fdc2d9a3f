package io.katib4j.internal.report;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Points;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A trial's reports on their way to its journal, in the order that they were made. All are kept, up
 * to a limit for each metric and one for the queue. Past those, each stretch of a metric's reports
 * leaves its least, its greatest and its last.
 */
final class Inbox {
  /** How many points of a metric are kept before it is thinned. */
  static final int WHOLE_POINTS = 1_000_000;

  /** Later, a stretch is this part of the reports so far. */
  private static final int STRETCHES = 20_000;

  /** A head has the time, then the metric's number, then the kind of value. */
  private static final int TIME_SHIFT = 12;

  /** The kind of a pair that holds the step of the next. */
  private static final int STEP = 3;

  /** The head of a pair that holds the share of training that is done. */
  private static final int PROGRESS = 1 << 2 | STEP;

  private final Backlog backlog;
  private final List<Series> series;
  private final long wholePoints;
  private final List<Lane> lanes = new ArrayList<>();
  private PointQueue queue;
  private long kept;
  private long reports;
  private long notFinite;

  Inbox(Backlog backlog, List<Series> series, long wholePoints) {
    this.backlog = backlog;
    this.series = series;
    this.wholePoints = wholePoints;
    this.queue = new PointQueue(backlog);
  }

  /** Takes a report, and returns whether it is the first that waits. */
  synchronized boolean add(Series metric, long step, long micros, int kind, long bits) {
    while (lanes.size() <= metric.number) {
      lanes.add(new Lane());
    }
    Lane lane = lanes.get(metric.number);
    boolean first = queue.isEmpty();
    long head = micros << TIME_SHIFT | (long) metric.number << 2 | kind;
    double value = Points.toDouble(kind, bits);
    reports++;
    if (!Double.isFinite(value)) {
      notFinite++;
      metric.rejectNotFinite(value);
    }
    long stride = ++lane.reports <= wholePoints ? backlog.stride() : stride(metric, lane);
    if (stride == 1 && lane.reports == lane.queued + 1) {
      enqueue(lane, lane.reports, step, head, bits);
    } else {
      lane.hold(step, head, bits, value);
      if (lane.reports - lane.queued >= stride) {
        release(lane);
      }
    }
    return first && !queue.isEmpty();
  }

  /** Takes the share of training that is done, and returns whether it is the first that waits. */
  synchronized boolean addProgress(double share) {
    boolean first = queue.isEmpty();
    queue.add(PROGRESS, Double.doubleToRawLongBits(share));
    return first;
  }

  /** Moves what waits to the journal, whose lock the caller holds. */
  void moveTo(Journal journal, boolean withStretches) throws IOException {
    PointQueue full;
    synchronized (this) {
      if (withStretches) {
        lanes.forEach(this::release);
      }
      if (queue.isEmpty()) {
        return;
      }
      full = queue;
      queue = new PointQueue(backlog);
    }
    while (!full.isEmpty()) {
      long step = Recorder.NO_STEP;
      long head = full.take();
      if (head == PROGRESS) {
        journal.add(
            Journal.PROGRESS, step, System.currentTimeMillis() * 1000, Points.DOUBLE, full.take());
        continue;
      }
      if (Points.kind(head) == STEP) {
        step = full.take();
        head = full.take();
      }
      String name = series.get((int) (head & ((1 << TIME_SHIFT) - 1)) >> 2).name;
      journal.add(name, step, head >>> TIME_SHIFT, Points.kind(head), full.take());
    }
  }

  /** Returns the counts, given how many of the kept points are stored. */
  synchronized Counters counters(long sent) {
    Counters counters = new Counters(sent, 0);
    counters.kept = kept;
    counters.notFinite = notFinite;
    counters.thinned = reports - kept - notFinite;
    return counters;
  }

  synchronized long kept() {
    return kept;
  }

  private long stride(Series metric, Lane lane) {
    if (lane.reports == wholePoints + 1) {
      Log.warn(
          "The metric "
              + Names.quote(metric.name)
              + " has "
              + wholePoints
              + " points, which is the limit for a whole history. Later ones are thinned; the"
              + " minimum, maximum and last value stay exact. Report less often.");
    }
    return Math.max(backlog.stride(), Math.max(10, lane.reports / STRETCHES));
  }

  private void release(Lane lane) {
    boolean leastFirst = lane.least.ordinal <= lane.greatest.ordinal;
    enqueue(lane, leastFirst ? lane.least : lane.greatest);
    enqueue(lane, leastFirst ? lane.greatest : lane.least);
    enqueue(lane, lane.last);
  }

  private void enqueue(Lane lane, Held held) {
    if (held.ordinal > lane.queued) {
      enqueue(lane, held.ordinal, held.step, held.head, held.bits);
    }
  }

  private void enqueue(Lane lane, long ordinal, long step, long head, long bits) {
    long told = step >= 0 ? step : Journal.counted(ordinal - lane.queued);
    if (told != Recorder.NO_STEP) {
      queue.add(STEP, told);
    }
    queue.add(head, bits);
    lane.queued = ordinal;
    kept += Double.isFinite(Points.toDouble(Points.kind(head), bits)) ? 1 : 0;
  }

  /** One metric's count, and what is to be left of its open stretch. */
  private static final class Lane {
    final Held least = new Held();
    final Held greatest = new Held();
    final Held last = new Held();
    long reports;

    /** The ordinal of the last report that was queued. */
    long queued;

    void hold(long step, long head, long bits, double value) {
      last.set(reports, step, head, bits, value);
      if (Double.isFinite(value) && (least.ordinal <= queued || value < least.value)) {
        least.set(reports, step, head, bits, value);
      }
      if (Double.isFinite(value) && (greatest.ordinal <= queued || value > greatest.value)) {
        greatest.set(reports, step, head, bits, value);
      }
    }
  }

  private static final class Held {
    long ordinal;
    long step;
    long head;
    long bits;
    double value;

    void set(long ordinal, long step, long head, long bits, double value) {
      this.ordinal = ordinal;
      this.step = step;
      this.head = head;
      this.bits = bits;
      this.value = value;
    }
  }
}
