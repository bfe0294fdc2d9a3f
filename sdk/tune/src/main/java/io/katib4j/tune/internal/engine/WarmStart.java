package io.katib4j.tune.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multimap;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.search.Result;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Prior;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns earlier experiments into what a new one starts from. */
public final class WarmStart {
  /** They travel in an annotation, and Kubernetes allows an object 256 KiB of those. */
  private static final int MAX_BYTES = 100_000;

  /**
   * Among a prior's values: it could not win its own search, for a cause that they do not show. The
   * larger, the graver.
   */
  private static final String BEHIND = TrialMarks.PREFIX + "behind";

  private final Study study;

  /** The trials of each earlier problem, the latest last. */
  private final List<Set<Prior>> tasks = new ArrayList<>();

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
    Set<Map<String, String>> passedOver = new HashSet<>();
    if (earlier.protocol().repeats() > 1) {
      List<RankedPoint> points = new Leaderboard(earlier, trials).all();
      for (RankedPoint each : points) {
        estimated.put(each.parameters(), each.summary());
        // Its estimate would have won, but its runs told against it.
        if (!each.equals(points.get(0))
            && Judge.order(earlier.goal()).compare(each.summary(), points.get(0).summary()) <= 0) {
          passedOver.add(each.parameters());
        }
      }
    }
    add(
        trials.stream()
            .filter(trial -> trial.state().isFinished())
            .map(trial -> estimated.getOrDefault(trial.parameters(), trial))
            .map(
                trial ->
                    prior(
                        earlier,
                        trial.parameters(),
                        values(earlier.goal(), trial, passedOver.contains(trial.parameters())),
                        trial.state() == TrialState.EARLY_STOPPED,
                        true))
            .toList());
  }

  /**
   * Adds one search's trials. If some were run before, and all of those gave what they gave then,
   * it goes on with that task. So a chain of searches holds each trial once.
   */
  private void add(List<Prior> trials) {
    Set<Prior> task = new LinkedHashSet<>();
    for (Iterator<Set<Prior>> others = tasks.iterator(); others.hasNext(); ) {
      Set<Prior> other = others.next();
      if (agree(other, trials)) {
        task.addAll(other);
        others.remove();
      }
    }
    task.addAll(trials);
    tasks.add(task);
  }

  private boolean agree(Set<Prior> some, List<Prior> others) {
    Multimap<Map<String, String>, Double> results = HashMultimap.create();
    String metric = study.goal().metric();
    Predicate<Prior> counts = each -> !each.partial() && each.values().containsKey(metric);
    some.stream()
        .filter(counts)
        .forEach(each -> results.put(each.parameters(), each.values().get(metric)));
    List<Prior> again =
        others.stream()
            .filter(counts)
            .filter(each -> results.containsKey(each.parameters()))
            .toList();
    return some.containsAll(others)
        || (!again.isEmpty()
            && again.stream()
                .allMatch(
                    each -> results.containsEntry(each.parameters(), each.values().get(metric))));
  }

  private Map<String, Double> values(Goal then, TrialRecord trial, boolean passedOver) {
    Map<String, Double> values = trial.judged(then, then.tracked());
    // A constraint on a metric that this study does not know stands, as Optuna's do.
    boolean barred =
        then.constraints().stream()
            .filter(each -> !study.goal().tracked().contains(each.metric()))
            .anyMatch(each -> !(each.violation(trial.judged(then, each.metric())) <= 0));
    if (!values.isEmpty() && (barred || passedOver || Judge.isPartial(then, trial))) {
      values.put(BEHIND, barred ? 2.0 : 1.0);
    }
    return values;
  }

  /** Adds the trials that a study started from. */
  public void inherit(Study earlier) {
    earlier.priors().stream()
        .filter(
            prior ->
                study.goal().aims().stream()
                    .allMatch(aim -> prior.values().containsKey(aim.metric())))
        .collect(
            groupingBy(
                Prior::task,
                TreeMap::new,
                mapping(
                    each ->
                        prior(
                            earlier, each.parameters(), each.values(), each.partial(), each.same()),
                    toList())))
        .values()
        .forEach(this::add);
  }

  /** Returns them in their order: all, or of each task the best and an even spread of the rest. */
  public List<Prior> priors() {
    List<Prior> all = new ArrayList<>();
    List<Set<Prior>> latest =
        tasks.subList(Math.max(0, tasks.size() - Prior.MAX_TASKS), tasks.size());
    for (int i = 0; i < latest.size(); i++) {
      int task = i;
      // Where results differ from search to search, any point is worth another run.
      all.addAll(
          thinned(
              latest.get(i).stream()
                  .map(
                      each ->
                          new Prior(
                              each.parameters(),
                              each.values(),
                              each.partial(),
                              each.same() && tasks.size() == 1,
                              task))
                  .toList(),
              MAX_BYTES / latest.size()));
    }
    return all;
  }

  private List<Prior> thinned(List<Prior> priors, long most) {
    long bytes =
        priors.stream()
            .mapToLong(prior -> Json.tree(prior).toString().getBytes(UTF_8).length)
            .sum();
    if (bytes <= most) {
      return priors;
    }
    int half = (int) (priors.size() * most / bytes / 2);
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
   * Queues the best trial that fits, of the latest task that has one. A result has only its own
   * trials, and the code may have changed.
   */
  public static Study withBestFirst(Study study) {
    Goal goal = study.goal();
    return study.priors().stream()
        .filter(prior -> Result.of(goal, prior.values(), false, true).feasible())
        .sorted(
            Comparator.comparing((Prior prior) -> -prior.task())
                .thenComparing(prior -> prior.values().getOrDefault(BEHIND, 0.0))
                .thenComparing(prior -> prior.partial() && goal.countsLatest())
                .thenComparing(prior -> losses(goal, prior), Arrays::compare))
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

  private Prior prior(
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
    boolean whole = judged.size() == study.goal().judged().size();
    if (values.containsKey(BEHIND)) {
      judged.put(BEHIND, values.get(BEHIND));
    }
    return new Prior(
        searched, judged, partial, same && whole && study.withConstants(searched).equals(then), 0);
  }

  /** Adding 0 makes the two zeros tie. */
  private static double[] losses(Goal goal, Prior prior) {
    return Arrays.stream(Result.of(goal, prior.values(), false, true).losses())
        .map(loss -> loss + 0.0)
        .toArray();
  }

  private static List<String> names(Study study) {
    return study.dimensions().stream().map(Dimension::name).toList();
  }
}
