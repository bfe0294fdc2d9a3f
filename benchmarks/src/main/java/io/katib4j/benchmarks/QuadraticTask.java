package io.katib4j.benchmarks;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Made-up training, after the noisy quadratic model (Zhang and others, 2019). Its curves are noisy
 * and cross late: a high rate leads and then stalls, and a wide model starts slowly, wins, and
 * overfits. Past a rate it diverges, and the best lies close to that edge.
 *
 * <p>The axes are the rate, the momentum, the batch size, the rate's decay, the width, the penalty,
 * and one that does nothing.
 */
final class QuadraticTask implements Task {
  private static final int EPOCHS = 40;
  private static final int DIRECTIONS = 8;

  private final int number;
  private final double sharpest;
  private final double gradientNoise;
  private final double overfitting;
  private final double bestPenalty;
  private final double scatter;
  private final double[] optimum;
  private final double best;
  private final double median;

  /** The part of each axis that it shows. */
  private final double[] from = new double[7];

  private final double[] to = {1, 1, 1, 1, 1, 1, 1};
  private final boolean narrowed;

  QuadraticTask(int number) {
    this(number, null);
  }

  /** Returns one whose ranges end short of the best on four axes, as people's often do. */
  static QuadraticTask narrowed(int number) {
    return new QuadraticTask(number, new QuadraticTask(number).optimum);
  }

  private QuadraticTask(int number, double @Nullable [] missed) {
    this.narrowed = missed != null;
    for (int i = 0; missed != null && i < 4; i++) {
      int axis = (number + i) % 6;
      if (missed[axis] > 0.5) {
        to[axis] = missed[axis] - 0.15;
      } else {
        from[axis] = missed[axis] + 0.15;
      }
    }
    SplittableRandom random = new SplittableRandom(number);
    this.number = number;
    this.sharpest = Math.pow(10, random.nextDouble(-0.5, 1.5));
    this.gradientNoise = Math.pow(10, random.nextDouble(0, 1.5));
    this.overfitting = random.nextDouble(0.05, 0.4);
    this.bestPenalty = random.nextDouble(0.2, 0.9);
    this.scatter = random.nextDouble(0.002, 0.02);
    List<double[]> drawn =
        Stream.generate(() -> random.doubles(axes().length).toArray())
            .limit(1000)
            .map(place -> new Placed(place, mean(place)))
            .sorted(Comparator.comparingDouble(Placed::loss))
            .map(Placed::place)
            .toList();
    Placed found = new Placed(drawn.get(0), mean(drawn.get(0)));
    for (int i = 0; i < 4000; i++) {
      double width = 0.3 / (1 << random.nextInt(8));
      double[] next =
          Arrays.stream(found.place)
              .map(at -> Math.max(0, Math.min(1, random.nextGaussian(at, width))))
              .toArray();
      double loss = mean(next);
      found = loss < found.loss ? new Placed(next, loss) : found;
    }
    this.optimum = found.place;
    this.best = found.loss;
    this.median = mean(drawn.get(drawn.size() / 2));
  }

  @Override
  public String family() {
    return narrowed ? "bounds" : "quadratic";
  }

  @Override
  public boolean keepsItsBounds() {
    return narrowed;
  }

  /** Returns the loss that a regret of 1 stands for. */
  double scale() {
    return median - best;
  }

  @Override
  public String name() {
    return "q" + number;
  }

  @Override
  public int[] axes() {
    return new int[7];
  }

  @Override
  public double[] optimum() {
    return optimum;
  }

  @Override
  public int length() {
    return EPOCHS;
  }

  @Override
  public Training train(double[] place, RandomGenerator random) {
    double[] curve = curve(place);
    return new Training(
        Arrays.stream(curve).map(loss -> loss * random.nextGaussian(1, scatter)).toArray(),
        Arrays.stream(curve).map(loss -> (loss - best) / (median - best)).toArray());
  }

  @Override
  public double mean(double[] place) {
    return Arrays.stream(curve(place)).filter(Double::isFinite).min().orElse(Double.MAX_VALUE);
  }

  private double[] curve(double[] place) {
    double[] at = new double[from.length];
    Arrays.setAll(at, i -> from[i] + place[i] * (to[i] - from[i]));
    double rate = Math.pow(10, -5 + 5 * at[0]) / Math.pow(10, -2 * at[1]);
    double batch = Math.pow(2, 3 + 6 * at[2]);
    double width = at[4];
    double penalty = Math.pow(10, 3 * (at[5] - bestPenalty));
    double[] errors = new double[DIRECTIONS];
    Arrays.fill(errors, 2.0 / DIRECTIONS);
    double[] curve = new double[EPOCHS];
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
      double now = rate * Math.pow(0.01, at[3] * epoch / EPOCHS);
      double updates = 4096 / batch / (1 + 4 * width);
      double loss = 0.1 + 0.3 * (1 - width) * (1 - width) + 0.03 * Math.log1p(penalty);
      for (int i = 0; i < DIRECTIONS; i++) {
        double pace = now * sharpest / (1 << i);
        double kept = Math.pow((1 - pace) * (1 - pace), updates);
        errors[i] = errors[i] * kept + (1 - kept) * gradientNoise * pace / batch / (2 - pace);
        loss += errors[i];
      }
      double fitted = Math.max(0, 1 - errors[DIRECTIONS - 1] * DIRECTIONS / 2);
      loss += overfitting * width * fitted * epoch / EPOCHS / (1 + 3 * penalty);
      curve[epoch] = loss < 1e30 ? loss : Double.NaN;
    }
    return curve;
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Placed(double[] place, double loss) {}
}
