package io.katib4j.tune.internal.analysis;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Finds the searches whose winner may be no more than lucky. */
final class Luck {
  private static final double DEVIATIONS = 2.3;

  private static final double BEHIND_BY_CHANCE = 0.15;

  private Luck() {}

  static List<String> of(Snapshot snapshot, Importance importance) {
    Study study = snapshot.study();
    List<TrialRecord> trials = Importance.usable(study, snapshot.trials());
    if (trials.stream().map(trial -> trial.objective(study.goal())).distinct().count() < 2) {
      return List.of();
    }
    boolean repeated = study.protocol().repeats() > 1;
    if (importance.hasEnoughTrials()) {
      List<TrialRecord> whole =
          trials.stream().filter(trial -> trial.state() == TrialState.SUCCEEDED).toList();
      return whole.size() >= Importance.LEAST_TRIALS
              && !hasPattern(study, whole)
              && importance.shares().values().stream().allMatch(share -> share == 0)
              && !(repeated && standsOut(snapshot.leaderboard()))
          ? List.of(
              "This search looks like noise: no parameter has an effect that stands out, so the"
                  + " best may be luck. "
                  + (repeated
                      ? "Search other parameters, or make a trial less noisy."
                      : "repeats(5) would measure the noise."))
          : List.of();
    }
    long points = Engine.capacity(study);
    return !repeated && snapshot.finished() == points && study.budget().maxTrials() >= 2 * points
        ? List.of(
            "Each of the "
                + points
                + " points ran once, and the rest of the budget was not used. If the objective is"
                + " noisy, repeats("
                + Math.min(10, study.budget().maxTrials() / points)
                + ") would tell whether they differ.")
        : List.of();
  }

  /**
   * Returns whether trials that are neighbours in some parameter have like ranks (Bartels' test).
   * It sees a narrow optimum that a smooth model misses, and spares most searches that model.
   */
  private static boolean hasPattern(Study study, List<TrialRecord> trials) {
    int count = trials.size();
    double[] values = trials.stream().mapToDouble(trial -> trial.objective(study.goal())).toArray();
    double[] sorted = Arrays.stream(values).sorted().toArray();
    // Equal values find the same place.
    double[] ranks =
        Arrays.stream(values).map(value -> Arrays.binarySearch(sorted, value)).toArray();
    double middle = Arrays.stream(ranks).average().orElseThrow();
    double spread = Arrays.stream(ranks).map(rank -> Math.pow(rank - middle, 2)).sum();
    for (Dimension dimension : study.dimensions()) {
      Factor factor = new Factor(dimension, trials);
      int[] levels = trials.stream().mapToInt(factor::levelIn).toArray();
      List<Integer> order =
          IntStream.range(0, count)
              .boxed()
              .sorted(Comparator.comparingInt(a -> levels[a]))
              .toList();
      double steps =
          IntStream.range(1, count)
              .mapToDouble(i -> Math.pow(ranks[order.get(i)] - ranks[order.get(i - 1)], 2))
              .sum();
      if ((2 - steps / spread) * Math.sqrt(count) / 2 > DEVIATIONS) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns whether the winner is shown to be better than the baseline, or than more points than
   * chance explains.
   */
  private static boolean standsOut(Leaderboard board) {
    List<RankedPoint> ranking = board.ranking();
    RankedPoint baseline = board.baseline();
    return !ranking.isEmpty()
        && ((double) ranking.stream().filter(each -> !board.isTied(each)).count()
                > BEHIND_BY_CHANCE * ranking.size()
            || (baseline != null && !board.isTied(baseline)));
  }
}
