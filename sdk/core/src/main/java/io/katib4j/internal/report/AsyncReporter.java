package io.katib4j.internal.report;

import io.katib4j.KatibException;
import io.katib4j.ReportCounters;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A reporter that delivers in the background, and its life: flush, close and exit. */
class AsyncReporter extends Recorder implements ExitFlush.Open {
  private static final String PRINTED = " The points are printed to standard output.";

  private static final String LOST =
      " Standard output is blocked or closed, so not all of them could be printed.";

  private final Delivery delivery;
  private final boolean pushes;
  final long timeoutNanos;
  final Console alerts = new Console(1_000_000_000);
  private final Object closing = new Object();

  AsyncReporter(Sink sink, boolean thinning, Duration timeout, Clock clock) {
    super(thinning);
    this.pushes = sink instanceof PushSink;
    this.timeoutNanos = Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 8);
    this.delivery = new Delivery(this, sink, timeoutNanos, clock);
  }

  static AsyncReporter start(Sink sink, boolean thinning, Duration timeout) {
    return new AsyncReporter(sink, thinning, timeout, Clock.SYSTEM).start();
  }

  final AsyncReporter start() {
    ExitFlush.register(this);
    delivery.start();
    return this;
  }

  @Override
  final boolean pushes() {
    return pushes;
  }

  @Override
  public void flush() {
    releaseExtremes(false);
    String problem = delivery.awaitStored(true);
    if (problem != null) {
      throw new KatibException(problem);
    }
  }

  @Override
  public void finish() {
    releaseExtremes(true);
    String problem = delivery.awaitStored(false);
    if (problem != null) {
      boolean printed = delivery.stop();
      throw new KatibException(problem + (printed && delivery.canPrint() ? PRINTED : LOST));
    }
  }

  @Override
  public ReportCounters counters() {
    return delivery.counters();
  }

  @Override
  public void close() {
    synchronized (closing) {
      if (closed) {
        return;
      }
      closed = true;
      ending = true;
      try {
        finish();
      } finally {
        delivery.stop();
        ExitFlush.unregister(this);
      }
    }
  }

  @Override
  public final void markEnding() {
    ending = true;
  }

  @Override
  public final long longestExitNanos() {
    return 2 * timeoutNanos + TimeUnit.SECONDS.toNanos(30);
  }

  @Override
  public final void finishAtExit() {
    finishQuietly();
    delivery.disconnect();
  }

  /**
   * The JVM halts as soon as its shutdown hooks return, and ours may have returned already. So this
   * is the one time that a reporting call waits for delivery.
   */
  @Override
  void reportedWhileEnding() {
    finishQuietly();
  }

  private void finishQuietly() {
    try {
      if (delivery.isStopped()) {
        releaseExtremes(true);
        if (!delivery.stop()) {
          throw new KatibException("Could not store the points that were reported last." + LOST);
        }
      } else {
        finish();
      }
    } catch (KatibException e) {
      alerts.tell(() -> Log.alert(String.valueOf(e.getMessage())));
    }
  }
}
