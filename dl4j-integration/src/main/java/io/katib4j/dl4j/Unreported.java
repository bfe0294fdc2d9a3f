package io.katib4j.dl4j;

import io.katib4j.internal.Log;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Warns at exit of listeners that saw no training, or whose last training was never reported. It
 * only counts them, so that it keeps no model alive.
 */
final class Unreported {
  static final String NO_TRAINING =
      "A KatibListener saw no training, so it reported nothing. Add it with addListeners before"
          + " fit. setListeners replaces it, and a cloned or restored model does not have it. A"
          + " MultiLayerNetwork's pretrain needs it added with setListeners. For fitFeaturized, add"
          + " it to the helper's unfrozenMLN() or unfrozenGraph(). On Spark, call"
          + " onEpochEnd(sparkNetwork.fit(data)).";

  private static final AtomicInteger UNUSED = new AtomicInteger();
  private static final AtomicInteger BEHIND = new AtomicInteger();

  static {
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(Unreported::warn, "katib4j-dl4j-exit"));
    } catch (IllegalStateException e) {
      // The JVM is exiting already.
    }
  }

  private final boolean counted;
  private @Nullable AtomicInteger countedIn;

  /** A trial closes its listeners, so theirs need not be counted. */
  Unreported(boolean counted) {
    this.counted = counted;
    moveTo(UNUSED);
  }

  void set(boolean behind) {
    moveTo(behind ? BEHIND : null);
  }

  @SuppressWarnings("ReferenceEquality")
  private void moveTo(@Nullable AtomicInteger counter) {
    if (counted && counter != countedIn) {
      if (countedIn != null) {
        countedIn.decrementAndGet();
      }
      if (counter != null) {
        counter.incrementAndGet();
      }
      countedIn = counter;
    }
  }

  private static void warn() {
    if (UNUSED.get() > 0) {
      Log.alert(NO_TRAINING);
    }
    if (BEHIND.get() > 0) {
      Log.alert(
          "A KatibListener did not report its last training, because no epoch ended: fit(DataSet),"
              + " fit on arrays, pretrain and ParallelWrapper end none. Call endEpoch() after each"
              + " pass, or close() after the last.");
    }
  }
}
