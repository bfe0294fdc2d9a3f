package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.engine.RankedPoint.Doubt;
import io.katib4j.tune.internal.search.Neighbours;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The verdict: the points of a search, best first, as a function of the study and the trials'
 * records alone. Whatever names a winner, a front or a gain asks it.
 */
public final class Leaderboard {
  /** The chance that a point which is on a bound passes for one within it. */
  private static final double RISK = 0.05;

  final Reliability reliability;

  private final Goal goal;
  private final Protocol protocol;
  private final Map<String, MetricEstimates> ofMetrics = new LinkedHashMap<>();
  private final MetricEstimates objective;
  private final List<RankedPoint> all;
  private final List<RankedPoint> passedOver;
  private final int finalists;

  public Leaderboard(Study study, List<TrialRecord> trials) {
    this(study, new Repeats(study, trials).group(trials), metric -> new Neighbours(study));
  }

  private Leaderboard(
      Study study, List<PointTrials> points, Function<String, Neighbours> neighbours) {
    this(study, points, sample(study, points), neighbours);
  }

  /** Ranks some of the points. A {@link #sample} of all tells what to expect near each. */
  Leaderboard(
      Study study,
      List<PointTrials> given,
      List<PointTrials> sample,
      Function<String, Neighbours> neighbours) {
    this.goal = study.goal();
    this.protocol = study.protocol();
    List<PointTrials> points = given.stream().filter(each -> !each.counted.isEmpty()).toList();
    List<PointTrials> measured = protocol.repeats() == 1 ? List.of() : points;
    Stream.concat(
            goal.aims().stream(),
            goal.constraints().stream().map(each -> new Goal.Aim(each.metric(), !each.atMost())))
        .forEach(
            aim ->
                ofMetrics.computeIfAbsent(
                    aim.metric(),
                    metric ->
                        new MetricEstimates(
                            study, aim, measured, sample, neighbours.apply(metric))));
    this.objective = estimates(goal.metric());
    this.reliability = new Reliability(measured, neighbours.apply(goal.metric()));
    List<RankedPoint> sorted = new ArrayList<>(points.stream().map(this::place).toList());
    sorted.sort(
        Comparator.comparing((RankedPoint each) -> !each.isFeasible())
            .thenComparing(this::isPartial)
            .thenComparing(each -> each.doubt() == Doubt.FAILING)
            .thenComparing(RankedPoint::summary, Judge.order(goal)));
    int winner = winner(sorted);
    this.passedOver = List.copyOf(sorted.subList(0, winner));
    Collections.rotate(sorted.subList(0, Math.min(winner + 1, sorted.size())), 1);
    this.all = List.copyOf(sorted);
    this.finalists = hasIntervals() ? finalists() : 1;
  }

  /**
   * Returns points to learn from. They go by position, as the best would pass luck off as truth.
   */
  static List<PointTrials> sample(Study study, List<PointTrials> points) {
    List<PointTrials> usable =
        points.stream()
            .filter(each -> study.protocol().repeats() > 1 && each.counted.containsKey(0))
            .filter(each -> !study.protocol().isBaseline(each.parameters()))
            .toList();
    int count = Math.min(usable.size(), Neighbours.MAX_MODELLED);
    return Stream.iterate(0L, i -> i < count, i -> i + 1)
        .map(i -> usable.get((int) (i * usable.size() / count)))
        .toList();
  }

  /** Returns every point that has a result. Those that break a constraint come last. */
  public List<RankedPoint> all() {
    return all;
  }

  /** Returns the points that meet the constraints. */
  public List<RankedPoint> ranking() {
    return all.stream().filter(RankedPoint::isFeasible).toList();
  }

  /** Returns the winner: the best of the points that are least in doubt. */
  public @Nullable RankedPoint first() {
    return all.isEmpty() || !all.get(0).isFeasible() ? null : all.get(0);
  }

  public @Nullable RankedPoint baseline() {
    return all.stream()
        .filter(each -> protocol.isBaseline(each.parameters()))
        .findFirst()
        .orElse(null);
  }

  /** Returns a trial of each point of the Pareto front. */
  public List<TrialRecord> front() {
    Map<Integer, TrialRecord> typical = new HashMap<>();
    List<TrialRecord> summaries = new ArrayList<>();
    for (RankedPoint each : ranking()) {
      boolean barred = each.doubt() == Doubt.UNPROVEN || each.doubt() == Doubt.FAILING;
      if (!passedOver.contains(each) && (!barred || each.doubt() == all.get(0).doubt())) {
        typical.put(each.typical().number(), each.typical());
        summaries.add(each.summary());
      }
    }
    return Judge.front(goal, summaries).stream()
        .map(each -> requireNonNull(typical.get(each.number())))
        .toList();
  }

  /** Returns whether repeats have been run, and so intervals are known. */
  public boolean hasIntervals() {
    return objective.noise.freedom > 0;
  }

  /** Returns whether two runs of a point have ever differed in a metric that is judged. */
  public boolean isNoisy() {
    return ofMetrics.values().stream().anyMatch(each -> each.noise.isSeen);
  }

  public double mean(RankedPoint point) {
    return point.summary().objective(goal);
  }

