package io.katib4j.tune.internal.display;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One step of progress.
 *
 * @param finished the trials that ended since the step before
 * @param notes the notes that are new since then
 * @param changed whether anything but the time has moved
 */
public record Update(
    Snapshot snapshot,
    int done,
    int running,
    int failed,
    @Nullable TrialRecord best,
    @Nullable Duration timeLeft,
    List<TrialRecord> finished,
    List<String> notes,
    boolean changed) {

  /** Returns the budget, or the number of trials if the budget was lowered below it. */
  public int total() {
    return Math.max(snapshot.study().budget().maxTrials(), snapshot.trials().size());
  }

  public String summary() {
    Study study = snapshot.study();
    int max = total();
    return study.name()
        + ": "
        + done
        + (max == Integer.MAX_VALUE ? "" : "/" + max)
        + " done, "
        + running
        + " running, "
        + failed
        + " failed"
        + (best == null
            ? ""
            : ", best "
                + Text.line(study.goal().metric(), 30)
                + " "
                + Text.number(best.objective(study.goal())))
        + (timeLeft == null || isLast() ? "" : ", about " + Text.duration(timeLeft) + " left");
  }

  public boolean isLast() {
    return snapshot.state() != ExperimentState.RUNNING;
  }
}
