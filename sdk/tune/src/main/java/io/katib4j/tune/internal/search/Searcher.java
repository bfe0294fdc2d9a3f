package io.katib4j.tune.internal.search;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Prior;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Chooses each trial's parameters: queued ones first, then the sampler's, and never the same twice.
 * Not safe for use from several threads.
 */
public final class Searcher {
  private static final int REDRAWS = 32;

  /** With fewer earlier trials than this near the space, the far ones are moved into it too. */
  private static final int ENOUGH_PRIORS = 10;

  private final Study study;
  private final Points points;
  private final Reruns reruns;
  private final int draws;
  private final Space space;
  private final Sampler sampler;
  private final long seed;
  private final ConditionCheck conditions;
  private final List<Map<String, String>> queued = new ArrayList<>();
  private final double[] worstLosses;
  private final double[] worstViolations;
  private final Set<List<String>> seen = new HashSet<>();
  private final Map<List<String>, double[]> pending = new LinkedHashMap<>();

  /** The values behind the points of stopped and running trials. */
  private final IdentityHashMap<double[], Map<String, String>> placed = new IdentityHashMap<>();

  private long used;

  /**
   * Makes a searcher with no history.
   *
   * @throws IllegalArgumentException if the algorithm exists only on a cluster
   */
  public Searcher(Study study) {
    this.points = new Points(study);
    this.reruns = new Reruns(study, points);
    this.space = new Space(points.searched(), study.algorithm().name().equals(AlgorithmSpec.AUTO));
    if (points.hasRules()) {
      space.restrictTo(points::isLawful);
    }
    this.seed = (long) study.seeded().algorithm().number(AlgorithmSpec.SEED, 0);
    this.sampler = Algorithms.sampler(study, space, seed);
    this.conditions = new ConditionCheck(study.dimensions());
    this.study = study;
    this.draws = points.hasRules() ? 200 * AllowedShare.RAREST : REDRAWS;
    if (!study.protocol().baseline().isEmpty()) {
      queued.add(study.protocol().baseline());
    }
    study.queued().forEach(values -> queued.add(points.written(values)));
    Result unknown = Result.of(study.goal(), Map.of(), false, false);
    this.worstLosses = unknown.losses();
    this.worstViolations = unknown.violations();
    Map<Integer, List<Prior>> tasks =
        study.priors().stream().collect(groupingBy(Prior::task, TreeMap::new, toList()));
    sampler.recall(tasks.values().stream().map(this::placed).toList());

    expect(study.protocol().guesses());
  }

  private List<Observation> placed(List<Prior> task) {
    List<Prior> near = task.stream().filter(prior -> space.isNear(prior.parameters())).toList();
    List<Observation> results =
        (near.size() >= ENOUGH_PRIORS ? near : task)
            .stream()
                .map(
                    prior ->
                        new Observation(
                            space.approximate(prior.parameters()),
                            whole(Result.of(study.goal(), prior.values(), prior.partial(), true))))
                .toList();
    // The next task has another scale.
    Arrays.fill(worstLosses, Double.NaN);
    return results;
  }

  /**
   * Queues as many of the guesses as one trial can have. Those of two branches exclude each other.
   */
  private void expect(Map<String, String> guesses) {
    Map<String, String> point = new LinkedHashMap<>();
    for (Dimension each : points.searched()) {
      String value = guesses.get(each.name());
      if (value != null && each.canonical(value) != null) {
        point.put(each.name(), value);
        if (!StudyCheck.fits(study, point)) {
          point.remove(each.name());
        }
      }
    }
    if (!point.isEmpty()) {
      queued.add(point);
      sampler.expect(new GuessWeight(space, space.places(guesses)));
    }
  }

  /** Takes what is left of the budget, for the proposals from now on. */
  public void allow(RemainingBudget left) {
    sampler.allow(left);
  }

  /** Takes what a trial that did not fail took. */
  public void charge(Map<String, String> values, TrialCost trialCost, boolean partial) {
    double[] point = encode(values);
    if (point != null) {
      sampler.charge(point, trialCost, partial);
    }
  }

  public boolean isExhausted() {
    return used >= points.capacity();
  }

  /**
   * Returns the next trial's parameters, and the same again until a trial is adopted or told. The
   * space must not be exhausted.
   */
  public Map<String, String> propose() {
    for (Map<String, String> given : queued) {
      Map<String, String> completed = complete(given);
      if (completed != null) {
        return completed;
      }
    }
    Map<String, String> values = sampler.revisit(this::isNew);
    return values != null ? values : sample();
  }

  /** Takes the source of forecasts by a trial's values. Only a sampler that uses them asks it. */
  public void foresee(Supplier<Map<Map<String, String>, Forecast>> forecasts) {
    sampler.foresee(
        () -> {
          Map<Map<String, String>, Forecast> byValues = forecasts.get();
          return point -> byValues.get(placed.getOrDefault(point, Map.of()));
        });
  }

  /** Notes a trial in flight, whoever chose it. */
  public void adopt(Map<String, String> values) {
    List<String> key = points.key(values);
    see(key, values);
    double[] point = encode(values);
    if (point != null) {
      pending.put(key, point);
      placed.put(point, values);
    }
  }

