package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.search.Neighbours;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collection;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What repeated runs show of one metric, be it an objective or a constrained one. */
final class MetricEstimates {
  /** Leaves room for sums of squares. */
  private static final double LARGEST = 1e100;

  /** The log likelihood by which the plain scale must be better. A narrow range cannot tell. */
  private static final double DOUBT_OF_PLAIN = 1;

  final Goal.Aim aim;
  final Noise noise;

  private final Goal goal;
  private final NoiseScale scale;
  private final DoubleSummaryStatistics range;
  private final Map<PointTrials, Noise.Runs> results = new LinkedHashMap<>();

  /** Measures some points. The first runs of a sample tell what to expect near them. */
  MetricEstimates(
      Study study,
      Goal.Aim aim,
      List<PointTrials> points,
      List<PointTrials> sample,
      Neighbours neighbours) {
    this.goal = study.goal();
    this.aim = aim;
    Map<PointTrials, Map<Integer, Double>> losses = new LinkedHashMap<>();
    Stream.concat(points.stream(), sample.stream())
        .forEach(point -> losses.computeIfAbsent(point, this::losses));
    this.range =
        losses.values().stream()
            .flatMap(each -> each.values().stream())
            .mapToDouble(each -> each)
            .summaryStatistics();
    List<Map<Integer, Double>> varied = losses.values().stream().filter(Noise::varies).toList();
    this.scale = varied.isEmpty() ? NoiseScale.PLAIN : likeliest(losses.values());
    // First runs alone are alike: all have one seed, and none was chosen for its value.
    Map<Map<String, String>, Double> firsts = new LinkedHashMap<>();
    for (PointTrials point : varied.isEmpty() ? List.<PointTrials>of() : sample) {
      Double loss = requireNonNull(losses.get(point)).get(0);
      if (loss != null) {
        firsts.put(point.parameters(), scale.of(loss));
      }
    }
    neighbours.learn(firsts);
    for (PointTrials point : points) {
      Map<Integer, Double> own = scaled(requireNonNull(losses.get(point)), scale);
      if (!own.isEmpty()) {
        // The baseline was not picked for its luck.
        Double first = study.protocol().isBaseline(point.parameters()) ? null : own.get(0);
        results.put(
            point,
            new Noise.Runs(
                own, first == null ? null : neighbours.guess(point.parameters(), first)));
      }
    }
    this.noise = new Noise(List.copyOf(results.values()), scale);
  }

  /** Returns what fresh runs of a point are expected to give, or NaN if it has no value. */
  double estimate(PointTrials point) {
    Noise.Runs runs = results.get(point);
    if (runs == null || !noise.isSeen) {
      return values(point).values().stream().findFirst().orElse(Double.NaN);
    }
    return aim.loss(
        Math.max(range.getMin(), Math.min(range.getMax(), scale.loss(noise.loss(runs)))));
  }

  Noise.@Nullable Runs runs(PointTrials point) {
    return results.get(point);
  }

  /** Returns where a value lies on the scale of the {@link #noise}, on which less is better. */
  double place(double value) {
    double place = scale.of(aim.loss(value));
    // A bound across 0 from all values is out of any point's reach.
    return Double.isNaN(place) ? Math.copySign(Double.POSITIVE_INFINITY, aim.loss(value)) : place;
  }

  /**
   * Returns the losses within a margin of a value's. They pass no natural bound that all runs have
   * kept: 0, and for a maximized share, 1.
   */
  Interval around(double value, double margin) {
    double loss = aim.loss(value);
    if (!(margin > 0)) {
      return new Interval(loss, loss - margin, loss + margin);
    }
    double least =
        range.getMin() >= 0
            ? 0
            : aim.maximize() && range.getMin() >= -1 && range.getMax() <= 0
                ? -1
                : -Double.MAX_VALUE;
    double most = range.getMax() <= 0 ? 0 : Double.MAX_VALUE;
    return new Interval(
        loss,
        Math.max(least, scale.loss(place(value) - margin)),
        Math.min(most, scale.loss(place(value) + margin)));
  }

  /**
   * Chooses by the likelihood of the repeats, which allows for how the logarithm stretches them.
   */
  private NoiseScale likeliest(Collection<Map<Integer, Double>> all) {
    if (range.getMin() <= 0 && range.getMax() >= 0) {
      return NoiseScale.PLAIN;
    }
    NoiseScale log = range.getMin() > 0 ? NoiseScale.LOG_OF_POSITIVE : NoiseScale.LOG_OF_NEGATIVE;
    List<Map<Integer, Double>> repeated = all.stream().filter(each -> each.size() > 1).toList();
    double freedom = 0;
    double stretch = 0;
    for (Map<Integer, Double> losses : repeated) {
      freedom += losses.size() - 1;
      for (double loss : losses.values()) {
        stretch += StrictMath.log(Math.abs(loss)) * (losses.size() - 1) / losses.size();
      }
    }
    double ratio =
        Noise.varianceOf(repeated)
            / Noise.varianceOf(repeated.stream().map(each -> scaled(each, log)).toList());
    return stretch - freedom / 2 * StrictMath.log(ratio) > DOUBT_OF_PLAIN ? NoiseScale.PLAIN : log;
  }

  private Map<Integer, Double> values(PointTrials point) {
    Map<Integer, Double> values = new LinkedHashMap<>();
    point.counted.forEach((repeat, trial) -> values.put(repeat, trial.judged(goal, aim.metric())));
    values.values().removeIf(value -> value.isNaN());
    return values;
  }

  private Map<Integer, Double> losses(PointTrials point) {
    Map<Integer, Double> losses = values(point);
    losses.replaceAll(
        (repeat, value) -> Math.max(-LARGEST, Math.min(LARGEST, aim.loss(value))) + 0.0);
    return losses;
  }

  private static Map<Integer, Double> scaled(Map<Integer, Double> losses, NoiseScale scale) {
    Map<Integer, Double> scaled = new LinkedHashMap<>(losses);
    scaled.replaceAll((repeat, loss) -> scale.of(loss));
    return scaled;
  }
}
