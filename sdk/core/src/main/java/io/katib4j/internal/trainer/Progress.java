package io.katib4j.internal.trainer;

/** How far training has come, and the time left at the pace that it has kept. */
final class Progress {
  private final long done;
  private final long total;
  private final long nanos;
  private final long firstDone;
  private final long firstNanos;

  /** The first report. What is done by then took an unknown time, as after a checkpoint. */
  Progress(long done, long total, long nanos) {
    this(done, total, nanos, done, nanos);
  }

  private Progress(long done, long total, long nanos, long firstDone, long firstNanos) {
    this.done = Math.min(done, total);
    this.total = total;
    this.nanos = nanos;
    this.firstDone = Math.min(firstDone, this.done);
    this.firstNanos = firstNanos;
  }

  /** Returns what a further report makes of this. A count that falls starts a new run. */
  Progress next(long nowDone, long nowTotal, long nowNanos) {
    if (nowDone == done && nowTotal == total) {
      return this;
    }
    return nowDone < done
        ? new Progress(nowDone, nowTotal, nowNanos)
        : new Progress(nowDone, nowTotal, nowNanos, firstDone, firstNanos);
  }

  /** Returns the percentage, which is 100 only at the end. */
  int percent() {
    return done == total ? 100 : (int) Math.min(99, 100.0 * done / total);
  }

  /** Returns the seconds left, or -1 while the pace is unknown. */
  int secondsLeft(long nowNanos) {
    if (done == total) {
      return 0;
    }
    if (done == firstDone) {
      return -1;
    }
    double unit = (double) (nanos - firstNanos) / (done - firstDone);
    // However long the unit in hand takes, the others are still to come.
    double left = unit * (total - done) - Math.min(unit, (double) (nowNanos - nanos));
    return (int) Math.max(1, Math.rint(left / 1e9));
  }
}
