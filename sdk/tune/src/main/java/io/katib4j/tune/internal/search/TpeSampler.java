package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * The multivariate tree-structured Parzen estimator (Bergstra et al., 2011). It draws candidates
 * from a density of the best results, and takes the one least likely under a density of the rest.
 * Failed trials and those in flight count among the rest.
 */
final class TpeSampler implements Sampler {
  private static final int MAX_GOOD = 25;

  /** Bounds the time of a proposal, however long the experiment. */
  private static final int MAX_BAD = 400;

  private final Space space;
  private final Sampler startup;
  private final int startupTrials;
  private final int candidates;
  private final double gamma;
  private final double priorWeight;
  private final Ranking ranking = new Ranking();

  TpeSampler(Space space, AlgorithmSpec settings, long seed) {
    this.space = space;
    this.startup = new SobolSampler(space, seed);
    this.startupTrials = (int) settings.number("n_startup_trials", 10);
    this.candidates =
        (int)
            Math.min(
                10_000, settings.number("n_EI_candidates", settings.number("n_ei_candidates", 24)));
    this.gamma = settings.number("gamma", 0.1);
    this.priorWeight = settings.number("prior_weight", 0.3);
  }

  @Override
  public void tell(double[] point, double loss) {
    ranking.add(point, loss);
  }

  @Override
  public void tell(double[] point, Result result) {
    if (result.losses().length > 1) {
      ranking.add(point, result);
    } else {
      Sampler.super.tell(point, result);
    }
  }

  @Override
  public double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random) {
    if (ranking.size() < startupTrials || !ranking.hasOrder()) {
      return startup.ask(number, pending, isNew, random);
    }
    int count =
        Math.min(
            Math.min(MAX_GOOD, (int) Math.ceil(gamma * ranking.size())),
            Math.min(ranking.succeeded(), ranking.size() - 1));
    List<double[]> best = IntStream.range(0, count).mapToObj(ranking::point).toList();
    double[] weights = byRank(count);
    double[] widths = widths(best, weights);
    Parzen good = new Parzen(space, best, weights, priorWeight, widths);

    List<double[]> rest = new ArrayList<>(pending);
    Arrays.stream(ranking.spread(count, MAX_BAD)).forEach(rank -> rest.add(ranking.point(rank)));
    double[] equal = new double[rest.size()];
    Arrays.fill(equal, 1);
    Parzen bad = new Parzen(space, rest, equal, priorWeight, widths);

    Candidates drawn = new Candidates();
    for (int i = 0; i < candidates; i++) {
      double[] point = good.sample(random);
      drawn.add(point, good.logDensity(point) - bad.logDensity(point));
    }
    return drawn.bestNew(isNew);
  }

  /** Weights by rank, which neither ties nor outliers can upset. */
  private static double[] byRank(int count) {

    double[] weights =
        IntStream.range(0, count)
            .mapToDouble(rank -> StrictMath.log((count + 1.0) / (rank + 1)))
            .toArray();
    double mean = Arrays.stream(weights).sum() / count;
    return Arrays.stream(weights).map(weight -> weight / mean).toArray();
  }

  /** Widths follow the spread of the best points, above a floor that sinks as results come in. */
  private double[] widths(List<double[]> best, double[] weights) {
    double[] widths = new double[space.dimensions()];
    double floor = Math.sqrt(widths.length) / ranking.size();
    for (int i = 0; i < widths.length; i++) {
      Axis axis = space.axis(i);
      if (axis.isCategorical()) {
        widths[i] = Math.max(0.3, 2.0 / (best.size() + 2));
        continue;
      }
      double mean = 0;
      double square = 0;
      for (int k = 0; k < weights.length; k++) {
        double value = best.get(k)[i];
        mean += weights[k] * value / weights.length;
        square += weights[k] * value * value / weights.length;
      }
      double spread = Math.sqrt(Math.max(0, square - mean * mean));
      widths[i] =
          Math.min(0.5, Math.max(0.75 * spread, Math.max(floor, 0.4 / (double) axis.size())));
    }
    return widths;
  }
}
