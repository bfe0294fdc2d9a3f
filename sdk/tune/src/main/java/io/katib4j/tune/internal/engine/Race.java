package io.katib4j.tune.internal.engine;

import io.katib4j.tune.internal.search.Neighbours;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Spends repeats where they can change the winner: on the challenger that could most easily take
 * the lead, and on the leader so that the two stay paired.
 */
final class Race {
  /** While the search goes on, repeats get this share of its trials. */
  private static final double SHARE = 0.12;

  /** In this last part of the budget they get all that they need. */
  private static final double LAST_STRETCH = 0.3;

  private static final int POINTS_BEFORE_REPEATS = 10;

  /** If so many repeats change nothing, there is no noise. */
  private static final int MOST_PROBES = 3;

  /** A challenger is given up if its further runs would have to move it by more deviations. */
  private static final double HOPE = 2;

  final Repeats repeats;
  private final Study study;
  private final int most;
  private @Nullable Neighbours neighbours;
  private @Nullable Leaderboard board;

  Race(Study study) {
    this.study = study;
    this.most = study.protocol().repeats();
    this.repeats = new Repeats(study, List.of());
  }

  void put(TrialRecord trial) {
    repeats.put(trial);
    board = null;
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
      return toSettle(budget);
    }
    boolean due =
        repeats.points() >= POINTS_BEFORE_REPEATS
            && repeats.count() < SHARE * (repeats.points() + repeats.count());
    Placing leader = due || study.goal().target() != null ? board().first() : null;
    if (leader != null && study.goal().reachedBy(board().mean(leader)) && isOpen(leader)) {
      return leader.parameters();
    }
    return due ? choose(budget, false) : null;
  }

  /** Returns the point to run again before a winner is named, or null if it is settled. */
  @Nullable Map<String, String> toSettle(Budget budget) {
    return most == 1 ? null : choose(budget, true);
  }

  /** Returns the best point that may run again, worth it or not; or null. */
  @Nullable Map<String, String> any() {
    return most == 1
        ? null
        : Stream.concat(board().all().stream().map(Placing::trials), repeats.byPoint().stream())
            .filter(trials -> trials.size() < most)
            .map(trials -> trials.get(0).parameters())
            .findFirst()
            .orElse(null);
  }

  /** Returns what stands for a trial's point once all its repeats have ended, or else null. */
  @Nullable TrialRecord outcome(TrialRecord trial) {
    if (most == 1) {
      return trial;
    }
    Goal goal = study.goal();
    List<TrialRecord> whole =
        repeats.trials(trial.parameters()).stream()
            .filter(each -> Double.isFinite(each.objective(goal)))
            .toList();
    return whole.size() < most
        ? null
        : trial.averaged(
            goal,
            whole,
            whole.stream().mapToDouble(each -> each.objective(goal)).average().orElseThrow());
  }

  private @Nullable Map<String, String> choose(Budget budget, boolean closing) {
    List<Placing> field =
        board().ranking().stream()
            .filter(each -> !Judge.isPartial(study.goal(), each.summary()))
            .toList();
    if (field.isEmpty()) {
      return null;
    }
    Placing leader = field.get(0);
    Stream<Placing> wanted;
    if (repeats.count() < Math.max(1, Math.min(MOST_PROBES, budget.maxTrials() / 5))) {
      wanted = field.stream().sorted(Comparator.comparingInt(each -> each.trials().size()));
    } else if (!board().isNoisy()) {
      wanted = Stream.of(leader).filter(each -> study.goal().reachedBy(board().mean(each)));
    } else {
      wanted = contenders(field, left(budget) <= most - leader.trials().size(), closing);
    }
    return wanted.filter(this::isOpen).map(Placing::parameters).findFirst().orElse(null);
  }

  /** Returns those that deserve a run, in order. */
  private Stream<Placing> contenders(List<Placing> field, boolean lastCall, boolean closing) {
    Placing leader = field.get(0);
    int lead = leader.trials().size();
    Placing baseline = board().baseline();
    boolean baselineLags = baseline != null && baseline.trials().size() < lead;
    Placing challenger =
        field.stream()
            .skip(1)
            .filter(each -> isOpen(each) && board().gap(each) < hope(each, leader))
            .min(Comparator.comparingDouble(each -> board().gap(each) - hope(each, leader)))
            .orElse(null);
    List<Placing> wanted = new ArrayList<>();
    if (lastCall || (challenger != null && lead <= challenger.trials().size())) {
      wanted.add(leader);
    }
    if (baseline != null && baselineLags && closing && board().isTied(baseline)) {
      wanted.add(baseline);
    }
    if (challenger != null) {
      wanted.add(challenger);
    }
    if (closing) {
      wanted.add(leader);
      if (baseline != null && baselineLags) {
        wanted.add(baseline);
      }
    }
    return wanted.stream();
  }

  /** Returns how far the runs that two points have left could close the gap between them. */
  private double hope(Placing challenger, Placing leader) {
    Noise noise = board().noise;
    double variance =
        Stream.of(challenger, leader)
            .mapToDouble(
                each ->
                    noise.movement(
                        board().runs(each), each.trials().size(), most - each.trials().size()))
            .sum();
    // A variance from few runs may be far too small.
    return HOPE * Math.sqrt(variance * (1 + 3.0 / noise.freedom));
  }

  private boolean isOpen(Placing point) {
    return point.trials().size() < most;
  }

  private int left(Budget budget) {
    return budget.maxTrials() - repeats.points() - repeats.count();
  }

  private Leaderboard board() {
    if (board == null) {
      neighbours = neighbours != null ? neighbours : new Neighbours(study);
      board = new Leaderboard(study, List.of(), repeats, neighbours);
    }
    return board;
  }
}
