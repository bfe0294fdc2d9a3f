package io.katib4j.tune.internal.analysis;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.trial.Conditions;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.search.GaussianProcess;
import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import io.katib4j.tune.internal.search.Kernel;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** A model of the first objective, as a loss, over all that the trials covered. */
final class Landscape {
  /** Fitting takes the cube of this. */
  private static final int MOST_TRIALS = 200;

  /** How many of the trials that lie farthest apart tell what loss is typical of the space. */
  private static final int TYPICAL_TRIALS = 15;

  /** Where losses level off, in multiples of a typical one's excess over the best. */
  private static final double CEILING = 2.5;

  /** The variance that every value has, so that no axis is kept to explain a trifle. */
  private static final double LEAST_DOUBT = 1e-3;

  /** The badness of a loss that has all but levelled off. */
  private static final double LEVELLED = 0.99;

  /** The badness of a loss about 12 times as far from the best as a typical one. */
  private static final double DIVERGED = 0.9999;

  /** A lone diverged trial may be bad luck, which an idle parameter would be bent to explain. */
  private static final double DIVERGED_DOUBT = 1;

  private static final int DRAWS = 1_000;

  final List<Factor> factors;

  /** Each factor's share of the sum of the total effects. All are 0 if none has an effect. */
  final double[] shares;

  private final Conditions conditions;
  private final Map<String, Integer> axes = new HashMap<>();
  private final ToDoubleFunction<double[]> mean;

  /** Takes at least one trial, each with its finite loss. */
  Landscape(Study study, Map<TrialRecord, Double> losses) {
    List<TrialRecord> trials = List.copyOf(losses.keySet());
    ToDoubleFunction<TrialRecord> lossOf = trial -> requireNonNull(losses.get(trial));
    this.factors = study.dimensions().stream().map(each -> new Factor(each, trials)).toList();
    this.conditions = study.conditions();
    for (int i = 0; i < factors.size(); i++) {
      axes.put(factors.get(i).name(), i);
    }
    Kernel kernel = Kernel.plain(factors.size(), i -> !factors.get(i).ordered);
    List<TrialRecord> ranked = trials.stream().sorted(Comparator.comparingDouble(lossOf)).toList();
    double[][] points = ranked.stream().map(each -> point(levels(each))).toArray(double[][]::new);
    List<Integer> chosen = spread(points, kernel);
    List<TrialRecord> used = chosen.stream().map(ranked::get).toList();
    long[] groups = used.stream().mapToLong(Landscape::group).toArray();
    boolean grouped = Arrays.stream(groups).distinct().count() > 1;
    double[] excess = excess(used.stream().mapToDouble(lossOf).toArray(), groups);
    double[][] places = new double[excess.length][];
    for (int a = 0; a < places.length; a++) {
      places[a] = Arrays.copyOf(points[chosen.get(a)], factors.size() + (grouped ? 1 : 0));
      Arrays.fill(places[a], factors.size(), places[a].length, (double) groups[a]);
    }
    GaussianProcess process = fit(kernel, places, excess);
    this.mean = process.mean();
    this.shares = shares(process);
  }

  /**
   * Fits losses that level off, so that a diverged trial is merely bad. That also hides a few bad
   * settings among noisy good ones, so where it shows nothing, their logarithms are fitted.
   */
  private GaussianProcess fit(Kernel kernel, double[][] places, double[] excess) {
    double[] badness = Arrays.stream(excess).map(StrictMath::tanh).toArray();
    GaussianProcess levelled =
        fit(kernel, places, badness, a -> badness[a] > DIVERGED ? DIVERGED_DOUBT : 0);
    if (IntStream.range(0, factors.size()).anyMatch(levelled::uses)
        || Arrays.stream(badness).filter(each -> each > LEVELLED).count() < 2) {
      return levelled;
    }
    double[] logs =
        Arrays.stream(excess)
            .map(each -> StrictMath.log1p(Math.min(each, Double.MAX_VALUE)))
            .toArray();
    return fit(kernel, places, logs, a -> 0);
  }

  private static GaussianProcess fit(
      Kernel kernel, double[][] places, double[] values, IntToDoubleFunction doubt) {
    double[] standard = standardized(values);
    return GaussianProcess.fitSparse(
        kernel,
        IntStream.range(0, places.length)
            .mapToObj(a -> new Sample(places[a], standard[a], LEAST_DOUBT + doubt.applyAsDouble(a)))
            .toList());
  }

