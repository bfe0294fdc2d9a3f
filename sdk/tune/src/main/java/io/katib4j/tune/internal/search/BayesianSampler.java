package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Proposes the point that a Gaussian process of the results finds most promising. */
final class BayesianSampler implements Sampler {
  /**
   * The model costs the cube of its size, so it holds the best results and a spread of the rest.
   */
  private static final int MAX_MODELLED = 200;

  /** Vague, so that the model of a smooth objective can come to have next to no noise. */
  private static final KernelPrior KERNEL_PRIOR = new KernelPrior.Dense(12, 4, 4, -7, 25);

  private static final int FIT_STEPS = 30;
  private static final int DRAWS = 300;
  private static final int CLIMBS = 3;

  private final Space space;
  private final Kernel kernel;
  private final Sampler startup;
  private final int startupTrials;
  private final String acquisition;
  private final Ranking ranking = new Ranking();
  private double[] parameters = {};
  private double offset;
  private int fittedAt;

  /**
   * The results that the next fit is of. They are chosen as they come in, and fitted when needed.
   */
  private @Nullable Modelled unfitted;

  BayesianSampler(Space space, AlgorithmSpec settings, long seed) {
    this.space = space;
    this.kernel = Kernel.plain(space.dimensions(), i -> space.axis(i).isCategorical());
    this.startup = new SobolSampler(space, seed);
    this.startupTrials = (int) settings.number("n_initial_points", 10);
    this.acquisition = settings.settings().getOrDefault("acq_func", "EI");
  }

  @Override
  public void tell(double[] point, double loss) {
    ranking.add(point, loss);
    chooseFit();
  }

  @Override
  public void tell(double[] point, Result result) {
    if (result.losses().length > 1) {
      ranking.add(point, result);
      chooseFit();
    } else {
      Sampler.super.tell(point, result);
    }
  }

  private void chooseFit() {
    if (canModel() && ranking.size() >= fittedAt * 1.15) {
      fittedAt = ranking.size();
      unfitted = modelled();
    }
  }

  @Override
  public double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random) {
    if (!canModel()) {
      return startup.ask(number, pending, isNew, random);
    }
    Modelled modelled = modelled();
    List<double[]> points = modelled.points;
    GaussianProcess model = model(modelled, pending);
    // The best mean and not the best loss, which may be luck.
    double incumbent =
        Stream.concat(points.stream().limit(10), pending.stream())
            .mapToDouble(point -> model.predict(point).mean())
            .min()
            .orElseThrow();
    ToDoubleFunction<double[]> score = point -> promise(model.predict(point), incumbent);

    Candidates candidates = new Candidates();
    for (int i = 0; i < DRAWS; i++) {
      double[] point =
          i % 3 == 0
              ? space.near(
                  points.get(random.nextInt(Math.min(5, points.size()))), widths(0.1), random)
              : space.snap(space.randomPoint(random));
      candidates.add(point, score.applyAsDouble(point));
    }
    List<double[]> starts = new ArrayList<>(candidates.ranked().subList(0, CLIMBS - 1));
    starts.add(points.get(0));
    starts.forEach(start -> climb(start, score, candidates, random));
    return candidates.bestNew(isNew);
  }

  private boolean canModel() {
    return ranking.size() >= startupTrials && ranking.hasOrder();
  }

  private Modelled modelled() {
    int top = Math.min(ranking.size(), MAX_MODELLED / 2);
    int[] ranks =
        IntStream.concat(
                IntStream.range(0, top), Arrays.stream(ranking.spread(top, MAX_MODELLED - top)))
            .toArray();
    return new Modelled(
        Arrays.stream(ranks).mapToObj(ranking::point).toList(),
        Arrays.stream(ranks).mapToDouble(ranking::loss).toArray());
  }

  private GaussianProcess model(Modelled modelled, List<double[]> pending) {
    if (unfitted != null) {
      fit(unfitted);
      unfitted = null;
    }
    GaussianProcess model =
        new GaussianProcess(
            kernel, modelled.samples(new LossTransform(modelled.losses, offset)), parameters);
    // Trials in flight are taken to come out as predicted, which leaves nothing to learn near them.
    pending.forEach(point -> model.assume(point, model.predict(point).mean()));
    return model;
  }

  private void fit(Modelled modelled) {
    double best = Double.NEGATIVE_INFINITY;
    for (double each : LossTransform.OFFSETS) {
      LossTransform warp = new LossTransform(modelled.losses, each);
      GaussianProcess fitted =
          GaussianProcess.fit(kernel, modelled.samples(warp), KERNEL_PRIOR, FIT_STEPS);
      double evidence = fitted.logPosterior(KERNEL_PRIOR) + warp.logJacobian;
      if (evidence > best) {
        best = evidence;
        offset = each;
        parameters = fitted.parameters();
      }
    }
  }

  /** A (1+1) evolution strategy, which needs no gradient and so crosses steps and categories. */
  private void climb(
      double[] start, ToDoubleFunction<double[]> score, Candidates found, RandomGenerator random) {
    double[] at = start;
    double height = score.applyAsDouble(at);
    double width = 0.05;
    for (int i = 0; i < Math.min(400, 40 + 20 * space.dimensions()); i++) {
      double[] next = space.near(at, widths(width), random);
      double reached = score.applyAsDouble(next);
      found.add(next, reached);
      width = Math.min(0.3, width * (reached > height ? 1.5 : 0.9));
      if (reached > height) {
        at = next;
        height = reached;
      }
    }
  }

  private double[] widths(double width) {
    double[] widths = new double[space.dimensions()];
    Arrays.setAll(
        widths,
        i ->
            space.axis(i).isCategorical()
                ? 0.5 / widths.length
                : Math.max(width, 0.3 / (double) space.axis(i).size()));
    return widths;
  }

  private double promise(Normal prediction, double incumbent) {
    double z = (incumbent - prediction.mean()) / prediction.deviation();
    return switch (acquisition) {
      case "LCB" -> 1.96 * prediction.deviation() - prediction.mean();
      case "PI", "PIps" -> z - 0.01 / prediction.deviation();
      default -> prediction.shortfall(incumbent);
    };
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Modelled(List<double[]> points, double[] losses) {
    List<Sample> samples(LossTransform warp) {
      return IntStream.range(0, losses.length)
          .mapToObj(a -> new Sample(points.get(a), warp.values[a], 0))
          .toList();
    }
  }
}
