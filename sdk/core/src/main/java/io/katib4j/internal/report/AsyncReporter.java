package io.katib4j.internal.report;

import io.katib4j.KatibException;
import io.katib4j.ReportCounters;
import io.katib4j.internal.Log;
import java.time.Duration;

/** A reporter that delivers in the background, and its life: flush, close and exit. */
class AsyncReporter extends Recorder {
  private static final String PRINTED = " The points are printed to standard output.";

  private final Delivery delivery;
  private final Duration timeout;
  private final Object closing = new Object();

  AsyncReporter(Sink sink, boolean thinning, Duration timeout) {
    super(thinning);
    this.timeout = timeout;
    this.delivery = new Delivery(this, sink);
  }

  static AsyncReporter start(Sink sink, boolean thinning, Duration timeout) {
    return new AsyncReporter(sink, thinning, timeout).start();
  }

  final AsyncReporter start() {
    ExitFlush.register(this);
    delivery.start();
    return this;
  }

  @Override
  public void flush() {
    releaseExtremes(false);
    String problem = delivery.awaitStored(timeout, true);
    if (problem != null) {
      throw new KatibException(problem);
    }
  }

  @Override
  public void finish() {
    releaseExtremes(true);
    String problem = delivery.awaitStored(timeout, false);
    if (problem != null) {
      delivery.stop();
      throw new KatibException(problem + PRINTED);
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

  /** Delivers at exit, where nobody can catch an exception. */
  final void finishAtExit() {
    finishQuietly();
    delivery.disconnect();
  }

  /**
   * The JVM halts as soon as its shutdown hooks return, and ours may have returned already. So this
   * is the one time that a reporting call waits for delivery.
   */
  @Override
  final void reportedWhileEnding() {
    finishQuietly();
  }

  private void finishQuietly() {
    try {
      if (delivery.isStopped()) {
        releaseExtremes(true);
        delivery.stop();
      } else {
        finish();
      }
    } catch (KatibException e) {
      Log.alert(String.valueOf(e.getMessage()));
    }
  }
}
