package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.search.Neighbours;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.hipparchus.distribution.continuous.TDistribution;
import org.hipparchus.linear.LUDecomposition;
import org.hipparchus.linear.MatrixUtils;
import org.hipparchus.linear.RealMatrix;
import org.hipparchus.linear.RealVector;
import org.jspecify.annotations.Nullable;

/**
 * A mixed model of repeated runs. A run's loss is its point's own, plus a shift that all runs of
 * that repeat share, as of a hard fold, plus chance. A point's own loss is drawn towards what its
 * neighbours expect, which takes out the luck of having been picked.
 */
final class Noise {
  /** However sure its neighbours are, a point may differ by this share of a run's variance. */
  private static final double LEAST_PRIOR = 0.25;

  /** A point whose variance is so many times the median has diverged in a run. */
  private static final double ERRATIC = 100;

  /** The degrees of freedom that the pooled variance has beside a point's own. */
  private static final int POOLED_WEIGHT = 2;

  private static final double RIDGE = 1e-9;

  /** The variance of one run, between points of the same repeat. */
  final double variance;

  /** Its degrees of freedom, which are 0 until a point has two results. */
  final int freedom;

  /** Whether any two runs of a point have differed. */
  final boolean isSeen;

  private final NoiseScale scale;
  private final List<Runs> steady;
  private final Map<List<Double>, Double> quantiles = new HashMap<>();

  /** The repeats that have a result, in order. */
  private final List<Integer> repeats;

  private final double[] shifts;
  private final double shiftVariance;

  /**
   * The results of one point.
   *
   * @param losses by repeat, on the scale
   * @param guess what its neighbours expect of repeat 0
   */
  record Runs(Map<Integer, Double> losses, Neighbours.@Nullable Guess guess) {
    int count() {
      return losses.size();
    }

    double squares() {
      return Noise.squares(losses.values().stream().mapToDouble(each -> each).toArray());
    }
  }

  Noise(List<Runs> all, NoiseScale scale) {
    this(all, steady(all), scale);
  }

  private Noise(List<Runs> all, List<Runs> steady, NoiseScale scale) {
    this.scale = scale;
    this.steady = steady;
    this.isSeen = all.stream().anyMatch(each -> varies(each.losses));
    this.repeats =
        Stream.concat(Stream.of(0), steady.stream().flatMap(each -> each.losses.keySet().stream()))
            .distinct()
            .sorted()
            .toList();
    int within = steady.stream().mapToInt(each -> each.count() - 1).sum();
    // Until two points share a repeat, its shift cannot be told from chance.
    boolean paired = within >= repeats.size();
    double[] fixed = paired ? shifts(each -> 0, 0) : new double[repeats.size()];
    this.freedom = paired ? within - repeats.size() + 1 : within;
    this.variance =
        steady.stream().mapToDouble(each -> squares(shifted(each, fixed))).sum()
            / Math.max(1, freedom);
    this.shiftVariance = paired ? spreadOf(shifts(this::prior, 0)) : 0;
    this.shifts =
        shiftVariance > 0
            ? shifts(this::prior, variance / shiftVariance)
            : new double[repeats.size()];
  }

  /** Returns the repeated points that have not diverged in a run. */
  private static List<Runs> steady(List<Runs> all) {
    List<Runs> repeated = all.stream().filter(each -> each.count() > 1).toList();
    double[] spreads =
        repeated.stream()
            .mapToDouble(each -> each.squares() / (each.count() - 1))
            .sorted()
            .toArray();
    double usual = spreads.length < 3 ? 0 : spreads[spreads.length / 2];
    return repeated.stream()
        .filter(each -> usual == 0 || each.squares() / (each.count() - 1) <= ERRATIC * usual)
        .toList();
  }

  static boolean varies(Map<Integer, Double> losses) {
    return losses.size() > 1 && Set.copyOf(losses.values()).size() > 1;
  }

  /** Returns the {@link #variance} of repeated points, with none left out. */
  static double varianceOf(List<Map<Integer, Double>> repeated) {
    List<Runs> all = repeated.stream().map(each -> new Runs(each, null)).toList();
    return new Noise(all, all, NoiseScale.PLAIN).variance;
  }

  /** Returns a point's estimated loss, over all repeats. */
  double loss(Runs point) {
    double own =
        scale.mean(point.losses.values().stream().mapToDouble(each -> each).toArray())
            - scale.mean(
                point.losses.keySet().stream().mapToDouble(each -> shift(each, shifts)).toArray())
            + scale.skew(variance / point.count());
    double prior = prior(point);
    return own
        + (expected(point) + scale.skew(variance) - own) * prior / (prior + point.count())
        + scale.mean(shifts);
  }

