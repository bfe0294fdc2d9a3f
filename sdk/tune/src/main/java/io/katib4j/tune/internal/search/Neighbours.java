package io.katib4j.tune.internal.search;

import static java.util.Objects.requireNonNull;

import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;

/**
 * What the other points say of each point: a Gaussian process that leaves one out. A value that
 * stands far from this is likely to be luck. It keeps its last answer.
 */
public final class Neighbours {
  private static final int LEAST_POINTS = 10;
  private static final int MAX_MODELLED = 128;
  private static final Belief BELIEF = new Belief.Dense(3, 4, -2, 6);
  private static final int FIT_STEPS = 12;

  private final Space space;
  private Map<Map<String, String>, Double> asked = Map.of();
  private Map<Map<String, String>, Guess> answer = Map.of();

  /** The loss that a point's run was expected to have, with the variance of a run about it. */
  public record Guess(double loss, double variance) {}

  public Neighbours(Study study) {
    this.space = new Space(study.dimensions(), true);
  }

  /** Returns guesses for the points that are not far behind; or none if there are too few. */
  public Map<Map<String, String>, Guess> guess(Map<Map<String, String>, Double> losses) {
    if (!losses.equals(asked)) {
      asked = losses;
      answer = losses.size() < LEAST_POINTS ? Map.of() : model(losses);
    }
    return answer;
  }

  private Map<Map<String, String>, Guess> model(Map<Map<String, String>, Double> losses) {
    double[] sorted = losses.values().stream().mapToDouble(each -> each).sorted().toArray();
    double typical =
        Arrays.stream(sorted, sorted.length / 2, sorted.length)
            .filter(each -> each > sorted[0])
            .findFirst()
            .orElse(sorted[0]);
    double reach = 2 * (typical - sorted[0]);
    if (reach == 0) {
      return Map.of();
    }
    // Past the knee a loss is bounded, so that a diverged run is merely bad.
    double knee = sorted[0] + reach;
    DoubleUnaryOperator bounded =
        loss -> loss <= knee ? loss : knee + reach * (loss - knee) / (loss - knee + reach);
    double[] all = Arrays.stream(sorted).map(bounded).toArray();
    double centre = Arrays.stream(all).average().orElseThrow();
    double scale =
        Math.sqrt(Arrays.stream(all).map(x -> (x - centre) * (x - centre)).average().orElseThrow());
    // By position and not by loss, since the best alone would pass their luck off as the truth.
    int stride = (losses.size() + MAX_MODELLED - 1) / MAX_MODELLED;
    List<Map<String, String>> points = List.copyOf(losses.keySet());
    List<Sample> samples = new ArrayList<>();
    for (int i = 0; i < points.size(); i += stride) {
      double loss = bounded.applyAsDouble(requireNonNull(losses.get(points.get(i))));
      samples.add(new Sample(place(points.get(i)), (loss - centre) / scale, 0));
    }
    GaussianProcess process =
        GaussianProcess.fit(Kernel.levelled(space), samples, BELIEF, FIT_STEPS);
    List<Normal> leftOut = process.leaveOneOut();
    Map<Map<String, String>, Guess> guesses = new HashMap<>();
    for (int i = 0; i < points.size(); i++) {
      if (requireNonNull(losses.get(points.get(i))) <= knee) {
        Normal run =
            i % stride == 0 ? leftOut.get(i / stride) : process.predictValue(place(points.get(i)));
        double deviation = scale * run.deviation();
        guesses.put(points.get(i), new Guess(centre + scale * run.mean(), deviation * deviation));
      }
    }
    return guesses;
  }

  private double[] place(Map<String, String> values) {
    return space.place(space.approximate(values), false);
  }
}
