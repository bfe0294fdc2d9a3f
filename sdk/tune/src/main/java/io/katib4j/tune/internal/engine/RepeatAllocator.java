package io.katib4j.tune.internal.engine;

import io.katib4j.tune.internal.engine.RankedPoint.Doubt;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.hipparchus.distribution.continuous.NormalDistribution;
import org.jspecify.annotations.Nullable;

/**
 * Spends repeats where they can change the winner: on the challenger that could most easily take
 * the lead, and on the leader so that the two stay paired.
 */
final class RepeatAllocator {
  /** While the search goes on, repeats get this share of its trials. */
  private static final double SHARE = 0.12;

  /** In this last part of the budget they get all that they need. */
  private static final double LAST_STRETCH = 0.3;

  private static final int POINTS_BEFORE_REPEATS = 10;

  /** So many repeats measure the noise before the allocation goes by it. */
  private static final int PROBES = 3;

  /** While no noise has been seen, one trial in so many may look for it. */
  private static final int TRIALS_PER_PROBE = 5;

  /** If so many runs of a point are alike, no further fold is expected to differ. */
  private static final int MOST_ALIKE = 10;

  /** A challenger is given up if its further runs would have to move it by more deviations. */
  private static final double HOPE = 2;

  private static final NormalDistribution NORMAL = new NormalDistribution();

  final Repeats repeats;

  private final Study study;
  private final Goal goal;
  private final int most;
  private final Shortlist shortlist;
  private boolean nearGoal;

  RepeatAllocator(Study study) {
    this.study = study;
    this.goal = study.goal();
    this.most = study.protocol().repeats();
    this.repeats = new Repeats(study, List.of());
    this.shortlist = new Shortlist(study, repeats);
  }

  void put(TrialRecord trial) {
    repeats.put(trial);
    shortlist.changed();
    nearGoal |=
        !Judge.isPartial(goal, trial)
            && goal.reachedBy(trial.objective(goal))
            && Judge.isFeasible(goal, trial);
  }

  /** Returns whether the winner meets the goal, beyond doubt and after all its runs. */
  boolean hasReachedGoal() {
    if (most == 1 || !nearGoal) {
      return nearGoal;
    }
    RankedPoint leader = board().first();
    return leader != null
        && leader.point.ended() == most
        && leader.doubt() == Doubt.NONE
        && meetsGoal(leader);
  }

  /** Returns the point to run again in the place of a new one, or null. */
  @Nullable Map<String, String> meanwhile(Budget budget, long spentMillis) {
    int first = study.queued().size() + (study.protocol().baseline().isEmpty() ? 0 : 1);
    if (most == 1 || repeats.points() < Math.max(2, first)) {
      return null;
    }
    Long time = budget.timeMillis();
    if (left(budget) <= LAST_STRETCH * budget.maxTrials()
        || (time != null && (double) (time - spentMillis) <= LAST_STRETCH * (double) time)) {
      return choose(budget, true, true);
    }
    RankedPoint leader = nearGoal ? board().first() : null;
    if (leader != null && meetsGoal(leader) && isOpen(leader)) {
      return leader.parameters();
    }
    boolean due =
        repeats.points() >= POINTS_BEFORE_REPEATS
            && repeats.count() < SHARE * (repeats.points() + repeats.count());
    return due ? choose(budget, false, true) : null;
  }

  /** Returns the point to run again before a winner is named, or null if it is settled. */
  @Nullable Map<String, String> toSettle(Budget budget) {
    return most == 1 ? null : choose(budget, true, false);
  }

  /** Returns the best point that may run again, worth it or not; or null. */
  @Nullable Map<String, String> any() {
    return most == 1
        ? null
        : board().all().stream()
            .filter(this::isOpen)
            .map(RankedPoint::parameters)
            .findFirst()
            .orElseGet(() -> repeats.firstWithFewerThan(most));
  }

  private @Nullable Map<String, String> choose(Budget budget, boolean closing, boolean exploring) {
    List<RankedPoint> field =
        board().all().stream().filter(each -> !board().isPartial(each)).toList();
    if (field.isEmpty()) {
      return null;
    }
    RankedPoint leader = field.get(0);
    Stream<RankedPoint> wanted;
    int probes = Math.max(1, budget.maxTrials() / TRIALS_PER_PROBE);
    Stream<RankedPoint> eligible =
        field.stream().filter(each -> each.isFeasible() || (closing && !leader.isFeasible()));
    if (!board().isNoisy() && !repeats.hasFailed()) {
      // Some folds may tie, so one point runs them all, and in the end the winner too.
      int depth = Math.min(most, MOST_ALIKE);
      boolean probed = field.stream().anyMatch(each -> each.trials().size() >= depth);
      int lacking = depth - leader.trials().size();
      boolean lastCall = lacking > 0 && (left(budget) <= lacking || !exploring);
      wanted =
          meetsGoal(leader)
              ? Stream.of(leader)
              : repeats.count() >= probes
                  ? Stream.empty()
                  : probed
                      ? Stream.of(leader).filter(each -> lastCall && each.isFeasible())
                      : eligible.sorted(Comparator.comparingInt(each -> -each.trials().size()));
    } else if (!repeats.hasFailed() && repeats.count() < Math.min(PROBES, probes)) {
      wanted = eligible.sorted(Comparator.comparingInt(each -> each.trials().size()));
    } else {
      wanted = contenders(field, left(budget), closing);
    }
    return wanted.filter(this::isOpen).map(RankedPoint::parameters).findFirst().orElse(null);
  }

