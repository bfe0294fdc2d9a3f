package io.katib4j.tune.internal.search;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The default search: a few spread trials, then Gaussian processes of the results, and in a long
 * experiment more and more proposals by the much cheaper Parzen estimator. Unless time is short it
 * ignores the budget, so a search that is extended goes on as a longer one would have.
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

  private static final KernelPrior KERNEL_PRIOR = new KernelPrior.Dense(24, 3, 1, -5, 6);
  private static final int FIT_STEPS = 10;

  /** The model has a linear trend, as the best often lies at a bound. */
  private static final double SLOPES = 3;

  /** Places this near are not both worth one of the first trials. */
  private static final double ALIKE = 0.02;

  /** Where costs matter, one of the first trials is the best bargain of so many. */
  private static final int DRAWS = 30;

  private final Space space;
  private final Kernel kernel;
  private final Sampler startup;
  private final Sampler cheap;
  private final Ranking own = new Ranking();
  private final TransferModel transfer;
  private final CostWeight costWeight;
  private GuessWeight guess;
  private RemainingBudget left = RemainingBudget.ENDLESS;

  /** The results that parameters are fitted to: chosen as they come in, and fitted when needed. */
  private List<Observation> fitTo = List.of();

  private int chosenAt;
  private Supplier<Function<double[], @Nullable Forecast>> forecasts = () -> point -> null;
  private final Map<Integer, double[]> fitted = new HashMap<>();

  AutoSampler(Space space, AlgorithmSpec algorithm, long seed) {
    this.space = space;
    this.kernel = Kernel.sloped(space, SLOPES);
    this.transfer = new TransferModel(space, kernel);
    this.costWeight = new CostWeight(space);
    this.guess = GuessWeight.none(space);
    this.startup = new SobolSampler(space, seed);
    this.cheap = new TpeSampler(space, algorithm, seed);
  }

  @Override
  public void recall(List<List<Observation>> tasks) {
    tasks.forEach(transfer::add);
  }

  @Override
  public void expect(GuessWeight given) {
    guess = given;
  }

  @Override
  public void charge(double[] point, TrialCost trialCost, boolean partial) {
    costWeight.add(point, trialCost, partial);
  }

  @Override
  public void allow(RemainingBudget now) {
    left = now;
  }

  @Override
  public void tell(double[] point, Result result) {
    // An earlier search whose result comes out the same is of this very problem.
    for (Observation each : transfer.takeRepeated(point, result)) {
      chosenAt = 0;
      if (!each.isRepeatedBy(point, result)) {
        own.add(each.point, each.result);
        cheap.tell(each.point, each.result);
      }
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

    boolean trusting = modelled.size() <= STARTUP_RESULTS && transfer.foretells(modelled);
    // Earlier searches save a spread trial. If they mislead, their best was none.
    int wanted = STARTUP_RESULTS + (transfer.isEmpty() ? 0 : trusting ? -1 : 1);
    if (modelled.size() < wanted || !differ(modelled)) {
      return first(number, trusting, modelled, pending, isNew, random);
    }

    if (number % (1 << Math.min(MAX_HALVINGS, number / TRIALS_PER_HALVING)) != 0
        && !costWeight.isLate(left)) {
      return cheap.ask(number, pending, isNew, random);
    }
    List<double[]> latest =
        pending.subList(Math.max(0, pending.size() - MAX_PENDING), pending.size());
    ModelSamples evidence = new ModelSamples(space, foreseen(modelled, latest));
    Acquisition acquisition =
        new Acquisition(
            kernel,
            evidence,
            transfer,
            quantity -> fitted.computeIfAbsent(quantity, this::fit),
            latest);
    List<double[]> good =
        Stream.concat(
                own.best(evidence.objectives > 1 ? 20 : 4).stream().map(each -> each.point),
                transfer.best(2).stream())
            .toList();
    // Equal scores show no way up, and a model of them would stay where it is.
    ToDoubleFunction<double[]> worth =
        own.isOnPlateau() ? acquisition::novelty : acquisition::score;
    ToDoubleFunction<double[]> price =
        requireNonNullElse(costWeight.weights(left, false), point -> 1);
    return new LocalSearch(
            space,
            point ->
                worth.applyAsDouble(point)
                    * guess.weight(point, own.size())
                    * price.applyAsDouble(point),
            random)
        .best(good, isNew);
  }

  /** Proposes a point while there is too little to model. */
  private double[] first(
      int number,
      boolean trusting,
      List<Observation> results,
      List<double[]> pending,
      Predicate<double[]> isNew,
      RandomGenerator random) {
    List<double[]> visited =
        Stream.concat(results.stream().map(each -> each.point), pending.stream())
            .map(space::place)
            .toList();
    // The second trial is a spread one, which shows at once if the earlier searches mislead.
    if (trusting && number != 1 && number < 2 * STARTUP_RESULTS) {
      List<double[]> best = transfer.best(1);

      for (double[] point : best) {
        if (isNew.test(point) && kernel.nearest(space.place(point), visited) > ALIKE) {
          return point;
        }
      }
      // Then what they agree on, a step away from all that has been tried.
      return new LocalSearch(
              space,
              point ->
                  Math.min(2, 10 * kernel.nearest(space.place(point), visited))
                      - transfer.consensus(point),
              random)
          .best(best, isNew);
    }
    ToDoubleFunction<double[]> price = number < 2 ? null : costWeight.weights(left, true);
    if (price == null) {
      return spread(startup.ask(number, pending, isNew, random), number);
    }
    Candidates drawn = new Candidates();
    for (int i = 0; i < DRAWS; i++) {
      double[] point = spread(space.randomPoint(random), number);
      drawn.add(point, kernel.nearest(space.place(point), visited) * price.applyAsDouble(point));
    }
    return drawn.bestNew(isNew);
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
  private double[] spread(double[] even, int number) {
    if (number >= 2 * STARTUP_RESULTS) {
      return even;
    }
    double share = number == 0 ? 0.2 : 0.6;
    double[] point = new double[even.length];
    Arrays.setAll(
        point, i -> space.axis(i).isCategorical() ? even[i] : 0.5 + share * (even[i] - 0.5));
    return guess.draw(point, even);
  }

  private List<Observation> modelled() {
    return Penalties.asFailures(own.sample(MAX_MODELLED));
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
    if (from.stream().allMatch(each -> each.result.failed())) {
      return fit(kernel, List.of()).parameters();
    }
    ModelSamples evidence = new ModelSamples(space, from);
    List<Sample> samples = evidence.quantities().get(quantity);
    return fit(
            kernel,
            quantity < evidence.objectives
                ? TransferModel.less(samples, transfer.trend(quantity, samples))
                : samples)
        .parameters();
  }

  static GaussianProcess fit(Kernel kernel, List<Sample> samples) {
    return GaussianProcess.fit(kernel, samples, KERNEL_PRIOR, FIT_STEPS);
  }
}
