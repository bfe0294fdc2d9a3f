package io.katib4j.tune.internal.analysis;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Repeats;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How much each parameter matters to the first objective. See {@code docs/results.md}. It fits its
 * model once, when first asked. Not safe for use from several threads.
 */
public final class Importance {
  /** The fewest trials with an objective from which anything is said. */
  public static final int LEAST_TRIALS = 10;

  /** The method, for a reader of the report. */
  public static final String METHOD =
      "Method: each parameter's share of the total-effect Sobol indices, which count interactions,"
          + " of a Gaussian process fitted to the trials and read evenly over the ranges they"
          + " covered. Failed trials are left out, diverged ones count as merely bad, and a"
          + " parameter whose effect the trials cannot establish gets 0.";

  private static final int SURE_TRIALS = 30;

  private final Study study;
  private final List<TrialRecord> all;
  private final List<TrialRecord> trials;
  private @Nullable Landscape landscape;

  public Importance(Study study, List<TrialRecord> trials) {
    this.study = study;
    this.all = trials;
    this.trials = usable(study, trials);
  }

  /**
   * Returns every parameter's share, the largest first. The shares add up to 1, or are all 0 if
   * nothing is seen to matter. It is empty with fewer than {@link #LEAST_TRIALS} usable trials.
   */
  public Map<String, Double> shares() {
    if (!hasEnoughTrials()) {
      return Map.of();
    }
    double[] shares = landscape().shares;
    Map<String, Double> byName = new LinkedHashMap<>();
    IntStream.range(0, shares.length)
        .boxed()
        .sorted(Comparator.comparingDouble(i -> -shares[i]))
        .forEachOrdered(i -> byName.put(study.dimensions().get(i).name(), shares[i]));
    return Collections.unmodifiableMap(byName);
  }

  /** Says so if the shares rest on few points, or mostly on ones that were cut short. */
  public Optional<String> doubt() {
    long whole = trials.stream().filter(trial -> trial.state() == TrialState.SUCCEEDED).count();
    if (whole < SURE_TRIALS) {
      return Optional.of(
          "they need about "
              + SURE_TRIALS
              + " different points that ran to their end, and have "
              + whole);
    }
    return 2 * whole < trials.size()
        ? Optional.of("most trials were stopped early")
        : Optional.empty();
  }

  /** A live report's model may be older than its best trial. */
  boolean hasSeen(TrialRecord trial) {
    return trials.stream().anyMatch(each -> each.parameters().equals(trial.parameters()));
  }

  boolean hasEnoughTrials() {
    return trials.size() >= LEAST_TRIALS;
  }

  /** Returns the model. There must be enough trials. */
  Landscape landscape() {
    if (landscape == null) {
      landscape = new Landscape(study, losses());
    }
    return landscape;
  }

  /** Returns the first runs of the space's points that ended with a finite objective, by number. */
  static List<TrialRecord> usable(Study study, List<TrialRecord> trials) {
    Repeats repeats = new Repeats(study, trials);
    return runs(study, trials).filter(trial -> repeats.of(trial) == 0).toList();
  }

  private static Stream<TrialRecord> runs(Study study, List<TrialRecord> trials) {
    return trials.stream()
        .filter(trial -> !study.isOutside(trial.parameters()))
        .filter(trial -> trial.state().isFinished() && trial.state() != TrialState.FAILED)
        .filter(trial -> Double.isFinite(trial.objective(study.goal())))
        .sorted(Comparator.comparingInt(TrialRecord::number));
  }

  /**
   * Returns the loss of each run. Repeats tell noise from effect, but one may be a harder fold, so
   * each is moved by its median distance from the first runs. That takes three points to tell.
   */
  private Map<TrialRecord, Double> losses() {
    Goal goal = study.goal();
    Map<TrialRecord, Double> losses = new LinkedHashMap<>();
    Map<Map<String, String>, Double> first = new HashMap<>();
    for (TrialRecord trial : trials) {
      losses.put(trial, goal.loss(trial.objective(goal)));
      if (trial.state() != TrialState.EARLY_STOPPED) {
        first.put(trial.parameters(), goal.loss(trial.objective(goal)));
      }
    }
    Repeats repeats = new Repeats(study, all);
    Map<Integer, List<TrialRecord>> byRepeat =
        runs(study, all)
            .filter(run -> repeats.of(run) > 0 && first.containsKey(run.parameters()))
            .collect(Collectors.groupingBy(repeats::of));
    for (List<TrialRecord> same : byRepeat.values()) {
      double[] gaps =
          same.stream()
              .mapToDouble(
                  run ->
                      goal.loss(run.objective(goal)) - requireNonNull(first.get(run.parameters())))
              .sorted()
              .toArray();
      double shift = gaps[gaps.length / 2] / 2 + gaps[(gaps.length - 1) / 2] / 2;
      if (gaps.length >= 3 && Double.isFinite(shift)) {
        same.forEach(run -> losses.put(run, goal.loss(run.objective(goal)) - shift));
      }
    }
    return losses;
  }
}
