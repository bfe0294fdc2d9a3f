package io.katib4j.tune.internal.engine;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Goal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The trials of one point, sorted by how they count. */
final class PointTrials {
  /** All that ran it or are running it, by repeat. */
  final List<TrialRecord> trials;

  /**
   * Those with a result, by repeat. One that was stopped early gives way to those that were not.
   */
  final Map<Integer, TrialRecord> counted = new LinkedHashMap<>();

  /** The repeats that failed. */
  final int[] failed;

  PointTrials(Goal goal, List<TrialRecord> trials) {
    this.trials = trials;
    boolean whole = trials.stream().anyMatch(each -> each.state() == TrialState.SUCCEEDED);
    for (int repeat = 0; repeat < trials.size(); repeat++) {
      TrialRecord trial = trials.get(repeat);
      if (Double.isFinite(trial.objective(goal))
          && (!whole || trial.state() == TrialState.SUCCEEDED)) {
        counted.put(repeat, trial);
      }
    }
    this.failed =
        IntStream.range(0, trials.size())
            .filter(repeat -> trials.get(repeat).state() == TrialState.FAILED)
            .toArray();
  }

  Map<String, String> parameters() {
    return trials.get(0).parameters();
  }

  /** Returns how many of its trials have a result or have failed. */
  int ended() {
    return counted.size() + failed.length;
  }
}
