package io.katib4j.internal.report;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.proto.Observation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.ToLongFunction;

/**
 * Finds what earlier processes stored under the trial's name, and takes it out of the budgets.
 *
 * <p>A read scans Katib's whole table, so a metric's first points go out without one, and most
 * metrics never need one. Later points wait for it briefly, and go out anyway if it fails or lags.
 *
 * <p>The first report makes this, so it has no lambda: a JVM's first one takes 10 ms.
 */
final class EarlierHistory implements ToLongFunction<Series>, ThreadFactory {
  private static final int TRIES = 6;

  private final List<Series> all;
  private final Sink sink;
  private final long patienceNanos;
  private final Runnable whenSettled;
  private final Map<HistoryBudget, Lookup> lookups = new HashMap<>();
  private final ThreadPoolExecutor reader =
      new ThreadPoolExecutor(0, 1, 1, SECONDS, new LinkedBlockingQueue<>(), this);
  private final Clock clock;
  private long lastHeldNanos;

  EarlierHistory(
      List<Series> all, Sink sink, long patienceNanos, Runnable whenSettled, Clock clock) {
    this.clock = clock;
    this.lastHeldNanos = clock.nanos();
    this.all = all;
    this.sink = sink;
    this.patienceNanos = patienceNanos;
    this.whenSettled = whenSettled;
  }

  @Override
  public Thread newThread(Runnable task) {
    Thread thread = new Thread(null, task, "katib4j-history", 0, false);
    thread.setDaemon(true);
    return thread;
  }

  /** Returns how many of a metric's queued points may be sent now, and reads if that is due. */
  @Override
  public synchronized long applyAsLong(Series series) {
    long queued = series.queued();
    if (queued == 0 || !sink.keepsHistory()) {
      return queued;
    }
    long unchecked = series.uncheckedRoom();
    if (unchecked > 0) {
      return Math.min(queued, unchecked);
    }
    long now = clock.nanos();
    Lookup lookup =
        lookups.computeIfAbsent(series.budget, budget -> new Lookup(now, now + patienceNanos));
    if (!lookup.asked && lookup.failures < TRIES && now - lookup.askAtNanos >= 0) {
      reader.execute(() -> read(series, lookup));
      lookup.asked = true;
    }
    if (lookup.answered || lookup.failures > 1 || now - lookup.holdUntilNanos >= 0) {
      return queued;
    }
    lastHeldNanos = now;
    return 0;
  }

  /** Returns the time to add to a wait that began then, so that a read uses none of it. */
  synchronized long heldSince(long startNanos) {
    return Math.max(0, Math.min(patienceNanos, lastHeldNanos - startNanos));
  }

  void stop() {
    reader.shutdownNow();
    try {
      reader.awaitTermination(1, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void read(Series series, Lookup lookup) {
    long earlier = 0;
    boolean answered = false;
    try {
      List<Observation> rows = sink.history(series.name);
      long bytes = rows.stream().mapToLong(HistoryBudget::bytesOf).sum();
      synchronized (series.budget) {
        earlier = series.budget.makeRoomFor(rows.size(), bytes);
        for (Series each : all) {
          if (earlier > 0 && each.budget == series.budget) {
            each.thinQueued();
          }
        }
      }
      answered = true;
    } catch (Sink.Failure | RuntimeException | OutOfMemoryError e) {
      // Tried again below. Delivery does not depend on it.
    }
    settle(lookup, answered);
    whenSettled.run();
    if (earlier > 0) {
      Log.warn(
          "The metric "
              + Names.quote(series.name)
              + " already has "
              + earlier
              + " points from another process of this trial. New ones are thinned as needed so that"
              + " Katib can still read its history; the minimum, maximum and last value stay"
              + " exact.");
    }
  }

  private synchronized void settle(Lookup lookup, boolean answered) {
    lookup.answered = answered;
    if (!answered) {
      lookup.asked = false;
      lookup.askAtNanos = clock.nanos() + SECONDS.toNanos((1L << lookup.failures++) - 1);
    }
  }

  private static final class Lookup {
    final long holdUntilNanos;
    long askAtNanos;
    int failures;
    boolean asked;
    boolean answered;

    Lookup(long askAtNanos, long holdUntilNanos) {
      this.askAtNanos = askAtNanos;
      this.holdUntilNanos = holdUntilNanos;
    }
  }
}