  /** Returns the variance of that estimate, as the point's own runs alone give it. */
  double error(Runs point) {
    double own =
        (POOLED_WEIGHT * variance + squares(shifted(point, shifts)))
            / (POOLED_WEIGHT + point.count() - 1);
    return Math.max(variance, own) / point.count();
  }

  /** Returns the same after so many further runs, with the luck of the repeats that were drawn. */
  double totalError(Runs point, int further) {
    return error(point) * point.count() / (point.count() + further)
        + shiftVariance / repeats.size();
  }

  /** Returns how far an estimate may be from the truth, for the best of so many close points. */
  double margin(Runs point, int rivals) {
    double total = totalError(point, 0);
    if (total == 0) {
      return 0;
    }
    // Welch and Satterthwaite's degrees of freedom.
    double share = 1 - error(point) / total;
    double degrees =
        1 / ((1 - share) * (1 - share) / freedom + share * share / Math.max(1, repeats.size() - 1));
    // By Bonferroni's rule.
    return quantile(degrees, 0.025 / rivals) * Math.sqrt(total);
  }

  /** Returns how many deviations of an {@link #error} are passed with that chance. */
  double quantile(double chance) {
    return quantile(Math.max(1, freedom), chance);
  }

  /** The same for a choice that must be made anyway, where the widest tails would rule out all. */
  double decisiveQuantile(double chance) {
    return quantile(Math.max(3, freedom), chance);
  }

  /** Student's quantile is slow to find, and most points share one. */
  private synchronized double quantile(double degrees, double chance) {
    return quantiles.computeIfAbsent(
        List.of(degrees, chance),
        key -> new TDistribution(degrees).inverseCumulativeProbability(1 - chance));
  }

  /** Returns the variance of the change to a point's estimate that further runs would bring. */
  double movement(Runs point, int done, int further) {
    double weight = prior(point) + done;
    return variance * (1 / weight - 1 / (weight + further));
  }

  /** Returns how many runs its neighbours' guess is worth. */
  private double prior(Runs point) {
    return point.guess == null || variance == 0
        ? 0
        : variance / Math.max(LEAST_PRIOR * variance, point.guess.variance() - variance);
  }

  private static double expected(Runs point) {
    return point.guess == null ? point.losses.values().iterator().next() : point.guess.loss();
  }

  /**
   * Returns each repeat's shift from the first, by generalized least squares.
   *
   * @param stiffness how many runs the belief is worth that the shifts are all alike
   */
  private double[] shifts(ToDoubleFunction<Runs> prior, double stiffness) {
    int size = repeats.size();
    double[][] weights = new double[size][size];
    double[] sums = new double[size];
    for (Runs point : steady) {
      double share = 1 / (prior.applyAsDouble(point) + point.count());
      double excess = point.losses.values().stream().mapToDouble(y -> y - expected(point)).sum();
      int[] slots = point.losses.keySet().stream().mapToInt(repeats::indexOf).toArray();
      for (int a : slots) {
        sums[a] +=
            requireNonNull(point.losses.get(repeats.get(a))) - expected(point) - share * excess;
        weights[a][a]++;
        Arrays.stream(slots).forEach(b -> weights[a][b] -= share);
      }
    }
    for (int a = 0; a < size; a++) {
      weights[a][a] += stiffness + RIDGE;
      for (int b = 0; b < size; b++) {
        weights[a][b] -= stiffness / size;
      }
    }
    RealMatrix later = MatrixUtils.createRealMatrix(weights).getSubMatrix(1, size - 1, 1, size - 1);
    RealVector solved =
        new LUDecomposition(later, 0)
            .getSolver()
            .solve(MatrixUtils.createRealVector(Arrays.copyOfRange(sums, 1, size)));
    return DoubleStream.concat(DoubleStream.of(0), Arrays.stream(solved.toArray())).toArray();
  }

  /** Returns the variance of these shifts, less what chance adds to it. */
  private double spreadOf(double[] estimated) {
    double chance =
        repeats.stream()
            .mapToDouble(
                repeat ->
                    variance
                        / (double)
                            Math.max(
                                1,
                                steady.stream()
                                    .filter(each -> each.losses.containsKey(repeat))
                                    .count()))
            .average()
            .orElseThrow();
    return Math.max(0, squares(estimated) / (estimated.length - 1) - chance);
  }

  private double[] shifted(Runs point, double[] by) {
    return point.losses.entrySet().stream()
        .mapToDouble(each -> each.getValue() - shift(each.getKey(), by))
        .toArray();
  }

  private double shift(int repeat, double[] by) {
    int slot = repeats.indexOf(repeat);
    return slot < 0 ? 0 : by[slot];
  }

  private static double squares(double[] values) {
    double mean = Arrays.stream(values).map(each -> each - values[0]).average().orElseThrow();
    return Arrays.stream(values)
        .map(each -> each - values[0] - mean)
        .map(each -> each * each)
        .sum();
  }
}
