package io.katib4j.internal.report;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The batches that are drawn and not yet settled, and which one to send next. The caller holds the
 * lock.
 *
 * <p>A batch that a healthy server refuses becomes a suspect. Suspects are split and retried
 * between fresh batches, so they block nothing. One is given up only when it keeps failing after
 * other writes have succeeded: a full or read-only database refuses everything, and costs no point.
 */
final class Outbox {
  private static final int MAX_SUSPECTS = 256;
  private static final int MAX_SUSPECT_POINTS = 20_000;
  private static final int STRIKES = 5;

  private final List<Series> series;
  private final ToLongFunction<Series> sendable;
  private final ArrayDeque<Suspect> suspects = new ArrayDeque<>();
  private @Nullable Batch fresh;
  private long batchesDrawn;
  private int nextSeries;
  private boolean suspectsTurn;
  private long sent;
  private long givenUp;

  /** With {@code sendable} to say how many of a metric's queued points may go now. */
  Outbox(List<Series> series, ToLongFunction<Series> sendable) {
    this.series = series;
    this.sendable = sendable;
  }

  long sent() {
    return sent;
  }

  long givenUp() {
    return givenUp;
  }

  long batchesDrawn() {
    return batchesDrawn;
  }

  /** Returns whether each of the first {@code count} batches is stored or given up. */
  boolean isSettled(long count) {
    for (Suspect suspect : suspects) {
      if (suspect.batch.id < count) {
        return false;
      }
    }
    return fresh == null || fresh.id >= count;
  }

  /** Returns the batch to send now, which stays in the outbox until it is settled. */
  @Nullable Batch next(long nowNanos) {
    if (fresh != null) {
      return fresh;
    }
    Batch due = null;
    int suspectPoints = 0;
    for (Suspect suspect : suspects) {
      suspectPoints += suspect.batch.size();
      if (due == null && nowNanos - suspect.dueNanos >= 0) {
        due = suspect.batch;
      }
    }
    suspectsTurn = !suspectsTurn;
    if (due != null && suspectsTurn) {
      return due;
    }
    Set<Series> held = new HashSet<>();
    if (suspectPoints >= MAX_SUSPECT_POINTS || suspects.size() >= 2 * MAX_SUSPECTS) {
      suspects.forEach(suspect -> held.addAll(suspect.batch.metrics()));
    }
    fresh = draw(each -> held.contains(each) ? 0 : sendable.applyAsLong(each));
    return fresh != null ? fresh : due;
  }

  void stored(Batch batch) {
    remove(batch);
    sent += batch.size();
  }

  /** Notes a refusal, and returns whether the batch is now given up. */
  boolean refused(Batch batch, long nowNanos) {
    Suspect suspect = remove(batch);
    if (batch.size() > 1 && (suspects.size() < MAX_SUSPECTS || !batch.hasOneMetric())) {
      for (Batch piece : batch.split()) {
        suspects.addFirst(new Suspect(piece, suspect.sentBefore, nowNanos));
      }
      return false;
    }
    if (sent > suspect.sentBefore && ++suspect.strikes >= STRIKES) {
      givenUp += batch.size();
      return true;
    }
    int doublings = suspect.strikes > 0 ? suspect.strikes : Math.min(suspect.refusals++, 5);
    suspect.dueNanos = nowNanos + MILLISECONDS.toNanos(50L << doublings);
    suspects.addLast(suspect);
    return false;
  }

  void giveUp(Batch batch) {
    remove(batch);
    givenUp += batch.size();
  }

  /** Gives up one batch, oldest first, and returns it; or null if nothing is left. */
  @Nullable Batch giveUpNext() {
    Batch batch =
        !suspects.isEmpty()
            ? suspects.getFirst().batch
            : fresh != null ? fresh : draw(Series::queued);
    if (batch != null) {
      giveUp(batch);
    }
    return batch;
  }

  private Suspect remove(Batch batch) {
    for (Iterator<Suspect> each = suspects.iterator(); each.hasNext(); ) {
      Suspect suspect = each.next();
      if (suspect.batch == batch) {
        each.remove();
        return suspect;
      }
    }
    fresh = null;
    return new Suspect(batch, sent, 0);
  }

  /** Draws from the series in turn, so that a busy metric cannot starve the others. */
  private @Nullable Batch draw(ToLongFunction<Series> limit) {
    int count = series.size();
    long[] limits = new long[count];
    long queued = 0;
    for (int i = 0; i < count; i++) {
      limits[i] = limit.applyAsLong(series.get(i));
      queued += limits[i];
    }
    if (queued == 0) {
      return null;
    }
    Batch batch = new Batch(batchesDrawn++, (int) Math.min(queued, Batch.MAX_POINTS));
    for (int i = 0; i < count && !batch.isFull(); i++) {
      int index = nextSeries % count;
      nextSeries = (index + 1) % count;
      batch.draw(series.get(index), limits[index]);
    }
    return batch;
  }

  private static final class Suspect {
    final Batch batch;

    /** The number of points stored when it was first refused. */
    final long sentBefore;

    long dueNanos;
    int refusals;
    int strikes;

    Suspect(Batch batch, long sentBefore, long dueNanos) {
      this.batch = batch;
      this.sentBefore = sentBefore;
      this.dueNanos = dueNanos;
    }
  }
}
