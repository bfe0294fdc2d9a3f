package io.katib4j.tune.internal.search;

import com.google.common.base.Suppliers;
import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the other points say of each point: a Gaussian process that leaves one out. A value that
 * stands far from this is likely to be luck. It keeps its last model.
 */
public final class Neighbours {
  /** The model costs the cube of its size. */
  public static final int MAX_MODELLED = 128;

  private static final int LEAST_POINTS = 10;
  private static final KernelPrior KERNEL_PRIOR = new KernelPrior.Dense(12, 3, 4, -2, 6);
  private static final int FIT_STEPS = 12;

  /**
   * Made on first use: a search with no repeats has none, and may be over a space that is not ours.
   */
  private final Supplier<Space> space;

  private final Supplier<Kernel> kernel;
  private final Map<Map<String, String>, double[]> places = new HashMap<>();
  private final Map<Map<String, String>, Guess> guesses = new HashMap<>();
  private Map<Map<String, String>, Double> learnt = Map.of();
  private Function<double[], Guess> model = place -> new Guess(0, 0);

  /** Past it a loss is bounded, so that a diverged run is merely bad. NaN if there is no model. */
  private double knee = Double.NaN;

  /** The loss that a point's run was expected to have, with the variance of a run about it. */
  public record Guess(double loss, double variance) {}

  public Neighbours(Study study) {
    this.space = Suppliers.memoize(() -> new Space(study.dimensions(), true));
    this.kernel = Suppliers.memoize(() -> Kernel.levelled(space.get()));
  }

  /** Models the losses of at most {@link #MAX_MODELLED} points. */
  public void learn(Map<Map<String, String>, Double> losses) {
    if (!losses.equals(learnt)) {
      learnt = losses;
      guesses.clear();
      knee = Double.NaN;
      if (losses.size() >= LEAST_POINTS) {
        fit(losses);
      }
    }
  }

  /**
   * Returns the guess for a point that has that loss, or null if it is far behind or none is known.
   */
  public @Nullable Guess guess(Map<String, String> point, double loss) {
    return loss <= knee ? guesses.computeIfAbsent(point, key -> model.apply(place(key))) : null;
  }

  /** Returns how unlike two points are. */
  public double distance(Map<String, String> one, Map<String, String> other) {
    double[] p = place(one);
    double[] q = place(other);
    return IntStream.range(0, space.get().dimensions())
        .mapToDouble(i -> kernel.get().gap(p, q, i))
        .sum();
  }

  private void fit(Map<Map<String, String>, Double> losses) {
    double[] sorted = losses.values().stream().mapToDouble(each -> each).sorted().toArray();
    double typical =
        Arrays.stream(sorted, sorted.length / 2, sorted.length)
            .filter(each -> each > sorted[0])
            .findFirst()
            .orElse(sorted[0]);
    double reach = 2 * (typical - sorted[0]);
    if (reach == 0) {
      return;
    }
    knee = sorted[0] + reach;
    DoubleUnaryOperator bounded =
        loss -> loss <= knee ? loss : knee + reach * (loss - knee) / (loss - knee + reach);
    double[] all = Arrays.stream(sorted).map(bounded).toArray();
    double centre = Arrays.stream(all).average().orElseThrow();
    double scale =
        Math.sqrt(Arrays.stream(all).map(x -> (x - centre) * (x - centre)).average().orElseThrow());
    List<Sample> samples = new ArrayList<>();
    losses.forEach(
        (point, loss) ->
            samples.add(
                new Sample(place(point), (bounded.applyAsDouble(loss) - centre) / scale, 0)));
    GaussianProcess process = GaussianProcess.fit(kernel.get(), samples, KERNEL_PRIOR, FIT_STEPS);
    Function<Normal, Guess> unscaled =
        run ->
            new Guess(
                centre + scale * run.mean(), scale * run.deviation() * scale * run.deviation());
    Iterator<Normal> leftOut = process.leaveOneOut().iterator();
    losses.keySet().forEach(point -> guesses.put(point, unscaled.apply(leftOut.next())));
    model = unscaled.compose(process::predictValue);
  }

  private double[] place(Map<String, String> values) {
    return places.computeIfAbsent(values, key -> space.get().place(space.get().approximate(key)));
  }
}