  int[] levels(TrialRecord trial) {
    return factors.stream().mapToInt(factor -> factor.levelIn(trial)).toArray();
  }

  /** Returns the loss to expect at these levels, on a scale of its own. */
  double loss(int[] levels) {
    return mean.applyAsDouble(point(levels));
  }

  /** Jansen's estimator: how much the loss changes when one factor alone is drawn again. */
  private double[] shares(GaussianProcess process) {
    int[] relevant =
        IntStream.range(0, factors.size()).filter(i -> process.uses(i) || isParent(i)).toArray();
    SplittableRandom random = new SplittableRandom(0);
    double[] effects = new double[factors.size()];
    for (int draw = 0; draw < DRAWS; draw++) {
      int[] levels = factors.stream().mapToInt(each -> each.draw(random.nextDouble())).toArray();
      double loss = loss(levels);
      for (int i : relevant) {
        int[] moved = levels.clone();
        moved[i] = factors.get(i).draw(random.nextDouble());
        double change = moved[i] == levels[i] ? 0 : loss(moved) - loss;
        effects[i] += change * change;
      }
    }
    double sum = Arrays.stream(effects).sum();
    return Arrays.stream(effects).map(effect -> sum > 0 ? effect / sum : 0).toArray();
  }

  private boolean isParent(int axis) {
    return factors.stream()
        .anyMatch(each -> each.dimension.when().containsKey(factors.get(axis).name()));
  }

  /**
   * Values of different steps cannot be compared, so only trials that ended at the same one are.
   */
  private static long group(TrialRecord trial) {
    return trial.state() == TrialState.EARLY_STOPPED
        ? requireNonNullElse(trial.stoppedAt(), 0L)
        : -1;
  }

  private double[] point(int[] levels) {
    double[] point = new double[levels.length];
    Predicate<String> active =
        conditions.activity(
            parent -> {
              Integer axis = axes.get(parent);
              return axis == null || levels[axis] < 0
                  ? Conditions.INACTIVE
                  : factors.get(axis).values.get(levels[axis]);
            });
    for (int i = 0; i < point.length; i++) {
      Factor factor = factors.get(i);
      point[i] = factor.place(active.test(factor.name()) ? levels[i] : -1);
    }
    return point;
  }

  /** Picks the first point, then always the one farthest from those picked. */
  private static List<Integer> spread(double[][] points, Kernel kernel) {
    double[] nearest = new double[points.length];
    Arrays.fill(nearest, Double.POSITIVE_INFINITY);
    List<Integer> chosen = new ArrayList<>();
    int next = 0;
    while (chosen.size() < Math.min(MOST_TRIALS, points.length)) {
      chosen.add(next);
      double[] latest = points[next];
      nearest[next] = -1;
      for (int a = 0; a < points.length; a++) {
        double distance = 0;
        for (int i = 0; i < latest.length; i++) {
          distance += kernel.gap(latest, points[a], i);
        }
        nearest[a] = Math.min(nearest[a], distance);
      }
      for (int a = 0; a < points.length; a++) {
        next = nearest[a] > nearest[next] ? a : next;
      }
    }
    return chosen;
  }

  /**
   * Returns how far each loss is from the best of its group, where 1 is the ceiling. They are in
   * the order of {@link #spread}.
   */
  private static double[] excess(double[] losses, long[] groups) {
    Map<Long, Double> best = new HashMap<>();
    IntStream.range(0, losses.length).forEach(a -> best.merge(groups[a], losses[a], Math::min));
    double[] excess =
        IntStream.range(0, losses.length)
            .mapToDouble(a -> losses[a] / 2 - requireNonNull(best.get(groups[a])) / 2)
            .toArray();
    double[] typical =
        Arrays.stream(excess).filter(each -> each > 0).limit(TYPICAL_TRIALS).sorted().toArray();
    if (typical.length == 0) {
      return new double[losses.length];
    }
    double median = typical[(typical.length - 1) / 2];
    return Arrays.stream(excess).map(each -> each / median / CEILING).toArray();
  }

  private static double[] standardized(double[] values) {
    double mean = Arrays.stream(values).sum() / values.length;
    double variance =
        Arrays.stream(values).map(each -> (each - mean) * (each - mean)).sum() / values.length;
    return Arrays.stream(values)
        .map(each -> variance > 0 ? (each - mean) / Math.sqrt(variance) : 0)
        .toArray();
  }
}
