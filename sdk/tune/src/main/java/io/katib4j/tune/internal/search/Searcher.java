package io.katib4j.tune.internal.search;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * Chooses each trial's parameters: queued ones first, then the sampler's, and never the same twice.
 * Not safe for use from several threads.
 */
public final class Searcher {
  private static final int REDRAWS = 32;

  private final Space space;
  private final Sampler sampler;
  private final long seed;
  private final Deque<Map<String, String>> queued = new ArrayDeque<>();
  private final Set<List<String>> seen = new HashSet<>();
  private final Map<List<String>, double[]> pending = new LinkedHashMap<>();

  /**
   * Makes a searcher with no history.
   *
   * @throws IllegalArgumentException if the algorithm exists only on a cluster
   */
  public Searcher(Study study) {
    this.space = new Space(study.dimensions());
    this.seed =
        (long)
            study
                .algorithm()
                .number(AlgorithmSpec.SEED, new SplittableRandom().nextInt(Integer.MAX_VALUE));
    this.sampler = Samplers.create(study.algorithm(), space, seed);
    for (Map<String, String> given : study.queued()) {
      Map<String, String> values = new LinkedHashMap<>();
      for (Dimension dimension : study.dimensions()) {
        values.put(
            dimension.name(),
            requireNonNull(dimension.canonical(requireNonNull(given.get(dimension.name())))));
      }
      queued.add(values);
    }
  }

  /** Refuses an algorithm that exists only on a cluster, before anything is stored. */
  public static void checkLocal(Study study) {
    Samplers.create(study.algorithm(), new Space(study.dimensions()), 0);
  }

  public boolean isExhausted() {
    return seen.size() >= space.points();
  }

  /** Returns the next trial's parameters. The space must not be exhausted. */
  public Map<String, String> ask() {
    Map<String, String> values = queued.poll();
    while (values != null && !isNew(values)) {
      values = queued.poll();
    }
    if (values == null) {
      values = sample();
    }
    adopt(values);
    return values;
  }

  /** Notes a trial in flight that an earlier run of the experiment chose. */
  public void adopt(Map<String, String> values) {
    seen.add(key(values));
    pending.put(key(values), space.encode(values));
  }

  /** Takes a trial's loss, which is NaN if it failed. */
  public void tell(Map<String, String> values, double loss) {
    pending.remove(key(values));
    sampler.tell(space.encode(values), loss);
  }

  private Map<String, String> sample() {
    int number = seen.size();
    // Seeded by the trial's number, so that a resumed run does not repeat the first one's draws.
    RandomGenerator random =
        new SplittableRandom(new SplittableRandom(seed).nextLong() + number).split();
    Map<String, String> values =
        space.decode(
            sampler.ask(
                number,
                List.copyOf(pending.values()),
                point -> isNew(space.decode(point)),
                random));
    for (int i = 0; i < REDRAWS && !isNew(values); i++) {
      values = space.decode(space.randomPoint(random));
    }
    if (!isNew(values) && space.points() != Long.MAX_VALUE) {
      long rank = random.nextLong(space.points());
      for (int i = 0; i <= number && !isNew(values); i++) {
        values = space.decode(space.pointAt((rank + i) % space.points()));
      }
    }
    return values;
  }

  private boolean isNew(Map<String, String> values) {
    return !seen.contains(key(values));
  }

  private static List<String> key(Map<String, String> values) {
    return List.copyOf(values.values());
  }
}