  /** Returns those that deserve a run, in order. */
  private Stream<RankedPoint> contenders(List<RankedPoint> field, int left, boolean closing) {
    RankedPoint leader = field.get(0);
    int lead = leader.trials().size();
    RankedPoint baseline = board().baseline();
    boolean baselineLags = baseline != null && baseline.trials().size() < lead && !isLost(baseline);
    boolean shaky = !leader.isFeasible() || leader.doubt() != Doubt.NONE;
    List<RankedPoint> challengers =
        field.stream()
            .skip(1)
            .filter(each -> isOpen(each) && !isLost(each) && distanceToProof(each) <= HOPE)
            .filter(each -> shaky || lag(each, leader) < 0)
            .sorted(Comparator.comparingDouble(each -> promise(each, leader)))
            .toList();
    RankedPoint challenger =
        challengers.stream().filter(each -> suspicion(each) <= 1).findFirst().orElse(null);
    List<RankedPoint> longShots =
        challengers.stream()
            .sorted(Comparator.comparingDouble(each -> Math.max(1, suspicion(each))))
            .toList();
    List<RankedPoint> wanted = new ArrayList<>();
    if (suspicion(leader) > 1
        && !longShots.isEmpty()
        && suspicion(longShots.get(0)) < suspicion(leader)) {
      // Nothing is known to work, so look for something that does, and give it its runs.
      wanted.add(longShots.get(0));
    }

    if (leader.isFeasible()
        && (left <= most - lead
            || (shaky && distanceToProof(leader) <= 0)
            || (challenger != null
                && isBehind(challenger)
                && lead <= challenger.trials().size()))) {
      wanted.add(leader);
    }
    if (baseline != null
        && baselineLags
        && closing
        && (baseline.runs() == 1 || board().isTied(baseline))) {
      wanted.add(baseline);
    }
    // While there is time to confirm what is found, the way towards failing points is searched.
    if (closing && left > 2 * most && (challenger == null || challenger.runs() > 1)) {
      longShots.stream()
          .filter(each -> suspicion(each) > 1 && !isBehind(each))
          .forEach(wanted::add);
    }
    if (challenger != null) {
      wanted.add(challenger);
    }
    if (closing) {
      Stream.of(leader).filter(RankedPoint::isFeasible).forEach(wanted::add);
      if (baseline != null && baselineLags) {
        wanted.add(baseline);
      }
      wanted.addAll(longShots);
    }
    return wanted.stream();
  }

  /** Returns less for a challenger that could lead by more, and is likelier to be allowed to. */
  private double promise(RankedPoint challenger, RankedPoint leader) {
    double lag = lag(challenger, leader);
    return lag > 0 ? lag : lag * NORMAL.cumulativeProbability(-distanceToProof(challenger));
  }

  /** One that is ahead, and only in doubt, needs no runs of the leader to compare with. */
  private boolean isBehind(RankedPoint challenger) {
    return goal.loss(board().mean(challenger)) >= goal.loss(board().mean(board().all().get(0)));
  }

  /** Returns how far a point would stay behind, if the runs that both have left went its way. */
  private double lag(RankedPoint challenger, RankedPoint leader) {
    MetricEstimates estimates = board().estimates(goal.metric());
    double variance =
        Stream.of(challenger, leader)
            .mapToDouble(each -> movement(estimates, board().runs(each), each))
            .sum();
    return estimates.place(board().mean(challenger))
        - estimates.place(board().mean(leader))
        - HOPE * Math.sqrt(variance);
  }

  /**
   * Returns by how many deviations a point's further runs would have to move it, for it to be shown
   * to meet the constraints.
   */
  private double distanceToProof(RankedPoint point) {
    double furthest = Double.NEGATIVE_INFINITY;
    for (Goal.Constraint constraint : goal.constraints()) {
      MetricEstimates estimates = board().estimates(constraint.metric());
      Noise.Runs runs = estimates.runs(point.point);
      double shortfall = board().shortfall(point.point, constraint, most - point.point.ended());
      double movement = runs == null ? 0 : movement(estimates, runs, point);
      if (shortfall > 0 || movement > 0) {
        furthest = Math.max(furthest, shortfall / Math.sqrt(movement));
      }
    }
    return furthest;
  }

  private double movement(MetricEstimates estimates, Noise.Runs runs, RankedPoint point) {
    int done = point.trials().size();
    // A variance from few runs may be far too small.
    return estimates.noise.movement(runs, done, Math.max(0, most - done))
        * (1 + 3.0 / Math.max(1, estimates.noise.freedom));
  }

  private boolean meetsGoal(RankedPoint point) {
    return point.isFeasible() && !board().isPartial(point) && goal.reachedBy(board().mean(point));
  }

  private double suspicion(RankedPoint point) {
    return board().reliability.suspicion(point.point);
  }

  private boolean isLost(RankedPoint point) {
    return board().reliability.failsOf(point.point, most);
  }

  private boolean isOpen(RankedPoint point) {
    return point.trials().size() < most;
  }

  private int left(Budget budget) {
    return budget.maxTrials() - repeats.points() - repeats.count();
  }

  private Leaderboard board() {
    return shortlist.board();
  }
}
