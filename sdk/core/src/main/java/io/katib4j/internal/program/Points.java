package io.katib4j.internal.program;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.Trial;
import io.katib4j.internal.Log;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Gives a command's points to its trial, up to the one at which early stopping ends it. */
final class Points {
  /** A buffer is flushed just before its program exits. */
  private static final long EXIT_MILLIS = 200;

  private final Trial trial;
  private final List<String> judged;
  private final BooleanSupplier behind;
  private final Process process;

  /** The metrics that have come since the rule was last asked. */
  private final Set<String> fresh = new HashSet<>();

  private boolean sealed;
  private boolean finished;
  private boolean warned;
  private volatile boolean stopped;

  /** {@code behind} asks the rule without marking the trial as stopped. */
  Points(Trial trial, List<String> judged, BooleanSupplier behind, Process process) {
    this.trial = trial;
    this.judged = judged;
    this.behind = behind;
    this.process = process;
  }

  /** Returns whether early stopping wants the command ended. */
  boolean isStopped() {
    return stopped;
  }

  /** Returns whether lines came after the one at which it would have been stopped. */
  boolean wasLate() {
    return warned;
  }

  void report(Map<String, Double> values, long step) {
    boolean objective = judged.isEmpty() || values.containsKey(judged.get(0));
    // A command runs on until it is ended, but a trial ends at the step where it is stopped.
    sealed |= stopped && objective;
    if (sealed) {
      return;
    }
    if (step < 0) {
      trial.reportMetrics(values);
    } else {
      trial.reportMetrics(values, step);
    }
    if (finished && objective && !warned) {
      warned = true;
      Log.warn(
          "Early stopping would have ended "
              + trial.name()
              + ", but the command's lines came only as it finished. If it buffers its output,"
              + " flush each line, or start it with stdbuf -oL.");
    }
    fresh.addAll(values.keySet());
    if (!stopped && !finished && fresh.containsAll(judged)) {
      fresh.clear();
      if (behind.getAsBoolean()) {
        finished = exitsNow();
        stopped = !finished;
      }
    }
  }

  private boolean exitsNow() {
    try {
      return process.waitFor(EXIT_MILLIS, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
