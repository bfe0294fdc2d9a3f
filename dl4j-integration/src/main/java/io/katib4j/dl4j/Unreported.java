package io.katib4j.dl4j;

import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * At exit, reports the latest training that no epoch has ended, and warns of other listeners that
 * are behind or saw no training. It only counts those, so that it keeps one model alive at most.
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

  private static final AtomicReference<@Nullable Debt> LATEST = new AtomicReference<>();

  static {
    Threads.atExit(new Thread(Unreported::atExit, "katib4j-dl4j-exit"));
  }

  private final boolean counted;
  private @Nullable AtomicInteger countedIn;
  private @Nullable Debt debt;

  /** A trial closes its listeners, so theirs need not be counted. */
  Unreported(boolean counted) {
    this.counted = counted;
    moveTo(UNUSED);
  }

  void set(boolean behind) {
    moveTo(behind ? BEHIND : null);
    if (!behind && debt != null) {
      LATEST.compareAndSet(debt, null);
      debt = null;
    }
  }

  /** Notes how to report what the calling thread has just trained, if nothing else does. */
  void owe(Runnable report) {
    if (counted) {
      debt = new Debt(report);
      LATEST.set(debt);
    }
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

  private static void atExit() {
    Debt latest = LATEST.get();
    try {
      if (latest != null && latest.isLeftAlone()) {
        latest.report.run();
      }
    } catch (RuntimeException e) {
      Log.alert("Cannot report the last training at exit: " + e + ". Call the listener's close().");
    }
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

  private static final class Debt {
    final Runnable report;
    private final Thread trainer = Thread.currentThread();

    Debt(Runnable report) {
      this.report = report;
    }

    /** A model cannot be measured while it is trained, as it may be after a signal. */
    boolean isLeftAlone() {
      return !trainer.isAlive()
          || Arrays.stream(trainer.getStackTrace())
              .anyMatch(
                  frame ->
                      frame.getClassName().equals("java.lang.Runtime")
                          && frame.getMethodName().equals("exit"));
    }
  }
}
