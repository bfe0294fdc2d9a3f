package io.katib4j.tune.internal.run;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.Placing;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An experiment at one moment.
 *
 * @param message why it ended
 * @param notes what holds it up now, and may heal
 * @param obstacle what it cannot get past, which ends a wait with an exception
 */
public record Snapshot(
    Study study,
    ExperimentState state,
    String message,
    List<TrialRecord> trials,
    List<String> notes,
    @Nullable String obstacle) {

  /** Returns a trial of the best point; the earliest among equals. */
  public @Nullable TrialRecord best() {

    Placing first = leaderboard().first();
    return first == null ? null : first.typical();
  }

  /** Ranks the points. With repeats, each call fits a model. */
  public Leaderboard leaderboard() {
    return new Leaderboard(study, trials);
  }

  public int count(TrialState wanted) {
    return (int) trials.stream().filter(trial -> trial.state() == wanted).count();
  }

  public int missedDecisions() {
    return trials.stream().mapToInt(TrialRecord::missedDecisions).sum();
  }

  /** Returns by how many steps the stopped trials fell short of the others' median length. */
  public long stepsSaved() {
    List<Long> lengths =
        trials.stream().map(TrialRecord::length).filter(Objects::nonNull).sorted().toList();
    long usual = lengths.isEmpty() ? 0 : lengths.get((lengths.size() - 1) / 2);
    return trials.stream()
        .filter(trial -> !trial.isSkipped())
        .map(TrialRecord::stoppedAt)
        .filter(Objects::nonNull)
        .mapToLong(step -> Math.max(0, usual - step))
        .sum();
  }

  public int finished() {
    return (int) trials.stream().filter(trial -> trial.state().isFinished()).count();
  }
}
