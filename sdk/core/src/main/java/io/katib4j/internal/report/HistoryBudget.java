package io.katib4j.internal.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.proto.Observation;

/**
 * Keeps one metric's history within the 4 MiB that Katib's controller reads in one reply.
 *
 * <p>Every point is kept until the first share is spent. After that, each doubling of the number of
 * reports gets a shrinking part of the second share, so the parts never add up to more. The 320 KiB
 * that no share covers absorb batches that a late commit stores twice, and what a restarted process
 * sends before it knows of the earlier one. The caller holds the lock.
 */
final class HistoryBudget {
  private static final int FULL_RATE_BYTES = 2816 << 10;
  private static final int THINNED_BYTES = 640 << 10;
  private static final int FLUSH_RESERVE_BYTES = 256 << 10;
  private static final int CLOSE_RESERVE_BYTES = 64 << 10;

  private static final int ALL_BYTES =
      FULL_RATE_BYTES + THINNED_BYTES + FLUSH_RESERVE_BYTES + CLOSE_RESERVE_BYTES;

  /** What a process sends before it looks for an earlier one's points. */
  private static final int UNCHECKED_BYTES = 32 << 10;

  /** The most that a point takes in the reply beside its name: tags, lengths, time and value. */
  private static final int POINT_BYTES = 64;

  private final String name;
  private final boolean enabled;
  private final int pointBytes;
  private long offered;
  private long levelEnd;
  private int level;
  private long stride = 1;
  private long skipped;
  private long reserveSpent;

  /** The part of each share that earlier processes have left. */
  private double scale = 1;

  /** The number of points that have left the queues. */
  long drawn;

  HistoryBudget(String name, boolean enabled) {
    this.name = name;
    this.enabled = enabled;
    this.pointBytes = POINT_BYTES + name.getBytes(UTF_8).length;
    this.levelEnd = enabled ? FULL_RATE_BYTES / pointBytes : Long.MAX_VALUE;
  }

  /** Returns whether the next point is kept. */
  boolean admit() {
    if (offered++ == levelEnd) {
      nextLevel();
    }
    if (++skipped < stride) {
      return false;
    }
    skipped = 0;
    return true;
  }

  boolean hasReserve(boolean closing) {
    double atClose = Math.max(scale * CLOSE_RESERVE_BYTES, 9.0 * pointBytes);
    return !enabled || reserveSpent < scale * FLUSH_RESERVE_BYTES + (closing ? atClose : 0);
  }

  /** Returns how many more points may be sent without a look at what is stored. */
  long uncheckedRoom() {
    return enabled ? UNCHECKED_BYTES / pointBytes - drawn : Long.MAX_VALUE;
  }

  /**
   * Starts afresh in the room that the stored history leaves, if another process wrote some of it.
   *
   * @return the number of points that are not this reporter's
   */
  long makeRoomFor(long storedPoints, long storedBytes) {
    long earlier = storedPoints - drawn;
    if (earlier <= 0) {
      return 0;
    }
    scale = Math.max(0, 1 - (double) storedBytes / ALL_BYTES);
    levelEnd = Math.max(1, (long) (scale * FULL_RATE_BYTES) / pointBytes);
    offered = 0;
    level = 0;
    stride = 1;
    skipped = 0;
    reserveSpent = 0;
    return earlier;
  }

  /** Returns the most that a row takes in the reply: five tags, and lengths of one or two bytes. */
  static long bytesOf(Observation row) {
    return 13L + row.time().length() + row.name().getBytes(UTF_8).length + row.value().length();
  }

  void spendReserve() {
    reserveSpent += pointBytes;
  }

  private void nextLevel() {
    if (level == 0 && scale == 1) {
      Log.warn(
          "The metric "
              + Names.quote(name)
              + " has "
              + levelEnd
              + " points. Later ones are thinned so"
              + " that Katib can still read its history; the minimum, maximum and last value stay"
              + " exact. Report less often, or set KATIB4J_THINNING=false.");
    }
    // 4 / ((k + 4)(k + 5)) sums to 1 over all levels k.
    long quota = (long) (4 * scale * THINNED_BYTES) / pointBytes / ((level + 4L) * (level + 5L));
    stride = quota == 0 ? Long.MAX_VALUE : levelEnd / quota + 1;
    skipped = 0;
    level++;
    levelEnd *= 2;
  }
}
