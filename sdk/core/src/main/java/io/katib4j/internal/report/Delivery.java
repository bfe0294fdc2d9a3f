package io.katib4j.internal.report;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.ReportCounters;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The background half of a reporter: one thread that sends, retries, and tells waiters. */
final class Delivery implements Runnable {
  /** How long points gather for a batch: as long as storing them within 250 ms allows. */
  private static final long GATHER_NANOS = 190_000_000;

  private static final long FIRST_PAUSE_NANOS = 50_000_000;
  private static final long LONGEST_PAUSE_NANOS = 1_000_000_000;
  private static final long WARN_AFTER_NANOS = 5_000_000_000L;

  /** The longest wait for anything but the sink: a read, a print, a thread's end. */
  private static final long LINGER_NANOS = 5_000_000_000L;

  private final Recorder recorder;
  private final Sink sink;
  private final Outbox outbox;
  private final Thread thread;
  private final long timeoutNanos;
  private final EarlierHistory earlier;
  private final SinkSpeed pace = new SinkSpeed();
  private final StdoutSink fallback = new StdoutSink();
  private final Console output;
  private final Console log = new Console(LONGEST_PAUSE_NANOS);
  private final Clock clock;
  private long sendAtNanos;
  private long pauseNanos = FIRST_PAUSE_NANOS;
  private long failingSinceNanos;
  private boolean warned;
  private @Nullable String failure;
  private String refusal = "";
  private long refusedUntold;
  private int waiters;
  private boolean disconnectWanted;
  private boolean stopped;
  private boolean printFailed;

