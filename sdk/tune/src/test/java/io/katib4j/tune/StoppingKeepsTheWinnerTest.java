package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Katib;
import io.katib4j.Objective;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Made-up trainings whose results are known, and what must not matter to who is stopped. */
class StoppingKeepsTheWinnerTest {
  private static final int SEEDS = 10;

  private static TuneSpec.Builder spec(int seed) {
    return TuneSpec.builder("truth")
        .parameter("x", Search.uniform(0, 1))
        .parameter("y", Search.uniform(0, 1))
        .minimize("loss")
        .algorithm(Algorithm.random().seed(seed))
        .maxTrials(24);
  }

  private static ExperimentResult tune(TuneSpec.Builder spec, Objective objective) {
    try (KatibClient katib = KatibClient.inProcess()) {
      return katib.tune(spec.build(), objective).quiet().await();
    }
  }

  private static List<String> endings(
      int seed, EarlyStopping rule, int features, long times, long plus) {
    TuneSpec.Builder spec = spec(seed).earlyStopping(rule);
    return tune(
            (features & 1) == 0 ? spec : spec.minimize("size"),
            trial -> {
              double x = trial.getDouble("x");
              double y = trial.getDouble("y");
              Random noise = new Random(Double.hashCode(x));
              int length = (features & 2) == 0 ? 70 : 20 + (int) (70 * y);
              long stride = (features & 4) == 0 ? 1 : 1 + (long) (5 * y);
              for (int i = 1; i <= length && !trial.shouldStop(); i++) {
                double loss = x + (0.2 + y) / i + 0.02 * noise.nextGaussian();
                trial.reportMetrics(Map.of("loss", loss, "size", y), i * stride * times + plus);
                if ((features & 8) != 0) {
                  Katib.reportProgress(i, length);
                }
              }
            })
        .trials()
        .stream()
        .map(trial -> trial.state() + " " + trial.history("loss").size())
        .toList();
  }

  @Property(tries = 16, seed = "1")
  void autoStopsAlikeWhenStepsAreShiftedAndScaled(
      @ForAll @IntRange(max = 999) int seed,
      @ForAll @IntRange(max = 15) int features,
      @ForAll @IntRange(min = 1, max = 5000) int times,
      @ForAll @IntRange(min = -1, max = 1_000_000) int plus) {
    assertThat(endings(seed, EarlyStopping.auto(), features, times, plus))
        .anyMatch(ending -> ending.startsWith("EARLY_STOPPED"))
        .isEqualTo(endings(seed, EarlyStopping.auto(), features, 1, 0));
  }

  /** Their rungs are multiples of the user's firstStep, so adding a constant does move them. */
  @Property(tries = 10, seed = "2")
  void theOtherRulesStopAlikeWhenStepsAndFirstStepAreScaled(
      @ForAll @IntRange(max = 999) int seed,
      @ForAll @IntRange(max = 15) int features,
      @ForAll @IntRange(min = 2, max = 5000) int times,
      @ForAll @IntRange(min = 1, max = 5) int first) {
    assertThat(endings(seed, EarlyStopping.median(first * times, 3), features, times, 0))
        .isEqualTo(endings(seed, EarlyStopping.median(first, 3), features, 1, 0));
    assertThat(endings(seed, EarlyStopping.successiveHalving(first * times, 3), features, times, 0))
        .isEqualTo(endings(seed, EarlyStopping.successiveHalving(first, 3), features, 1, 0));
  }

  /** Checks that the true winner nearly always wins, and returns the share of trials stopped. */
  private static double keepsTheWinner(Shape shape, boolean tellsProgress) {
    int kept = 0;
    long stopped = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      ExperimentResult result =
          tune(
              spec(seed).earlyStopping(EarlyStopping.auto()),
              trial -> {
                double y = trial.getDouble("y");
                double[] losses = shape.losses(trial.getDouble("x"), y);
                for (int i = 1; i <= losses.length && !trial.shouldStop(); i++) {
                  trial.reportMetric("loss", losses[i - 1], i * (long) (10 + 300 * y));
                  if (tellsProgress) {
                    Katib.reportProgress(i, losses.length);
                  }
                }
              });
      double truth =
          result.trials().stream()
              .map(trial -> shape.losses(trial.getDouble("x"), trial.getDouble("y")))
              .mapToDouble(losses -> losses[losses.length - 1])
              .min()
              .orElseThrow();
      kept += result.best().objective() <= truth ? 1 : 0;
      stopped += result.trials().stream().filter(t -> t.state() != TrialState.SUCCEEDED).count();
      assertThat(result.toJson() + result.toCsv() + result).doesNotContain("katib4j-progress");
    }
    assertThat(kept).isGreaterThanOrEqualTo(SEEDS - 1);
    return (double) stopped / (24 * SEEDS);
  }

  private static double[] cosine(double x, double y) {
    int length = 10 + (int) (80 * y);
    return IntStream.rangeClosed(1, length)
        .mapToDouble(i -> 0.1 * x + 1 / Math.sqrt(length) + Math.cos(Math.PI * i / length))
        .toArray();
  }

  @Example
  void whereEpochsAreTunedAndProgressIsTold() {
    assertThat(keepsTheWinner(StoppingKeepsTheWinnerTest::cosine, true)).isGreaterThan(0.25);
  }

  @Example
  void whereEpochsAreTunedAndNoLengthIsTold() {
    keepsTheWinner(StoppingKeepsTheWinnerTest::cosine, false);
  }

  @Example
  void whereTheBestTakeTheMostStepsForAnEpoch() {
    Shape shape = (x, y) -> IntStream.range(1, 13).mapToDouble(i -> x / 9 - y + 2.0 / i).toArray();
    assertThat(keepsTheWinner(shape, false)).isGreaterThan(0.4);
  }

  @Example
  void whereTheBestStartSlowly() {
    keepsTheWinner(
        (x, y) ->
            IntStream.rangeClosed(1, 40)
                .mapToDouble(i -> 0.2 * (x - y) + 2 / (1 + Math.pow(i / (2 + 8 * y), 3)))
                .toArray(),
        false);
  }

  @Example
  void whereTheBestDescendAgainLate() {
    keepsTheWinner(
        (x, y) ->
            IntStream.rangeClosed(1, 40)
                .mapToDouble(i -> 0.2 * x + 0.5 / i + (i < 25 ? 0.2 : -0.3) * y)
                .toArray(),
        false);
  }

  private interface Shape {
    double[] losses(double x, double y);
  }
}
