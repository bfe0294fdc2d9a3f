package io.katib4j.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Made-up curves that mislead, by their early steps or by their noise. The first axis shapes them,
 * and more of it ends better. The others place a bowl.
 */
final class MisleadingTask implements Task {
  private static final int EPOCHS = 40;
  private static final int AXES = 5;

  private final Kind kind;
  private final int number;
  private final double[] optimum;
  private final double weight;
  private final double turn;
  private final double best;
  private final double median;

  private MisleadingTask(Kind kind, int number) {
    SplittableRandom random = new SplittableRandom(100L * kind.name().hashCode() + number);
    this.kind = kind;
    this.number = number;
    this.optimum = random.doubles(AXES, 0.1, 0.9).toArray();
    this.optimum[0] = 0.999;
    this.weight = random.nextDouble(0.1, 0.4);
    this.turn = random.nextDouble(0.4, 0.7);
    this.best = mean(optimum);
    this.median =
        Stream.generate(() -> random.doubles(AXES).toArray())
            .limit(201)
            .mapToDouble(this::mean)
            .sorted()
            .toArray()[100];
  }

  static List<Task> all() {
    return Arrays.stream(Kind.values())
        .<Task>flatMap(kind -> IntStream.range(0, 4).mapToObj(i -> new MisleadingTask(kind, i)))
        .toList();
  }

  @Override
  public String family() {
    return kind.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  @Override
  public String name() {
    return kind.name() + number;
  }

  @Override
  public int[] axes() {
    return new int[AXES];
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
  public int longest() {
    return curve(optimum).length;
  }

  @Override
  public double mean(double[] place) {
    return Arrays.stream(curve(place)).min().orElseThrow();
  }

  @Override
  public Training train(double[] place, RandomGenerator random) {
    double[] curve = curve(place);
    double noise = kind == Kind.NOISY_AND_SOON_LEVEL ? 0.15 : 0.005;
    return new Training(
        Arrays.stream(curve).map(loss -> loss * random.nextGaussian(1, noise)).toArray(),
        Arrays.stream(curve).map(loss -> (loss - best) / (median - best)).toArray());
  }

  @Override
  public long step(double[] place, int report) {
    return switch (kind) {
      case MINIBATCHES -> report * Math.round(100 * Math.pow(16, place[0]));
      case LATE_STEPS -> 10_000L + report;
      default -> report;
    };
  }

  @Override
  public boolean tellsProgress() {
    return kind == Kind.COSINE_WITH_PROGRESS;
  }

  private double[] curve(double[] at) {
    double floor =
        0.2
            + weight * (1 - at[0])
            + IntStream.range(1, AXES).mapToDouble(i -> Math.pow(at[i] - optimum[i], 2) / i).sum();
    boolean tuned = kind == Kind.COSINE || kind == Kind.COSINE_WITH_PROGRESS;
    int length = tuned ? (int) Math.round(EPOCHS * (0.2 + 1.6 * at[0])) : EPOCHS;
    return IntStream.rangeClosed(1, length)
        .mapToDouble(epoch -> floor + excess(at[0], epoch, (double) epoch / length))
        .toArray();
  }

  private double excess(double amount, int epoch, double share) {
    return switch (kind) {
      case MINIBATCHES, LATE_STEPS -> 1.0 / epoch;
      case COSINE, COSINE_WITH_PROGRESS -> (1 + Math.cos(Math.PI * share)) / 2;
      case NOISY_AND_SOON_LEVEL -> 0.4 / (epoch * epoch);
      case SLOW_START -> {
        double warmUp = 1 + 12 * amount;
        yield 2 * Math.exp(-(epoch < warmUp ? epoch * epoch / warmUp : 2 * epoch - warmUp) / 8);
      }
      case SECOND_DESCENT ->
          1.0 / epoch + 2 * weight * amount / (1 + Math.exp(30 * (share - turn)));
    };
  }

  private enum Kind {
    MINIBATCHES,
    COSINE,
    COSINE_WITH_PROGRESS,
    SLOW_START,
    LATE_STEPS,
    SECOND_DESCENT,
    NOISY_AND_SOON_LEVEL
  }
}
