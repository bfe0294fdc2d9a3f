package io.katib4j.tune.internal.display;

import com.google.common.base.Suppliers;
import io.katib4j.internal.Clock;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.analysis.Insights;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** Turns snapshots into updates for one listener, who hears of each trial once. */
public final class ProgressTracker {
  private final Set<String> finishedNames = new HashSet<>();
  private final Set<String> toldNotes = new HashSet<>();
  private final Clock clock;
  private @Nullable Update previous;

  public ProgressTracker(Clock clock) {
    this.clock = clock;
  }

  /** Starts another wait, whose first update tells how things stand. */
  public synchronized void restart() {
    previous = null;
    toldNotes.clear();
  }

  public synchronized Update next(Snapshot seen) {
    Snapshot snapshot = seen.withNotes(Insights.unreportedCost(seen));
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
            || !snapshot.study().budget().equals(previous.snapshot().study().budget())
            || !Latest.trials(snapshot).equals(Latest.trials(previous.snapshot()))
            || snapshot.state() != previous.snapshot().state();
    previous =
        new Update(
            snapshot,
            snapshot.finished(),
            running,
            snapshot.count(TrialState.FAILED),
            previous == null || !finished.isEmpty()
                ? Suppliers.memoize(() -> Optional.ofNullable(snapshot.leaderboard().first()))
                : previous.winner(),
            timeLeft(snapshot),
            finished,
            notes,
            changed);
    return previous;
  }

  /**
   * Assumes that trials take as long as those so far on average, and that one that has overrun that
   * will take as much again as it has overrun. A time budget bounds all but the trials that run.
   */
  private @Nullable Duration timeLeft(Snapshot snapshot) {
    Budget budget = snapshot.study().budget();
    int done = snapshot.finished();
    if (snapshot.state() != ExperimentState.RUNNING) {
      return Duration.ZERO;
    }
    Duration allowed = snapshot.budgetLeft();
    if (done == 0 || (allowed == null && budget.maxTrials() == Integer.MAX_VALUE)) {
      return allowed;
    }
    double usual = millis(snapshot, TrialState::isFinished).average().orElse(0);
    double[] running = millis(snapshot, TrialState.RUNNING::equals).toArray();
    double[] overrun = Arrays.stream(running).filter(each -> each > usual).toArray();
    double mean = (usual * done + Arrays.stream(overrun).sum()) / (done + overrun.length);
    DoubleSummaryStatistics rests =
        Arrays.stream(running).map(each -> Math.abs(usual - each)).summaryStatistics();
    // A local search ends with its space. Katib's may go over it again, and NAS has no dimensions.
    long points = Engine.capacity(snapshot.study());
    boolean repeats = snapshot.trials().size() > points;
    long remaining = (repeats ? budget.maxTrials() : Math.min(budget.maxTrials(), points)) - done;
    double work = rests.getSum() + mean * (double) Math.max(0, remaining - running.length);
    double millis = work / (double) Math.max(1, Math.min(budget.parallelTrials(), remaining));
    if (allowed != null) {
      // With no limit on trials, the budget is used however quick they are.
      double most = (double) allowed.toMillis();
      millis =
          Math.min(budget.maxTrials(), points) == Integer.MAX_VALUE ? most : Math.min(millis, most);
    }
    return Duration.ofMillis((long) Math.max(millis, rests.getMax()));
  }

  private DoubleStream millis(Snapshot snapshot, Predicate<TrialState> state) {
    return snapshot.trials().stream()
        .filter(trial -> state.test(trial.state()))
        .mapToDouble(trial -> (double) trial.duration(clock).toMillis());
  }
}
