package io.katib4j.tune.internal.display;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns one wait's snapshots into updates. */
public final class ProgressTracker {
  private final Set<String> finishedNames = new HashSet<>();
  private final Set<String> toldNotes = new HashSet<>();
  private @Nullable Update previous;

  public Update next(Snapshot snapshot) {
    List<TrialRecord> finished = new ArrayList<>();
    for (TrialRecord trial : snapshot.trials()) {
      if (trial.state().isFinished() && finishedNames.add(trial.name())) {
        finished.add(trial);
      }
    }
    List<String> notes = snapshot.notes().stream().filter(toldNotes::add).toList();
    int running = snapshot.count(TrialState.RUNNING);
    boolean changed =
        previous == null
            || !finished.isEmpty()
            || !notes.isEmpty()
            || running != previous.running()
            || snapshot.state() != previous.snapshot().state();
    previous =
        new Update(
            snapshot,
            snapshot.finished(),
            running,
            snapshot.count(TrialState.FAILED),
            snapshot.best(),
            timeLeft(snapshot),
            finished,
            notes,
            changed);
    return previous;
  }

  /** Assumes that the remaining trials take as long as the finished ones did on average. */
  private static @Nullable Duration timeLeft(Snapshot snapshot) {
    Budget budget = snapshot.study().budget();
    int done = snapshot.finished();
    if (snapshot.state() != ExperimentState.RUNNING) {
      return Duration.ZERO;
    }
    if (done == 0 || budget.maxTrials() == Integer.MAX_VALUE) {
      return null;
    }
    double mean =
        snapshot.trials().stream()
            .filter(trial -> trial.state().isFinished())
            .mapToLong(trial -> trial.duration().toMillis())
            .average()
            .orElse(0);
    double spent =
        snapshot.trials().stream()
            .filter(trial -> trial.state() == TrialState.RUNNING)
            .mapToDouble(trial -> Math.min(mean, (double) trial.duration().toMillis()))
            .sum();
    // A local search ends with its space. Katib's may go over it again, and NAS has no dimensions.
    long points = Dimension.points(snapshot.study().dimensions());
    boolean repeats = snapshot.trials().size() > points;
    long remaining = (repeats ? budget.maxTrials() : Math.min(budget.maxTrials(), points)) - done;
    double millis =
        Math.max(0, mean * (double) remaining - spent)
            / (double) Math.max(1, Math.min(budget.parallelTrials(), remaining));
    Long limit = snapshot.study().limits().timeBudgetMillis();
    return Duration.ofMillis(
        (long) (limit == null ? millis : Math.min(millis, (double) limit + mean)));
  }
}
