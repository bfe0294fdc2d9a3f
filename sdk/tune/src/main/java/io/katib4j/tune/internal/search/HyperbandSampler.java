package io.katib4j.tune.internal.search;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Asynchronous Hyperband (Li et al., 2020). It promotes a configuration that is among the best
 * 1/eta of the finished trials of its bracket and rung, and otherwise starts a new one, so it never
 * waits. A configuration's bracket is the rung on which it started.
 */
final class HyperbandSampler implements Sampler {
  private static final int DRAWS = 32;

  private final Space space;
  private final String resource;
  private final int axis;
  private final List<String> rungs;
  private final double eta;

  /** What earlier experiments have shown. Half of the new configurations follow it. */
  private final Sampler earlier;

  private boolean warm;
  private final Map<Map<String, String>, Integer> brackets = new HashMap<>();
  private final Set<Map<String, String>> failed = new HashSet<>();

  /** Results by bracket and rung, highest rung first. */
  private final Map<Place, Set<Score>> results =
      new TreeMap<>(
          Comparator.comparingInt(Place::rung).reversed().thenComparingInt(Place::bracket));

  /** Takes a space in which the resource is the list of its {@link Rungs}. */
  HyperbandSampler(Space space, AlgorithmSpec settings, long seed) {
    this.earlier =
        new TpeSampler(space, new AlgorithmSpec("tpe", Map.of("n_startup_trials", "0")), seed);
    this.space = space;
    this.resource = requireNonNull(settings.settings().get(Rungs.RESOURCE));
    this.axis =
        IntStream.range(0, space.dimensions())
            .filter(i -> space.axis(i).name().equals(resource))
            .findFirst()
            .orElseThrow();
    Axis ladder = space.axis(axis);
    this.rungs =
        LongStream.range(0, ladder.size()).mapToObj(i -> ladder.decode(ladder.unitAt(i))).toList();
    this.eta = Rungs.eta(settings);
  }

  @Override
  public void tell(double[] point, Result result) {
    if (result.prior()) {
      warm = true;
      earlier.tell(point, result);
    }
  }

  @Override
  public void remember(Map<String, String> values, Result result) {
    int rung = rungs.indexOf(values.get(resource));
    Map<String, String> configuration = onRung(values, 0);
    int bracket = brackets.computeIfAbsent(configuration, key -> rung);
    if (result.failed()) {
      failed.add(configuration);
    }
    if (rung + 1 < rungs.size()) {
      Set<Score> peers =
          results.computeIfAbsent(
              new Place(bracket, rung),
              key ->
                  new TreeSet<>(
                      Comparator.<Score>comparingDouble(each -> each.violation)
                          .thenComparingDouble(each -> each.loss)
                          .thenComparingInt(each -> each.order)));
      peers.add(new Score(configuration, result, peers.size()));
    }
  }

  @Override
  public @Nullable Map<String, String> revisit(Predicate<Map<String, String>> isNew) {
    return promotion(eta, isNew);
  }

  @Override
  public double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random) {
    int bracket = bracket(random);
    for (int i = 0; i < DRAWS; i++) {
      double[] point =
          onRung(
              warm && random.nextBoolean()
                  ? earlier.ask(number, List.of(), any -> true, random)
                  : space.randomPoint(random),
              bracket);
      if (isUntried(point, isNew)) {
        return point;
      }
    }
    // A finite space is nearly used up. These ranks hold an untried configuration, if any is left.
    long ranks = Math.min(space.points(), (number + 1L) * rungs.size());
    double[] spare = null;
    for (long rank = 0; rank < ranks; rank++) {
      double[] point = space.pointAt(rank);
      if (isNew.test(point)) {
        if (isUntried(point, isNew)) {
          return onRung(point, bracket);
        }
        spare = spare == null && !failed.contains(onRung(space.decode(point), 0)) ? point : spare;
      }
    }
    Map<String, String> runnerUp =
        promotion(1, values -> isNew.test(requireNonNull(space.encode(values))));
    return runnerUp != null
        ? requireNonNull(space.encode(runnerUp))
        : spare != null ? spare : space.randomPoint(random);
  }

  /** Returns the next rung of a configuration among the best one in {@code among}, or null. */
  private @Nullable Map<String, String> promotion(
      double among, Predicate<Map<String, String>> isNew) {
    for (Map.Entry<Place, Set<Score>> peers : results.entrySet()) {
      int places = (int) (peers.getValue().size() / among);
      for (Score result : peers.getValue()) {
        if (places-- == 0) {
          break;
        }
        if (!result.spent) {
          Map<String, String> next = onRung(result.configuration, peers.getKey().rung + 1);
          if (!failed.contains(result.configuration) && isNew.test(next)) {
            return next;
          }
          result.spent = true;
        }
      }
    }
    return null;
  }

  /** Draws a bracket, in the proportions in which Hyperband starts configurations in each. */
  private int bracket(RandomGenerator random) {
    double[] shares = new double[rungs.size()];
    Arrays.setAll(shares, i -> StrictMath.pow(eta, -i) / (shares.length - i));
    double pick = random.nextDouble(Arrays.stream(shares).sum());
    for (int i = 0; i < shares.length; i++) {
      pick -= shares[i];
      if (pick < 0) {
        return i;
      }
    }
    return 0;
  }

  private boolean isUntried(double[] point, Predicate<double[]> isNew) {
    return IntStream.range(0, rungs.size()).allMatch(rung -> isNew.test(onRung(point, rung)));
  }

  private double[] onRung(double[] point, int rung) {
    double[] moved = point.clone();
    moved[axis] = space.axis(axis).unitAt(rung);
    return moved;
  }

  private Map<String, String> onRung(Map<String, String> values, int rung) {
    Map<String, String> moved = new LinkedHashMap<>(values);
    moved.put(resource, rungs.get(rung));
    return moved;
  }

  private record Place(int bracket, int rung) {}

  private static final class Score {
    final Map<String, String> configuration;

    /** A short run may break a constraint that a long one meets, so this only ranks it lower. */
    final double violation;

    final double loss;
    final int order;

    /** Whether it has been promoted, or never can be. It only saves looking again. */
    boolean spent;

    Score(Map<String, String> configuration, Result result, int order) {
      this.configuration = configuration;
      this.violation = result.failed() ? Double.NaN : result.violation();
      this.loss = result.losses()[0];
      this.order = order;
    }
  }
}
