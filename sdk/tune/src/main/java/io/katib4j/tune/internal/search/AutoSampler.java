package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The default search: a few spread trials, then Gaussian processes of the results, and in a long
 * experiment more and more proposals by the much cheaper Parzen estimator. It never reads the
 * budget, so a search that is extended goes on as a longer one would have.
 */
final class AutoSampler implements Sampler {
  /**
   * The model costs the cube of its size, so it holds the best results and a spread of the rest.
   */
  private static final int MAX_MODELLED = 128;

  private static final int MAX_PENDING = 64;
  private static final int STARTUP_RESULTS = 5;

  /** After each so many trials, the model's turns come half as often, down to the rarest. */
  private static final int TRIALS_PER_HALVING = 200;

  private static final int MAX_HALVINGS = 4;

  private static final Belief BELIEF = new Belief.Dense(3, 1, -5, 6);
  private static final int FIT_STEPS = 10;

  private final Space space;
  private final Kernel kernel;
  private final Sampler startup;
  private final Sampler cheap;
  private final Ranking own = new Ranking();
  private final Ranking priors = new Ranking();

  /** The results that parameters are fitted to: chosen as they come in, and fitted when needed. */
  private List<Observation> fitTo = List.of();

  private int chosenAt;
  private Supplier<Function<double[], @Nullable Forecast>> forecasts = () -> point -> null;
  private final Map<Integer, double[]> fitted = new HashMap<>();

  AutoSampler(Space space, AlgorithmSpec algorithm, long seed) {
    this.space = space;
    this.kernel = Kernel.levelled(space);
    this.startup = new SobolSampler(space, seed);
    this.cheap = new TpeSampler(space, algorithm, seed);
  }

  @Override
  public void tell(double[] point, Result result) {
    if (result.prior()) {
      priors.add(point, result);
      return;
    }
    own.add(point, result);
    cheap.tell(point, result);
    if (own.size() >= chosenAt * 1.1) {
      chosenAt = own.size();
      fitTo = modelled();
      fitted.clear();
    }
  }

  @Override
  public double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random) {
    List<Observation> modelled = modelled();

    if (modelled.size() < STARTUP_RESULTS || !differ(modelled)) {
      return drawnIn(startup.ask(number, pending, isNew, random), number);
    }
    if (number % (1 << Math.min(MAX_HALVINGS, number / TRIALS_PER_HALVING)) != 0) {
      return cheap.ask(number, pending, isNew, random);
    }
    List<double[]> latest =
        pending.subList(Math.max(0, pending.size() - MAX_PENDING), pending.size());
    Evidence evidence = new Evidence(space, foreseen(modelled, latest));
    Acquisition acquisition =
        new Acquisition(
            kernel, evidence, quantity -> fitted.computeIfAbsent(quantity, this::fit), latest);
    List<double[]> good =
        Stream.of(own, priors)
            .flatMap(ranking -> ranking.best(evidence.objectives > 1 ? 20 : 4).stream())
            .map(each -> each.point)
            .toList();
    // Equal scores show no way up, and a model of them would stay where it is.
    return new Climber(space, own.isOnPlateau() ? acquisition::novelty : acquisition::score, random)
        .best(good, isNew);
  }

  @Override
  public void foresee(Supplier<Function<double[], @Nullable Forecast>> forecasts) {
    this.forecasts = forecasts;
  }

  /**
   * Returns the results with forecasts for stopped trials. Running ones join them if nothing but
   * one objective counts, as only that is forecast.
   */
  private List<Observation> foreseen(List<Observation> results, List<double[]> pending) {
    Function<double[], @Nullable Forecast> known = forecasts.get();
    List<Observation> all = new ArrayList<>();
    for (Observation each : results) {
      Forecast forecast = each.result.failed() ? null : known.apply(each.point);
      all.add(forecast == null ? each : each.foreseen(forecast));
    }
    Result any = results.get(0).result;
    for (double[] point : pending) {
      Forecast forecast = known.apply(point);
      if (forecast != null && any.losses().length + any.violations().length == 1) {
        all.add(new Observation(point, Result.of(0)).foreseen(forecast));
      }
    }
    return all;
  }

  /** The first trials keep off the bounds, where real runs are mostly poor. */
  private double[] drawnIn(double[] point, int number) {
    double share = number == 0 ? 0.2 : number < 2 * STARTUP_RESULTS ? 0.6 : 1;
    Arrays.setAll(
        point, i -> space.axis(i).isCategorical() ? point[i] : 0.5 + share * (point[i] - 0.5));
    return point;
  }

  /** Returns the results to model. Those of an earlier experiment give way to this one's. */
  private List<Observation> modelled() {
    List<Observation> chosen = new ArrayList<>(own.sample(MAX_MODELLED));
    chosen.addAll(priors.sample(Math.min(MAX_MODELLED * 3 / 4, MAX_MODELLED - chosen.size())));
    return Penalties.asFailures(chosen);
  }

  /** Returns whether results differ in some way, so that there is something to learn. */
  private static boolean differ(List<Observation> observations) {
    Result first = observations.get(0).result;
    return observations.stream().anyMatch(each -> !each.result.failed())
        && observations.stream()
            .anyMatch(
                each ->
                    !Arrays.equals(each.result.losses(), first.losses())
                        || !Arrays.equals(each.result.violations(), first.violations()));
  }

  private double[] fit(int quantity) {
    List<Observation> from = fitTo.isEmpty() ? modelled() : fitTo;
    return GaussianProcess.fit(
            kernel,
            from.stream().allMatch(each -> each.result.failed())
                ? List.of()
                : new Evidence(space, from).quantities().get(quantity),
            BELIEF,
            FIT_STEPS)
        .parameters();
  }
}
