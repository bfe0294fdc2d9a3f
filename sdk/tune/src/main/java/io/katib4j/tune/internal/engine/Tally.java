package io.katib4j.tune.internal.engine;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.search.Points;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A running count of finished trials, and the rules that end an experiment by it. */
final class Tally {
  final RepeatAllocator allocator;

  private final @Nullable Integer patience;
  private final PatienceCounter gains;
  private final Points points;
  private final Set<List<String>> distinct = new HashSet<>();

  /** Points are compared only once there are enough trials to fill the space. */
  private final List<TrialRecord> uncompared = new ArrayList<>();

  private int finished;
  private int failed;
  private int skipped;

  private @Nullable TrialRecord firstFailed;

  Tally(Study study) {

    this.allocator = new RepeatAllocator(study);
    this.patience = study.protocol().patience();
    this.gains = new PatienceCounter(study.goal());
    this.points = new Points(study);
  }

  /** Counts a trial if it has finished. A finished one is added once. */
  void add(TrialRecord trial) {
    allocator.put(trial);
    if (!trial.state().isFinished()) {
      return;
    }
    finished++;
    skipped += trial.isSkipped() ? 1 : 0;
    uncompared.add(trial);
    if (patience != null && allocator.repeats.of(trial) == 0) {
      gains.add(trial);
    }

    if (trial.state() == TrialState.FAILED) {
      failed++;
      if (firstFailed == null || trial.number() < firstFailed.number()) {
        firstFailed = trial;
      }
    }
  }

  @Nullable Ending ending(Budget budget, long spentMillis) {
    if (allocator.hasReachedGoal()) {
      return success(Ending.Cause.GOAL, "It reached its goal.");
    }
    Integer limit = budget.maxFailedTrials();
    boolean allFailed = failed > 0 && failed == finished;
    boolean atLimit = limit != null && failed >= Math.max(1, limit);
    // On a cluster, a hopeless experiment is ended by setting its limit to the failures so far.
    boolean hopeless =
        limit == null
            ? budget.hopeless(finished, failed) || (allFailed && isSpaceUsed())
            : allFailed && atLimit && limit >= Budget.HOPELESS_FAILURES;
    if (hopeless) {
      return failure(
          Ending.Cause.HOPELESS, "Every trial failed, so it ended after " + failed + ".");
    }
    if (atLimit) {
      return failure(
          Ending.Cause.FAILURES, "Failed trials reached maxFailedTrials (" + limit + ").");
    }
    if (finished >= budget.maxTrials()) {
      return success(Ending.Cause.TRIALS, "It ran all its trials.");
    }
    if (isSpaceUsed() && allocator.toSettle(budget) == null) {
      return success(Ending.Cause.SPACE, "It tried every point of the search space.");
    }
    if (isImpatient() && allocator.toSettle(budget) == null) {
      return success(
          Ending.Cause.PATIENCE,
          "It found no gain in " + patience + " trials, which is its patience.");
    }
    Long timeBudget = budget.timeMillis();
    if (timeBudget != null && spentMillis >= timeBudget) {
      return success(Ending.Cause.TIME, "It used up its time budget.");
    }
    return null;
  }

  /** Returns whether no new point should be tried, for lack of a gain. */
  boolean isImpatient() {
    return patience != null && gains.trialsWithout() >= patience;
  }

  private boolean isSpaceUsed() {
    if (finished == 0 || finished < points.capacity()) {
      return false;
    }
    uncompared.stream()
        .map(TrialRecord::parameters)
        .filter(points::holds)
        .map(points::key)
        .forEach(distinct::add);
    uncompared.clear();
    return distinct.size() >= points.capacity();
  }

  /** However an experiment ends, it has failed if no trial has worked. */
  Ending success(Ending.Cause cause, String message) {
    return failed + skipped == finished
        ? failure(cause, (message + " No trial has succeeded.").strip())
        : new Ending(cause, ExperimentState.SUCCEEDED, message);
  }

  Ending failure(Ending.Cause cause, String message) {
    return new Ending(
        cause,
        ExperimentState.FAILED,
        firstFailed == null ? message : message + " The first failure: " + firstFailed.message());
  }
}
