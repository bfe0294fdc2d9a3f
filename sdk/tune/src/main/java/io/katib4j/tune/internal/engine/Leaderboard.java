package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.search.Neighbours;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Protocol;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The points of a search, best first, with what repeats have shown of each. */
public final class Leaderboard {
  /** Leaves room for sums of squares. */
  private static final double LARGEST = 1e100;

  final Noise noise;
  private final Goal goal;
  private final Protocol protocol;
  private final Map<Map<String, String>, Noise.Runs> results = new LinkedHashMap<>();
  private final List<Placing> all;

  public Leaderboard(Study study, List<TrialRecord> trials) {
    this(study, trials, new Repeats(study, trials), null);
  }

  Leaderboard(
      Study study, List<TrialRecord> trials, Repeats repeats, @Nullable Neighbours neighbours) {
    this.goal = study.goal();
    this.protocol = study.protocol();
    List<List<TrialRecord>> points = repeats.byPoint();
    Map<Map<String, String>, Neighbours.Guess> guesses =
        repeats.count() == 0
            ? Map.of()
            : (neighbours != null ? neighbours : new Neighbours(study)).guess(firstLosses(points));
    for (List<TrialRecord> point : points) {
      Map<Integer, Double> losses = new LinkedHashMap<>();
      counted(point).forEach(trial -> losses.put(point.indexOf(trial), loss(trial)));
      if (!losses.isEmpty()) {
        Map<String, String> values = point.get(0).parameters();
        results.put(values, new Noise.Runs(losses, guesses.get(values)));
      }
    }
    this.noise = new Noise(List.copyOf(results.values()));
    Stream<Placing> placings =
        protocol.repeats() == 1
            ? trials.stream()
                .filter(this::hasResult)
                .map(each -> new Placing(List.of(each), each, each, 1, Double.NaN, Double.NaN))
            : results.keySet().stream().map(repeats::trials).map(this::place);
    List<Placing> sorted =
        placings.sorted(Comparator.comparing(Placing::summary, Judge.order(goal))).toList();
    this.all = noise.freedom == 0 ? sorted : withMargins(sorted);
  }

  /** Returns every point that has a result. Those that break a constraint come last. */
  public List<Placing> all() {
    return all;
  }

  /** Returns the points that meet the constraints. */
  public List<Placing> ranking() {
    return all.stream().filter(each -> Judge.isFeasible(goal, each.summary())).toList();
  }

  public @Nullable Placing first() {
    return all.isEmpty() || !Judge.isFeasible(goal, all.get(0).summary()) ? null : all.get(0);
  }

  public @Nullable Placing baseline() {
    return all.stream()
        .filter(each -> protocol.isBaseline(each.parameters()))
        .findFirst()
        .orElse(null);
  }

  /** Returns a trial of each point of the Pareto front. */
  public List<TrialRecord> front() {
    Map<Integer, TrialRecord> typical = new HashMap<>();
    all.forEach(each -> typical.put(each.typical().number(), each.typical()));
    return Judge.front(goal, all.stream().map(Placing::summary).toList()).stream()
        .map(each -> requireNonNull(typical.get(each.number())))
        .toList();
  }

  /** Returns whether repeats have been run, and so intervals are known. */
  public boolean hasIntervals() {
    return noise.freedom > 0;
  }

  /** Returns whether two runs of a point have ever differed. */
  public boolean isNoisy() {
    return noise.isSeen;
  }

  public double mean(Placing point) {
    return point.summary().objective(goal);
  }

  /** Returns by how much a point is worse than the first. */
  public double gap(Placing point) {
    return goal.loss(mean(point)) - goal.loss(mean(all.get(0)));
  }

  /** Returns whether a point is not shown to be worse than the first. */
  public boolean isTied(Placing point) {
    return !(gap(point) > point.gapMargin());
  }

  Noise.Runs runs(Placing point) {
    return requireNonNull(results.get(point.parameters()));
  }

  /** First runs alone are alike: all have one seed, and none was chosen for its value. */
  private Map<Map<String, String>, Double> firstLosses(List<List<TrialRecord>> points) {
    Map<Map<String, String>, Double> losses = new LinkedHashMap<>();
    points.stream()
        .map(point -> point.get(0))
        .filter(trial -> hasResult(trial) && !protocol.isBaseline(trial.parameters()))
        .forEach(trial -> losses.put(trial.parameters(), loss(trial)));
    return losses;
  }

  /** A run that was stopped early gives way to those that were not. */
  private List<TrialRecord> counted(List<TrialRecord> point) {
    List<TrialRecord> ended = point.stream().filter(this::hasResult).toList();
    List<TrialRecord> whole =
        ended.stream().filter(trial -> trial.state() == TrialState.SUCCEEDED).toList();
    return whole.isEmpty() ? ended : whole;
  }

  private Placing place(List<TrialRecord> point) {
    List<TrialRecord> counted = counted(point);
    Noise.Runs runs = requireNonNull(results.get(point.get(0).parameters()));
    double estimate = noise.isSeen ? goal.loss(noise.loss(runs)) : counted.get(0).objective(goal);
    TrialRecord typical =
        Collections.min(
            counted,
            Comparator.comparing((TrialRecord trial) -> !Judge.isFeasible(goal, trial))
                .thenComparingDouble(trial -> Math.abs(trial.objective(goal) - estimate)));
    TrialRecord summary = typical.averaged(goal, counted, estimate);
    return new Placing(point, summary, typical, counted.size(), Double.NaN, Double.NaN);
  }

  /**
   * Neighbours allow for the choice among first runs, and wider margins for that among finalists.
   */
  private List<Placing> withMargins(List<Placing> sorted) {
    Noise.Runs leader = runs(sorted.get(0));
    ToDoubleFunction<Placing> gapError =
        each -> Math.sqrt(noise.error(leader) + noise.error(runs(each)));
    double plain = Noise.quantile(noise.freedom, 1);
    int finalists =
        (int)
            sorted.stream()
                .filter(each -> each.runs() >= Math.max(2, leader.count() / 2))
                .filter(
                    each ->
                        noise.loss(runs(each)) - noise.loss(leader)
                            <= plain * gapError.applyAsDouble(each))
                .count();
    int rivals = Math.max(1, finalists);
    double wide = Noise.quantile(noise.freedom, Math.max(1, finalists - 1));
    // Most points ran once and share one margin, whose quantile is slow to find.
    Map<Double, Double> margins = new HashMap<>();
    return sorted.stream()
        .map(
            each ->
                new Placing(
                    each.trials(),
                    each.summary(),
                    each.typical(),
                    each.runs(),
                    margins.computeIfAbsent(
                        noise.error(runs(each)), error -> noise.margin(runs(each), rivals)),
                    wide * gapError.applyAsDouble(each)))
        .toList();
  }

  private boolean hasResult(TrialRecord trial) {
    return Double.isFinite(trial.objective(goal));
  }

  private double loss(TrialRecord trial) {
    return Math.max(-LARGEST, Math.min(LARGEST, goal.loss(trial.objective(goal))));
  }
}
