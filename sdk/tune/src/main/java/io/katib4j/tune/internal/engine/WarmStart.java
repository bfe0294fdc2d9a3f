package io.katib4j.tune.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.katib4j.internal.Names;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.search.Result;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Prior;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns earlier experiments into what a new one starts from. */
public final class WarmStart {
  /** They travel in an annotation, and Kubernetes allows an object 256 KiB of those. */
  private static final int MAX_BYTES = 100_000;

  private final Study study;

  /**
   * A result has the trials that its spec started from, so a chain of searches brings each many
   * times.
   */
  private final Set<Prior> distinct = new LinkedHashSet<>();

  public WarmStart(Study study) {
    this.study = study;
  }

  /**
   * Adds an experiment's finished trials, and those that it started from itself.
   *
   * @throws IllegalArgumentException if they can teach this study nothing
   */
  public void add(Study earlier, List<TrialRecord> trials) {
    String subject = "startFrom's experiment " + earlier.name();
    if (trials.stream().allMatch(trial -> Double.isNaN(trial.objective(earlier.goal())))) {
      throw new IllegalArgumentException(subject + " has no trial with an objective to learn from");
    }
    for (Goal.Aim aim : study.goal().aims()) {
      if (!earlier.goal().tracked().contains(aim.metric())) {
        throw new IllegalArgumentException(
            subject
                + " has no values of "
                + Names.quote(aim.metric())
                + ", only of "
                + earlier.goal().tracked());
      }
    }
    if (Collections.disjoint(names(earlier), names(study))) {
      throw new IllegalArgumentException(
          subject + " shares no parameter with this one. It has " + names(earlier));
    }
    inherit(earlier);
    Map<Map<String, String>, TrialRecord> estimated = new HashMap<>();
    if (earlier.protocol().repeats() > 1) {
      new Leaderboard(earlier, trials)
          .all()
          .forEach(each -> estimated.put(each.parameters(), each.summary()));
    }
    trials.stream()
        .filter(trial -> trial.state().isFinished())
        .map(trial -> estimated.getOrDefault(trial.parameters(), trial))
        .forEach(
            trial ->
                add(
                    earlier,
                    trial.parameters(),
                    trial.judged(earlier.goal(), earlier.goal().tracked()),
                    trial.state() == TrialState.EARLY_STOPPED,
                    true));
  }

  /** Adds the trials that a study started from. */
  public void inherit(Study earlier) {
    earlier.priors().stream()
        .filter(
            prior ->
                study.goal().aims().stream()
                    .allMatch(aim -> prior.values().containsKey(aim.metric())))
        .forEach(
            prior ->
                add(earlier, prior.parameters(), prior.values(), prior.partial(), prior.same()));
  }

  /** Returns them in their order: all, or the best and an even spread of the rest. */
  public List<Prior> priors() {
    List<Prior> priors = List.copyOf(distinct);
    long bytes =
        priors.stream()
            .mapToLong(prior -> Json.tree(prior).toString().getBytes(UTF_8).length)
            .sum();
    if (bytes <= MAX_BYTES) {
      return priors;
    }
    int half = (int) (priors.size() * (long) MAX_BYTES / bytes / 2);
    Goal goal = study.goal();
    List<Integer> ranked =
        IntStream.range(0, priors.size())
            .boxed()
            .sorted(
                Comparator.comparingDouble(
                    i -> goal.loss(priors.get(i).values().getOrDefault(goal.metric(), Double.NaN))))
            .toList();
    return IntStream.concat(
            IntStream.range(0, half),
            IntStream.range(0, half)
                .map(i -> half + (int) ((long) i * (ranked.size() - half) / half)))
        .map(ranked::get)
        .sorted()
        .mapToObj(priors::get)
        .toList();
  }

  /**
   * Queues the best earlier trial that fits. A result has only its own trials, and the code may
   * have changed.
   */
  public static Study withBestFirst(Study study) {
    Goal goal = study.goal();
    return study.priors().stream()
        .filter(prior -> Result.of(goal, prior.values(), false, true).feasible())
        .sorted(
            Comparator.comparing((Prior prior) -> prior.partial() && goal.countsLatest())
                .thenComparingDouble(
                    prior -> goal.loss(requireNonNull(prior.values().get(goal.metric())))))
        .map(Prior::parameters)
        .filter(point -> StudyCheck.fits(study, point))
        .findFirst()
        .filter(point -> study.queued().size() < study.budget().maxTrials())
        .map(
            point ->
                study.withQueued(
                    Stream.concat(Stream.of(point), study.queued().stream()).distinct().toList()))
        .orElse(study);
  }

  private void add(
      Study earlier,
      Map<String, String> parameters,
      Map<String, Double> values,
      boolean partial,
      boolean same) {
    // A constant then may be a parameter now, and the other way round.
    Map<String, String> then = earlier.withConstants(parameters);
    Map<String, String> searched = new LinkedHashMap<>(then);
    searched.keySet().retainAll(names(study));
    Map<String, Double> judged = new LinkedHashMap<>(values);
    judged.keySet().retainAll(study.goal().judged());
    distinct.add(
        new Prior(
            searched,
            judged,
            partial,
            same
                && judged.size() == study.goal().judged().size()
                && study.withConstants(searched).equals(then)));
  }

  private static List<String> names(Study study) {
    return study.dimensions().stream().map(Dimension::name).toList();
  }
}