  Delivery(Recorder recorder, Sink sink, long timeoutNanos, Clock clock) {
    this.clock = clock;
    this.sendAtNanos = clock.nanos();
    this.recorder = recorder;
    this.sink = sink;
    this.timeoutNanos = timeoutNanos;
    this.output = new Console(Math.max(LONGEST_PAUSE_NANOS, Math.min(timeoutNanos, LINGER_NANOS)));
    this.earlier =
        new EarlierHistory(
            recorder.allSeries(),
            sink,
            Math.min(timeoutNanos / 2, LINGER_NANOS),
            new Wake(),
            clock);
    this.outbox = new Outbox(recorder.allSeries(), earlier);
    this.thread = new Thread(null, this, "katib4j-reporter", 0, false);
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  synchronized ReportCounters counters() {
    return recorder.counters(outbox.sent(), outbox.givenUp());
  }

  /**
   * Waits until all that is queued now is settled.
   *
   * @param interruptible whether an interrupt ends the wait; the flag is kept either way
   * @return what went wrong, or null if everything is stored
   */
  synchronized @Nullable String awaitStored(boolean interruptible) {
    List<Series> series = new ArrayList<>(recorder.allSeries());
    long[] targets = new long[series.size()];
    for (int i = 0; i < targets.length; i++) {
      targets[i] = series.get(i).kept();
    }
    long start = clock.nanos();
    long sentBefore = outbox.sent();
    long batches = -1;
    boolean interrupted = false;
    waiters++;
    sendAtNanos = clock.nanos();
    notifyAll();
    try {
      while (true) {
        if (batches < 0 && isDrawn(series, targets)) {
          batches = outbox.batchesDrawn();
        }
        if (batches >= 0 && outbox.isSettled(batches)) {
          return tellRefusals();
        }
        long left = timeoutNanos - (clock.nanos() - start) + earlier.heldSince(start);
        if (left <= 0 || stopped || (interrupted && interruptible)) {
          return undelivered(
              left <= 0
                  ? "within " + NANOSECONDS.toMillis(timeoutNanos) / 1000.0 + " s"
                  : "before the wait was ended",
              outbox.sent() - sentBefore,
              start);
        }
        interrupted |= !clock.pause(this, left);
      }
    } finally {
      waiters--;
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Closes the connection until there is more to send. An open one delays exit by 300 ms. */
  synchronized void disconnect() {
    disconnectWanted = true;
    notifyAll();
    long deadline = clock.nanos() + GATHER_NANOS;
    while (disconnectWanted && !stopped && deadline - clock.nanos() > 0) {
      clock.pause(this, deadline - clock.nanos());
    }
  }

  /**
   * Ends the thread, and prints what it has not delivered. Later calls print later points.
   *
   * @return whether standard output took all that it was given
   */
  boolean stop() {
    boolean first;
    boolean printed = true;
    synchronized (this) {
      first = !stopped;
      stopped = true;
      notifyAll();
      if (counters().pending() > 0) {
        thread.interrupt();
      }
      long deadline = clock.nanos() + timeoutNanos + LINGER_NANOS;
      for (Batch batch = outbox.giveUpNext(); batch != null; batch = outbox.giveUpNext()) {
        printed = printed && deadline - clock.nanos() > 0 && print(batch);
      }
    }
    if (first) {
      earlier.stop();
      Threads.await(
          List.of(thread),
          Duration.ofNanos(printed || !(sink instanceof StdoutSink) ? LINGER_NANOS : 0));
    }
    return printed;
  }

  @Override
  public void run() {
    boolean first = true;
    while (!isStopped()) {
      try {
        if (first) {
          first = false;
          sink.connect();
        }
        recorder.backlog.replenish();
        step();
      } catch (RuntimeException | Error e) {
        // Out of memory, most likely. The points are still queued, so carry on.
        unavailable(e.toString());
      }
    }
    Thread.interrupted();
    sink.disconnect();
  }

  private void step() {
    Batch batch = take();
    if (batch == null) {
      if (isDisconnectWanted()) {
        sink.disconnect();
        disconnected();
      }
      return;
    }
    try {
      long sentNanos = clock.nanos();
      sink.send(batch);
      stored(batch, sentNanos);
    } catch (Sink.Failure e) {
      if (e.refused) {
        refused(batch, String.valueOf(e.getMessage()));
      } else {
        unavailable(String.valueOf(e.getMessage()));
      }
    }
  }

  private synchronized @Nullable Batch take() {
    long now = clock.nanos();
    if (stopped) {
      return null;
    }
    if (sendAtNanos - now > 0) {
      if (!disconnectWanted) {
        clock.pause(this, sendAtNanos - now);
      }
      return null;
    }
    Batch batch = outbox.next(now);
    if (batch == null) {
      sendAtNanos = now + GATHER_NANOS;
    }
    return batch;
  }

  private synchronized void stored(Batch batch, long sentNanos) {
    if (stopped) {
      return;
    }
    outbox.stored(batch);
    pace.stored(batch.size(), sentNanos, clock.nanos());
    if (warned) {
      log.tell(() -> Log.info("Metrics reach " + sink.destination() + " again."));
    }
    failure = null;
    warned = false;
    pauseNanos = FIRST_PAUSE_NANOS;
    if (batch.size() < Batch.MAX_POINTS && waiters == 0 && outbox.isSettled(Long.MAX_VALUE)) {
      sendAtNanos = clock.nanos() + GATHER_NANOS;
    }
    notifyAll();
  }

  private synchronized void refused(Batch batch, String why) {
    if (stopped) {
      return;
    }
    if (sink instanceof StdoutSink) {
      // A stream that has failed stays failed, and a retry could print a point twice.
      outbox.giveUp(batch);
      printFailed = true;
      refusal = why;
      refusedUntold += batch.size();
      notifyAll();
      return;
    }
    failed("it refuses them with " + why);
    if (outbox.refused(batch, clock.nanos())) {
      if (refusal.isEmpty()) {
        log.tell(
            () ->
                Log.warn(
                    "Points that "
                        + sink.destination()
                        + " keeps refusing are printed instead: "
                        + why));
      }
      refusal = why;
      refusedUntold += batch.size();
      failure = null;
      print(batch);
      notifyAll();
    }
  }

  private synchronized void unavailable(String why) {
    sendAtNanos = clock.nanos() + pauseNanos;
    pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS);
    failed(why);
  }

  private void failed(String why) {
    if (failure == null) {
      failingSinceNanos = clock.nanos();
    }
    failure = why;
    if (!warned && !stopped && clock.nanos() - failingSinceNanos >= WARN_AFTER_NANOS) {
      warned = true;
      log.tell(
          () ->
              Log.warn(
                  "Cannot store metrics in "
                      + sink.destination()
                      + ": "
                      + why
                      + ". They are kept and retried."));
    }
  }

  private String undelivered(String when, long stored, long startNanos) {
    long now = clock.nanos();
    return "Could not store "
        + count(counters().pending())
        + " in "
        + sink.destination()
        + " "
        + when
        + ": "
        + pace.explain(sink, failure, stored, now - startNanos, now);
  }

  private @Nullable String tellRefusals() {
    long points = refusedUntold;
    refusedUntold = 0;
    if (points == 0) {
      return null;
    }
    return "Could not store "
        + count(points)
        + (sink instanceof StdoutSink
            ? " in standard output: " + refusal + ". Check the file or the program that it goes to."
            : ", because "
                + sink.destination()
                + " accepts other points and keeps refusing these: "
                + refusal
                + ". Check that its database can hold the metric's name.");
  }

  private static String count(long points) {
    return points + (points == 1 ? " point" : " points");
  }

  private boolean print(Batch batch) {
    boolean printed = output.write(() -> fallback.print(batch));
    printFailed |= !printed;
    return printed;
  }

  /** Returns whether every write to standard output has succeeded. */
  synchronized boolean canPrint() {
    return !printFailed;
  }

  synchronized void wake() {
    if (failure == null) {
      sendAtNanos = clock.nanos();
      notifyAll();
    }
  }

  private static boolean isDrawn(List<Series> series, long[] targets) {
    for (int i = 0; i < targets.length; i++) {
      if (series.get(i).drawn() < targets[i]) {
        return false;
      }
    }
    return true;
  }

  synchronized boolean isStopped() {
    return stopped;
  }

  private synchronized boolean isDisconnectWanted() {
    return disconnectWanted;
  }

  private synchronized void disconnected() {
    disconnectWanted = false;
    notifyAll();
  }

  /** Not a lambda, since a JVM's first one would slow the first report. */
  private final class Wake implements Runnable {
    @Override
    public void run() {
      wake();
    }
  }
}
