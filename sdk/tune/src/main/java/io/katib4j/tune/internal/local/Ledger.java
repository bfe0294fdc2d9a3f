package io.katib4j.tune.internal.local;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A running experiment's trials, and Katib's rules for when it ends. Safe from any thread. */
final class Ledger {
  private final Map<Integer, TrialRecord> trials = new TreeMap<>();
  private final long startedNanos;
  private Study study;
  private int lastNumber;
  private int finished;
  private int failed;
  private boolean goalReached;
  private String firstFailure = "";

  /** Goes on from stored trials, whose time counts against the time budget. */
  Ledger(Study study, List<TrialRecord> stored) {
    this.study = study;
    long spent = 0;
    long until = 0;
    for (TrialRecord trial :
        stored.stream().sorted(Comparator.comparingLong(TrialRecord::startedMillis)).toList()) {
      spent += Math.max(0, trial.finishedMillis() - Math.max(until, trial.startedMillis()));
      until = Math.max(until, trial.finishedMillis());
    }
    this.startedNanos = System.nanoTime() - MILLISECONDS.toNanos(spent);
    stored.forEach(this::put);
  }

  synchronized Study study() {
    return study;
  }

  synchronized void setBudget(Budget budget) {
    study = study.withBudget(budget);
  }

  synchronized int size() {
    return trials.size();
  }

  synchronized int nextNumber() {
    return lastNumber + 1;
  }

  synchronized List<TrialRecord> trials() {
    return List.copyOf(trials.values());
  }

  /** Adds or replaces a trial. A finished one is put once. */
  synchronized void put(TrialRecord trial) {
    trials.put(trial.number(), trial);
    lastNumber = Math.max(lastNumber, trial.number());
    if (trial.state().isFinished()) {
      finished++;
      goalReached |= study.goal().reachedBy(trial.objective(study.goal()));
      if (trial.state() == TrialState.FAILED && failed++ == 0) {
        firstFailure = " The first failure: " + trial.message();
      }
    }
  }

  /** Returns why no more trials should start, or null if they should. */
  synchronized @Nullable Ending ending(boolean spaceExhausted) {
    Budget budget = study.budget();
    Long timeBudget = study.limits().timeBudgetMillis();
    if (goalReached) {
      return new Ending(ExperimentState.SUCCEEDED, "It reached its goal.");
    }
    if (budget.maxFailedTrials() != null && failed >= Math.max(1, budget.maxFailedTrials())) {
      return new Ending(
          ExperimentState.FAILED,
          "Failed trials reached maxFailedTrials ("
              + budget.maxFailedTrials()
              + ")."
              + firstFailure);
    }
    boolean exhausted = spaceExhausted && finished == trials.size();
    if (budget.hopeless(finished, failed)
        || (exhausted && failed == finished && budget.maxFailedTrials() == null)) {
      return new Ending(
          ExperimentState.FAILED,
          "Every trial failed, so it ended after " + failed + "." + firstFailure);
    }
    if (finished >= budget.maxTrials()) {
      return new Ending(ExperimentState.SUCCEEDED, "It ran all its trials.");
    }
    if (exhausted) {
      return new Ending(ExperimentState.SUCCEEDED, "It tried every point of the search space.");
    }
    if (timeBudget != null
        && NANOSECONDS.toMillis(System.nanoTime() - startedNanos) >= timeBudget) {
      return new Ending(ExperimentState.SUCCEEDED, "It used up its time budget.");
    }
    return null;
  }

  record Ending(ExperimentState state, String message) {}
}
