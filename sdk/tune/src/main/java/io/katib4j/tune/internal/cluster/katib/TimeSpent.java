package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What counts against a time budget on Katib: the time in which any trial was under way, less the
 * time stopped. Once all trials have ended it depends on Katib's times alone, so that the service
 * and every client agree.
 */
final class TimeSpent {
  private final long nowMillis;
  private final List<TrialRecord> spans = new ArrayList<>();

  TimeSpent(long nowMillis) {
    this.nowMillis = nowMillis;
  }

  /** Adds a trial. A time is 0 until it has come. */
  void add(long startedMillis, long finishedMillis) {
    spans.add(
        new TrialRecord(
            0,
            "",
            TrialState.SUCCEEDED,
            "",
            Map.of(),
            Map.of(),
            startedMillis,
            finishedMillis > 0 ? finishedMillis : nowMillis));
  }

  long less(long pausedMillis) {
    return Math.max(0, Engine.busyMillis(spans) - pausedMillis);
  }
}
