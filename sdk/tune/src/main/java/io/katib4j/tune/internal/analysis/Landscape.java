package io.katib4j.tune.internal.analysis;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.trial.Conditions;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.search.GaussianProcess;
import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import io.katib4j.tune.internal.search.Kernel;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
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

  /** Takes at least one trial, each with a finite objective. */
  Landscape(Study study, List<TrialRecord> trials) {
    Goal goal = study.goal();
    this.factors = study.dimensions().stream().map(each -> new Factor(each, trials)).toList();
    this.conditions = study.conditions();
    for (int i = 0; i < factors.size(); i++) {
      axes.put(factors.get(i).name(), i);
    }
    Kernel kernel = Kernel.plain(factors.size(), i -> !factors.get(i).ordered);
    List<TrialRecord> ranked =
        trials.stream()
            .sorted(Comparator.comparingDouble(each -> goal.loss(each.objective(goal))))
            .toList();
    double[][] points = ranked.stream().map(each -> point(levels(each))).toArray(double[][]::new);
    List<Integer> chosen = spread(points, kernel);
    List<TrialRecord> used = chosen.stream().map(ranked::get).toList();
    long[] groups = used.stream().mapToLong(Landscape::group).toArray();
    boolean grouped = Arrays.stream(groups).distinct().count() > 1;
    double[] badness =
        badness(
            used.stream().mapToDouble(each -> goal.loss(each.objective(goal))).toArray(), groups);
    double[] values = standardized(badness);
    List<Sample> samples = new ArrayList<>();
    for (int a = 0; a < values.length; a++) {
      double[] place = Arrays.copyOf(points[chosen.get(a)], factors.size() + (grouped ? 1 : 0));
      Arrays.fill(place, factors.size(), place.length, (double) groups[a]);
      samples.add(
          new Sample(place, values[a], LEAST_DOUBT + (badness[a] > DIVERGED ? DIVERGED_DOUBT : 0)));
    }
    GaussianProcess process = GaussianProcess.fitSparse(kernel, samples);
    this.mean = process.mean();
    this.shares = shares(process);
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
   * Maps losses to between 0 and 1, so that a diverged trial is merely bad. Each counts from the
   * best of its group. They are in the order of {@link #spread}.
   */
  private static double[] badness(double[] losses, long[] groups) {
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
    return Arrays.stream(excess).map(each -> StrictMath.tanh(each / median / CEILING)).toArray();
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
