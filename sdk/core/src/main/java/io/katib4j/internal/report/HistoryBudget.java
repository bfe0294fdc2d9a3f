package io.katib4j.internal.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;

/**
 * Keeps one metric's history within the 4 MiB that Katib's controller reads in one reply.
 *
 * <p>Every point is kept until the first share is spent. After that, each doubling of the number of
 * reports gets a shrinking part of the second share, so the parts never add up to more. The 320 KiB
 * that no share covers absorb batches that a late commit stores twice. The caller holds the lock.
 */
final class HistoryBudget {
  private static final int FULL_RATE_BYTES = 2816 << 10;
  private static final int THINNED_BYTES = 640 << 10;
  private static final int FLUSH_RESERVE_BYTES = 256 << 10;
  private static final int CLOSE_RESERVE_BYTES = 64 << 10;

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
    return !enabled || reserveSpent < FLUSH_RESERVE_BYTES + (closing ? CLOSE_RESERVE_BYTES : 0);
  }

  void spendReserve() {
    reserveSpent += pointBytes;
  }

  private void nextLevel() {
    if (level == 0) {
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
    long quota = 4L * THINNED_BYTES / pointBytes / ((level + 4L) * (level + 5L));
    stride = quota == 0 ? Long.MAX_VALUE : levelEnd / quota + 1;
    skipped = 0;
    level++;
    levelEnd *= 2;
  }
}