  /**
   * Returns a point's estimate with its interval. Neighbours allow for the choice among first runs,
   * and wider margins for that among finalists.
   */
  public Interval interval(RankedPoint point) {
    Interval losses =
        objective.around(
            mean(point),
            hasIntervals() ? objective.noise.margin(runs(point), finalists) : Double.NaN);
    return goal.maximize() ? losses.negated() : losses;
  }

  /** Returns by how much a point is worse than the first. */
  public Interval gap(RankedPoint point) {
    return gap(point, all.get(0), Math.max(1, finalists - 1));
  }

  private Interval gap(RankedPoint point, RankedPoint from, int comparisons) {
    if (point.equals(from)) {
      return objective.around(0, hasIntervals() ? 0 : Double.NaN);
    }
    // What a repeat shifts, it shifts for both.
    Function<RankedPoint, Interval> own =
        each ->
            objective.around(
                mean(each),
                hasIntervals()
                    ? objective.noise.quantile(0.025 / comparisons)
                        * Math.sqrt(objective.noise.error(runs(each)))
                    : Double.NaN);
    return own.apply(point).minus(own.apply(from));
  }

  /** Returns whether a point is not shown to be worse than the first. */
  public boolean isTied(RankedPoint point) {
    return !(gap(point).low() > 0)
        && (point.doubt() != Doubt.FAILING || all.get(0).doubt() == Doubt.FAILING);
  }

  /** Returns whether a point's objective is one that it would not have kept, had it gone on. */
  public boolean isPartial(RankedPoint point) {
    return Judge.isPartial(goal, point.summary());
  }

  MetricEstimates estimates(String metric) {
    return requireNonNull(ofMetrics.get(metric));
  }

  Noise.Runs runs(RankedPoint point) {
    return requireNonNull(objective.runs(point.point));
  }

  /**
   * Returns how far a point's estimate is from being shown to meet a constraint, on the scale of
   * that metric's noise, once it has so many further runs. That is at most 0 if it is shown.
   */
  double shortfall(PointTrials point, Goal.Constraint constraint, int further) {
    MetricEstimates ofMetric = estimates(constraint.metric());
    Noise.Runs runs = ofMetric.runs(point);
    double estimate = ofMetric.estimate(point);
    if (runs == null || !ofMetric.noise.isSeen) {
      return constraint.violation(estimate) <= 0 ? 0 : Double.POSITIVE_INFINITY;
    }
    double beyond = ofMetric.place(estimate) - ofMetric.place(constraint.bound());
    return (constraint.atMost() != ofMetric.aim.maximize() ? beyond : -beyond)
        + ofMetric.noise.decisiveQuantile(RISK)
            * Math.sqrt(ofMetric.noise.totalError(runs, further));
  }

  private RankedPoint place(PointTrials point) {
    List<TrialRecord> counted = List.copyOf(point.counted.values());
    if (protocol.repeats() == 1) {
      TrialRecord only = counted.get(0);
      return new RankedPoint(point, only, only, Judge.isFeasible(goal, only), Doubt.NONE);
    }
    Map<String, Double> estimates = new HashMap<>();
    ofMetrics.forEach((metric, ofMetric) -> estimates.put(metric, ofMetric.estimate(point)));
    double estimate = requireNonNull(estimates.get(goal.metric()));
    TrialRecord typical =
        Collections.min(
            counted,
            Comparator.comparing((TrialRecord trial) -> !Judge.isFeasible(goal, trial))
                .thenComparingDouble(trial -> Math.abs(trial.objective(goal) - estimate)));
    TrialRecord summary = typical.summarizing(goal, counted, estimates);
    return new RankedPoint(
        point,
        summary,
        typical,
        Judge.isFeasible(goal, summary) && Judge.isFeasible(goal, typical),
        doubt(point));
  }

  private Doubt doubt(PointTrials point) {
    if (reliability.isFailing(point)) {
      return Doubt.FAILING;
    } else if (reliability.isUntested(point)) {
      return reliability.suspicion(point) > 1 ? Doubt.SUSPECT : Doubt.UNTESTED;
    }
    return goal.constraints().stream().allMatch(each -> shortfall(point, each, 0) <= 0)
        ? Doubt.NONE
        : Doubt.UNPROVEN;
  }

  /** Returns where the winner stands among points that are in the order of their estimates. */
  private int winner(List<RankedPoint> sorted) {
    List<RankedPoint> peers =
        sorted.stream()
            .takeWhile(each -> each.isFeasible() && isPartial(each) == isPartial(sorted.get(0)))
            .toList();
    if (peers.isEmpty()) {
      return 0;
    }
    RankedPoint best = Collections.min(peers, Comparator.comparing(RankedPoint::doubt));
    // One that has failed wins only if it is clearly better than the repeated ones that have not.
    return peers.indexOf(
        reliability.faults(best.point) == 0
            ? best
            : peers.stream()
                .filter(each -> each.doubt() == best.doubt() && each.runs() > 1)
                .filter(each -> reliability.faults(each.point) == 0)
                .filter(each -> gap(each, best, 1).low() <= 0)
                .findFirst()
                .orElse(best));
  }

  private int finalists() {
    RankedPoint leader = all.get(0);
    return (int)
        Math.max(
            1,
            all.stream()
                .filter(each -> each.isFeasible() && each.runs() >= Math.max(2, leader.runs() / 2))
                .filter(each -> gap(each, leader, 1).low() <= 0)
                .count());
  }
}
