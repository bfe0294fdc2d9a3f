package io.katib4j.tune.internal.search;

import com.google.common.base.Suppliers;
import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * What earlier searches say of this one. Each is a task with a model on its own scale, and counts
 * as far as it has put this search's results in the right order (Feurer and others, 2018).
 */
final class TransferModel {

  private static final int MAX_MODELLED = 64;

  /** A task gains weight with each result while its rank correlation is above this. */
  private static final double AGREEMENT = 0.5;

  /** The weight of the belief that no task is like this one. */
  private static final double UNRELATED = 0.3;

  /** After so many results of its own, a search gives the tasks half their say. */
  private static final double FADING = 15;

  /** How much a task's losses are taken to vary about what the others expect. */
  private static final double OWN_VARIANCE = 0.16;

  private final Space space;
  private final Kernel kernel;
  private final List<Task> tasks = new ArrayList<>();

  TransferModel(Space space, Kernel kernel) {
    this.space = space;
    this.kernel = kernel;
  }

  /** Adds a task that is later than the others. */
  void add(List<Observation> results) {
    Ranking ranking = new Ranking();
    Penalties.asFailures(results).forEach(each -> ranking.add(each.point, each.result));
    if (ranking.hasOrder()) {
      tasks.add(0, new Task(results, ranking, Suppliers.memoize(() -> models(ranking))));
    }
  }

  boolean isEmpty() {
    return tasks.isEmpty();
  }

  /**
   * Returns whether some task puts no more pairs of these results in the wrong order than in the
   * right.
   */
  boolean foretells(List<Observation> own) {
    List<Sample> samples =
        own.stream()
            .map(
                each ->
                    new Sample(
                        space.place(each.point),
                        each.result.feasible() ? each.result.losses()[0] : Double.MAX_VALUE,
                        0))
            .toList();
    return tasks.stream()
        .anyMatch(task -> agreement(expected(task.models.get().get(0), samples), samples) >= 0);
  }

  /** Takes out the task that a result repeats exactly, and returns its results; or none. */
  List<Observation> takeRepeated(double[] point, Result result) {
    for (Task task : tasks) {
      if (result.feasible()
          && !task.ranking.isOnPlateau()
          && task.results.stream().anyMatch(each -> each.isRepeatedBy(point, result))) {
        tasks.remove(task);
        return task.results;
      }
    }
    return List.of();
  }

  /** Returns each task's best points, with those first that all tasks think best of. */
  List<double[]> best(int each) {
    return tasks.stream()
        .flatMap(task -> task.ranking.best(each).stream())
        .map(best -> best.point)
        .sorted(Comparator.comparingDouble(this::consensus))
        .toList();
  }

  /** Returns the loss that the tasks expect of the first objective, on average. */
  double consensus(double[] point) {
    double[] place = space.place(point);
    return tasks.stream()
        .mapToDouble(task -> task.models.get().get(0).applyAsDouble(place))
        .average()
        .orElse(0);
  }

  /** Returns what they expect of an objective at a place, on the scale of its samples. */
  ToDoubleFunction<double[]> trend(int objective, List<Sample> own) {
    if (tasks.isEmpty()) {
      return place -> 0;
    }
    List<ToDoubleFunction<double[]>> models =
        tasks.stream().map(task -> task.models.get().get(objective)).toList();
    int n = own.size();
    double[][] expected = new double[models.size()][];
    Arrays.setAll(expected, t -> expected(models.get(t), own));
    double[] weights = new double[models.size()];
    Arrays.setAll(
        weights,
        t ->
            StrictMath.exp(Math.min(n, 100) / 2.0 * (agreement(expected[t], own) - AGREEMENT))
                / weights.length);
    double sum = Arrays.stream(weights).sum();
    double[] blend =
        IntStream.range(0, n)
            .mapToDouble(
                a ->
                    IntStream.range(0, weights.length)
                        .mapToDouble(t -> weights[t] * expected[t][a] / sum)
                        .sum())
            .toArray();
    double mean = Arrays.stream(blend).sum() / n;
    double variance = Arrays.stream(blend).map(each -> (each - mean) * (each - mean)).sum() / n;
    // Results that all lie in the good region differ by less than the tasks' did.
    double scale =
        1
            / (1 + StrictMath.pow(n / FADING, 4))
            / (sum + UNRELATED)
            / Math.sqrt(variance + OWN_VARIANCE);
    return place -> {
      double loss = 0;
      for (int t = 0; t < weights.length; t++) {
        loss += weights[t] * models.get(t).applyAsDouble(place);
      }
      return scale * loss;
    };
  }

  static List<Sample> less(List<Sample> samples, ToDoubleFunction<double[]> trend) {
    return samples.stream()
        .map(
            each ->
                new Sample(
                    each.place(), each.value() - trend.applyAsDouble(each.place()), each.doubt()))
        .toList();
  }

  private static double[] expected(ToDoubleFunction<double[]> model, List<Sample> at) {
    return at.stream().map(Sample::place).mapToDouble(model).toArray();
  }

  /** Returns Kendall's rank correlation, from -1 to 1. */
  private static double agreement(double[] expected, List<Sample> own) {
    double sum = 0;
    for (int a = 0; a < expected.length; a++) {
      for (int b = 0; b < a; b++) {
        sum +=
            Math.signum(expected[a] - expected[b])
                * Math.signum(own.get(a).value() - own.get(b).value());
      }
    }
    return 2 * sum / Math.max(1, expected.length * (expected.length - 1));
  }

  /** Returns a model of each objective. What failed or broke a constraint counts as the worst. */
  private List<ToDoubleFunction<double[]>> models(Ranking ranking) {
    List<Observation> results = ranking.sample(MAX_MODELLED);
    ModelSamples evidence =
        new ModelSamples(space, results.stream().filter(each -> each.result.feasible()).toList());
    List<ToDoubleFunction<double[]>> models = new ArrayList<>();
    for (List<Sample> feasible : evidence.quantities().subList(0, evidence.objectives)) {
      List<Sample> samples = new ArrayList<>(feasible);
      double worst = Math.max(1, feasible.stream().mapToDouble(Sample::value).max().orElseThrow());
      results.stream()
          .filter(each -> !each.result.feasible())
          .forEach(each -> samples.add(new Sample(space.place(each.point), worst, 0)));
      models.add(AutoSampler.fit(kernel, samples).mean());
    }
    return models;
  }

  private record Task(
      List<Observation> results,
      Ranking ranking,
      Supplier<List<ToDoubleFunction<double[]>>> models) {}
}
