package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a trial at a point is worth: the improvement expected of it, times the chance that it
 * neither fails nor breaks a constraint.
 */
final class Acquisition {
  /** Parameters fitted to few results make a model too sure of itself. */
  private static final double HUMILITY = 1.5;

  /**
   * For each result that ties with the best, how much more a trial must promise, in the losses'
   * deviations. Where scores are coarse or the code rounds a parameter, a small step finds nothing.
   */
  private static final double TIE_MARGIN = 0.1;

  private static final int MAX_TIES = 5;

  private final Space space;
  private final Kernel kernel;
  private final List<double[]> visited;
  private final List<GaussianProcess> objectives = new ArrayList<>();

  /** What earlier searches expect of each objective. Its process models the rest. */
  private final List<ToDoubleFunction<double[]>> trends = new ArrayList<>();

  private final List<GaussianProcess> limits = new ArrayList<>();
  private final Improvement improvement;
  private final boolean anyUsable;

  /**
   * Models the evidence.
   *
   * @param parameters of a quantity's process, by the quantity's index
   */
  Acquisition(
      Kernel kernel,
      ModelSamples evidence,
      TransferModel transfer,
      IntFunction<double[]> parameters,
      List<double[]> pending) {
    this.space = evidence.space;
    this.kernel = kernel;
    this.visited =
        Stream.concat(evidence.observations.stream().map(each -> each.point), pending.stream())
            .map(space::place)
            .toList();
    List<List<Sample>> quantities = evidence.quantities();
    double[] worst = new double[evidence.objectives];
    for (int i = 0; i < quantities.size(); i++) {
      List<Sample> samples = quantities.get(i);
      if (i < worst.length) {
        trends.add(transfer.trend(i, samples));
        objectives.add(
            new GaussianProcess(
                kernel, TransferModel.less(samples, trends.get(i)), parameters.apply(i)));
        worst[i] = samples.stream().mapToDouble(Sample::value).max().orElseThrow() + 0.1;
      } else if (!samples.isEmpty()) {
        limits.add(new GaussianProcess(kernel, samples, parameters.apply(i)));
      }
    }
    this.improvement = new Improvement(worst);

    List<Observation> usable =
        evidence.observations.stream().filter(each -> each.result.feasible()).toList();
    this.anyUsable = !usable.isEmpty();
    // The front is of the model's means and not of the losses, which may be luck.
    double margin = TIE_MARGIN * Math.min(MAX_TIES, ties(usable));
    for (Observation each : usable) {
      improvement.reach(
          Arrays.stream(means(space.place(each.point))).map(mean -> mean - margin).toArray());
    }
    for (Observation each : evidence.observations) {
      if (each.result.failed()) {
        assume(space.place(each.point));
      }
    }
    for (double[] point : pending) {
      double[] place = space.place(point);
      double[] means = assume(place);
      if (!anyUsable) {
        // Or every trial would go to the one likeliest place.
        limits.forEach(limit -> limit.assume(place, Math.max(0.5, limit.predict(place).mean())));
      } else if (chance(place) > 0.5) {
        improvement.reach(means);
      }
    }
  }

  double score(double[] point) {
    double[] place = space.place(point);
    if (!anyUsable) {
      return chance(place);
    }
    List<Normal> losses = new ArrayList<>();
    for (int i = 0; i < objectives.size(); i++) {
      Normal loss = predict(i, place);
      losses.add(new Normal(loss.mean(), loss.deviation() * HUMILITY));
    }
    // Squared, since the best often lies at an edge, and a trial past it teaches little.
    double chance = chance(place);
    return improvement.expected(losses) * chance * chance;
  }

  /**
   * Returns how far a point is from all that have been tried, times the chance that it is of use.
   */
  double novelty(double[] point) {
    double[] place = space.place(point);
    double chance = chance(place);
    return kernel.nearest(place, visited) * chance * chance;
  }

  private static long ties(List<Observation> usable) {
    List<double[]> losses = usable.stream().map(each -> each.result.losses()).toList();
    double[] best = losses.stream().min(Arrays::compare).orElse(null);
    return losses.stream().filter(each -> Arrays.equals(each, best)).skip(1).count();
  }

  /** Takes a trial without a value to come out as predicted, so that others go elsewhere. */
  private double[] assume(double[] place) {
    double[] means = means(place);
    for (int i = 0; i < means.length; i++) {
      objectives.get(i).assume(place, means[i] - trends.get(i).applyAsDouble(place));
    }
    return means;
  }

  private double[] means(double[] place) {
    return IntStream.range(0, objectives.size())
        .mapToDouble(i -> predict(i, place).mean())
        .toArray();
  }

  private Normal predict(int objective, double[] place) {
    Normal rest = objectives.get(objective).predict(place);
    return new Normal(rest.mean() + trends.get(objective).applyAsDouble(place), rest.deviation());
  }

  private double chance(double[] place) {
    double chance = 1;
    for (GaussianProcess limit : limits) {
      chance *= limit.predict(place).chanceBelow(0);
    }
    return chance;
  }
}
