package io.katib4j.internal.report;

import io.katib4j.internal.Settings;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How fast a sink stores, to tell a slow one from a silent one. The caller holds the lock. */
final class SinkSpeed {
  private static final String RAISE =
      "raise KATIB4J_FLUSH_TIMEOUT (the builder's flushTimeout) or report less often.";

  private long lastStoredNanos;
  private long lastTookNanos;
  private int lastPoints;

  void stored(int points, long sentNanos, long nowNanos) {
    lastPoints = points;
    lastTookNanos = Math.max(1, nowNanos - sentNanos);
    lastStoredNanos = nowNanos;
  }

  /** Returns the cause and the fix for a wait that stored only {@code stored} points. */
  String explain(
      Sink sink, @Nullable String failure, long stored, long waitedNanos, long nowNanos) {
    double perSecond =
        1e9 * (stored > 0 ? (double) stored / waitedNanos : (double) lastPoints / lastTookNanos);
    String rate =
        String.format(Locale.ROOT, perSecond < 10 ? "%.1f" : "%.0f", perSecond)
            + " points a second";
    boolean storing =
        lastPoints > 0
            && nowNanos - lastStoredNanos <= Math.max(3 * lastTookNanos, waitedNanos / 2);
    if (storing && failure == null) {
      return "it is storing batches, but only " + rate + ". To store them all, " + RAISE;
    }
    String cause =
        sink instanceof StdoutSink
            ? "it is blocked. Check that whatever reads this process's output keeps reading."
            : (failure != null
                    ? failure
                    : stored > 0 ? "it has stopped answering" : "it has not answered yet")
                + ". Check that it is running and that "
                + Settings.DB_MANAGER_ADDRESS
                + " and network policies let this process reach it.";
    return stored == 0
        ? cause
        : cause + " It did store " + rate + " during the wait; if it is only slow, " + RAISE;
  }
}
