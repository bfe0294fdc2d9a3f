package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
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

  private final Points points;
  private final Space space;
  private final Sampler sampler;
  private final long seed;
  private final Deque<Map<String, String>> queued;
  private final Set<List<String>> seen = new HashSet<>();
  private final Map<List<String>, double[]> pending = new LinkedHashMap<>();
  private long used;

  /**
   * Makes a searcher with no history.
   *
   * @throws IllegalArgumentException if the algorithm exists only on a cluster
   */
  public Searcher(Study study) {
    this.points = new Points(study);
    this.space = new Space(points.searched());
    this.seed = (long) study.seeded().algorithm().number(AlgorithmSpec.SEED, 0);
    this.sampler = Algorithms.sampler(study, space, seed);
    this.queued = new ArrayDeque<>(points.queued());
  }

  public boolean isExhausted() {
    return used >= points.capacity();
  }

  /**
   * Returns the next trial's parameters, and the same again until a trial is adopted or told. The
   * space must not be exhausted.
   */
  public Map<String, String> propose() {
    while (!queued.isEmpty() && !isNew(queued.element())) {
      queued.remove();
    }
    Map<String, String> values = queued.isEmpty() ? sampler.revisit(this::isNew) : queued.element();
    return values != null ? values : sample();
  }

  /** Notes a trial in flight, whoever chose it. */
  public void adopt(Map<String, String> values) {
    List<String> key = points.key(values);
    see(key, values);
    double[] point = space.encode(values);
    if (point != null) {
      pending.put(key, point);
    }
  }

  /** Takes a trial's loss, which is NaN if it failed. */
  public void tell(Map<String, String> values, double loss) {
    List<String> key = points.key(values);
    see(key, values);
    pending.remove(key);
    double[] point = space.encode(values);
    if (point != null) {
      sampler.tell(point, loss);
    }
    Map<String, String> exact = points.inSpace(values);
    if (exact != null) {
      sampler.remember(exact, loss);
    }
  }

  private void see(List<String> key, Map<String, String> values) {
    if (seen.add(key) && points.capacity() != Long.MAX_VALUE && points.holds(values)) {
      used++;
    }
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
    return !seen.contains(points.key(values));
  }
}
