package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collection;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Which trials ran the same point. Trials are put in the order of their numbers, and again later.
 */
public final class Repeats {
  /** In standard errors. */
  private static final double CLEARANCE = 2.5;

  private final Goal goal;
  private final int most;
  private final boolean repeated;

  /** By constraint, half the squares by which repeats have differed from their first runs. */
  private final List<DoubleSummaryStatistics> scatter;

  private final NavigableMap<Integer, TrialRecord> firstRuns = new TreeMap<>();
  private final Map<Map<String, String>, NavigableMap<Integer, TrialRecord>> byPoint =
      new LinkedHashMap<>();
  private int trials;
  private boolean hasFailed;

  public Repeats(Study study, List<TrialRecord> trials) {
    this.goal = study.goal();
    this.most = study.protocol().repeats();
    this.repeated = most > 1;
    this.scatter = goal.constraints().stream().map(each -> new DoubleSummaryStatistics()).toList();
    trials.forEach(this::put);
  }

  /** Returns the seed of one repeat, which is the same for every point. */
  public static long seed(Study study, int repeat) {
    return RepeatSeed.of(study.seed(), repeat).seed;
  }

  /** Returns how many trials of the same point came before a trial. */
  public int of(TrialRecord trial) {
    NavigableMap<Integer, TrialRecord> same = byPoint.get(trial.parameters());
    return same == null ? 0 : same.headMap(trial.number()).size();
  }

  /** Without repeats it keeps none. */
  void put(TrialRecord trial) {
    if (!repeated) {
      return;
    }
    NavigableMap<Integer, TrialRecord> same =
        byPoint.computeIfAbsent(trial.parameters(), point -> new TreeMap<>());
    trials += same.put(trial.number(), trial) == null ? 1 : 0;
    if (same.firstKey() == trial.number()) {
      firstRuns.put(trial.number(), trial);
    } else {
      hasFailed |= trial.state() == TrialState.FAILED;
      for (int i = 0; i < scatter.size() && trial.state() == TrialState.SUCCEEDED; i++) {
        String metric = goal.constraints().get(i).metric();
        TrialRecord first = same.firstEntry().getValue();
        double difference = trial.judged(goal, metric) - first.judged(goal, metric);
        if (Double.isFinite(difference) && first.state() == TrialState.SUCCEEDED) {
          scatter.get(i).accept(difference * difference / 2);
        }
      }
    }
  }

  /**
   * Returns roughly how far inside a constraint's bound a point must be, for all its runs to show
   * it.
   */
  double clearance(int constraint) {
    return CLEARANCE * Math.sqrt(scatter.get(constraint).getAverage() / most);
  }

  /** Groups the trials that it was made with. Without repeats, each is a point of its own. */
  List<PointTrials> group(List<TrialRecord> all) {
    return repeated
        ? pointsUpTo(Integer.MAX_VALUE)
        : all.stream().map(trial -> new PointTrials(goal, List.of(trial))).toList();
  }

  PointTrials point(Map<String, String> parameters) {
    return new PointTrials(goal, List.copyOf(requireNonNull(byPoint.get(parameters)).values()));
  }

  /** Returns the points, without the trials after that number. */
  List<PointTrials> pointsUpTo(int number) {
    return byPoint.values().stream()
        .filter(same -> same.firstKey() <= number)
        .map(same -> new PointTrials(goal, List.copyOf(same.headMap(number, true).values())))
        .toList();
  }

  Collection<TrialRecord> firstRunsAfter(int number) {
    return firstRuns.tailMap(number, false).values();
  }

  @Nullable Map<String, String> firstWithFewerThan(int runs) {
    return byPoint.entrySet().stream()
        .filter(each -> each.getValue().size() < runs)
        .map(Map.Entry::getKey)
        .findFirst()
        .orElse(null);
  }

  /** Returns whether a trial has failed that is not the first of its point. */
  boolean hasFailed() {
    return hasFailed;
  }

  int points() {
    return byPoint.size();
  }

  /** Returns how many trials are not the first of their point. */
  int count() {
    return trials - points();
  }
}