  /** Takes a trial's whole result. */
  public void tell(Map<String, String> values, Result told) {
    Result result = whole(told);
    List<String> key = points.key(values);
    reruns.tell(key, result);
    see(key, values);
    placed.remove(pending.remove(key));
    double[] point = encode(values);
    if (point != null) {
      sampler.tell(point, result);
      if (result.partial()) {
        placed.put(point, values);
      }
    }
    Map<String, String> exact = points.inSpace(values);
    if (exact != null) {
      sampler.remember(exact, result);
    }
  }

  /** A baseline beyond the space says nothing of its edge. */
  private double @Nullable [] encode(Map<String, String> values) {
    return study.isOutside(values) ? null : space.encode(values);
  }

  private void see(List<String> key, Map<String, String> values) {
    if (!seen.add(key)) {
      return;
    }
    if (points.capacity() != Long.MAX_VALUE && points.holds(values)) {
      used++;
      reruns.use(key);
    }
    if (!queued.isEmpty()) {
      Set<Map.Entry<String, String>> written = points.written(values).entrySet();
      queued.stream()
          .filter(given -> written.containsAll(given.entrySet()))
          .findFirst()
          .ifPresent(queued::remove);
    }
  }

  /** A stopped or earlier trial may lack a metric, which is then taken to be the worst so far. */
  private Result whole(Result result) {
    if (result.failed()) {
      return result;
    }
    double[] losses = filled(result.losses(), worstLosses);
    double[] violations =
        Arrays.stream(filled(result.violations(), worstViolations))
            .map(each -> Double.isNaN(each) ? 0 : each)
            .toArray();
    if (Arrays.stream(losses).anyMatch(Double::isNaN)) {
      Arrays.fill(losses, Double.NaN);
    }
    return new Result(losses, violations, result.partial(), result.prior());
  }

  private static double[] filled(double[] values, double[] worst) {
    double[] filled = values.clone();
    for (int i = 0; i < values.length; i++) {
      if (Double.isNaN(values[i])) {
        filled[i] = worst[i];
      } else if (!(values[i] <= worst[i])) {
        worst[i] = values[i];
      }
    }
    return filled;
  }

  /** Returns a new point with the given values, or null if none is found. */
  private @Nullable Map<String, String> complete(Map<String, String> given) {
    RandomGenerator random = random();
    Predicate<String> active = points.conditions().activity(given::get);
    boolean whole =
        points.searched().stream()
            .allMatch(each -> given.containsKey(each.name()) || !active.test(each.name()));
    if (whole && points.conditions().active(given::get).equals(given)) {
      return isUntried(given) ? given : null;
    }
    double[] point =
        sampler.ask(
            seen.size(), List.copyOf(pending.values()), each -> isNew(space.decode(each)), random);
    for (int draw = 0;
        draw < Math.min(draws, 10 * AllowedShare.RAREST);
        draw++, point = space.randomPoint(random)) {
      Map<String, String> values = overlaid(point, given, given.keySet(), random);
      if (isNew(values)) {
        return values;
      }
    }
    return null;
  }

  /** Returns a point's values with some given, and with parents set so that others are active. */
  private Map<String, String> overlaid(
      double[] point, Map<String, String> given, Set<String> active, RandomGenerator random) {
    Map<String, String> all = new HashMap<>();
    for (int i = 0; i < point.length; i++) {
      all.put(space.axis(i).name(), space.axis(i).decode(point[i]));
    }
    conditions
        .needs(active)
        .forEach(
            (parent, allowed) -> {
              if (!allowed.contains(all.get(parent))) {
                all.put(parent, allowed.get(random.nextInt(allowed.size())));
              }
            });
    all.putAll(given);
    return points.conditions().active(all::get);
  }

  /** Seeded by the trial's number, so that a resumed run does not repeat the first one's draws. */
  private RandomGenerator random() {
    return new SplittableRandom(new SplittableRandom(seed).nextLong() + seen.size()).split();
  }

  private Map<String, String> sample() {
    int number = seen.size();
    RandomGenerator random = random();
    Map<String, String> values =
        space.decode(
            sampler.ask(
                number,
                List.copyOf(pending.values()),
                point -> isNew(space.decode(point)),
                random));
    boolean counted = space.points() <= AllowedShare.MAX_COUNTED;
    for (int i = 0; i < (counted ? REDRAWS : draws) && !isNew(values); i++) {
      values = space.decode(space.randomPoint(random));
    }
    if (!counted && !isNew(values) && points.hasRules()) {
      throw new KatibException(
          "Cannot propose a trial: "
              + draws
              + " draws found no untried point that meets the rules. Loosen them, or run fewer"
              + " trials.");
    }
    if (!isNew(values) && space.points() == Long.MAX_VALUE) {
      // The finite branches are used up, and chance rarely leads to the others.
      List<Dimension> endless =
          points.searched().stream().filter(each -> each.size() == Long.MAX_VALUE).toList();
      for (int i = 0; i < REDRAWS && !endless.isEmpty() && !isNew(values); i++) {
        values =
            overlaid(
                space.randomPoint(random),
                Map.of(),
                Set.of(endless.get(random.nextInt(endless.size())).name()),
                random);
      }
    } else if (!isNew(values)) {
      long rank = random.nextLong(space.points());
      for (long i = 0; i < space.points() && !isNew(values); i++) {
        values = space.decode(space.pointAt((rank + i) % space.points()));
      }
    }
    return values;
  }

  private boolean isNew(Map<String, String> values) {
    return isUntried(values) && points.isLawful(values);
  }

  private boolean isUntried(Map<String, String> values) {
    List<String> key = points.key(values);
    return !seen.contains(key) && reruns.allows(key);
  }
}
