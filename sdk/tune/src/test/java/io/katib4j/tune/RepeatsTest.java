package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;

class RepeatsTest {
  private static TuneSpec.Builder line(int seed, int trials) {
    return TuneSpec.builder("noisy")
        .parameter("x", Search.uniform(0, 1))
        .minimize("loss")
        .algorithm(Algorithm.auto().seed(seed))
        .maxTrials(trials)
        .repeats(5);
  }

  private static TuneSpec.Builder collectors() {
    return TuneSpec.builder("gc")
        .parameter("gc", Search.choice("G1", "Z", "Serial"))
        .minimize("loss")
        .algorithm(Algorithm.auto().seed(1))
        .maxTrials(30);
  }

  private static ExperimentResult run(TuneSpec.Builder spec, ToDoubleFunction<Proposal> loss) {
    Optimizer optimizer = Optimizer.create(spec.build());
    for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
      optimizer.tell(next.get(), loss.applyAsDouble(next.get()));
    }
    return optimizer.result();
  }

  @Test
  void onPureNoiseTheEstimateIsNotTheLuckyValueAndItsIntervalHolds() {
    int held = 0;
    int warned = 0;
    double bias = 0;
    for (int seed = 0; seed < 20; seed++) {
      Random random = new Random(seed);
      ExperimentResult result = run(line(seed, 40), trial -> 0.9 + 0.01 * random.nextGaussian());
      Estimate first = result.ranking().get(0);
      held += first.low() < 0.9 && 0.9 < first.high() ? 1 : 0;
      warned += result.toString().contains("looks like noise") ? 1 : 0;
      bias += (0.9 - first.mean()) / 20;
      assertThat(first.trials()).contains(result.best());
      assertThat(result.toString()).contains("95% interval", "cannot be told apart from");
    }
    assertThat(held).isGreaterThanOrEqualTo(18);
    assertThat(warned).isGreaterThanOrEqualTo(15);
    // The best of 40 single values is 0.02 off.
    assertThat(bias).isLessThan(0.007);
  }

  @Test
  void withoutRepeatsNoiseIsNamedAndNoIntervalIsClaimed() {
    Random random = new Random(1);
    ExperimentResult result = run(line(1, 40).repeats(1), trial -> random.nextGaussian());

    assertThat(result.toString())
        .contains("looks like noise", "repeats(5)")
        .doesNotContain("interval");
    assertThat(result.ranking()).hasSize(40).allMatch(each -> Double.isNaN(each.low()));
    assertThat(result.ranking().get(0).mean()).isEqualTo(result.best().objective());
    assertThat(result.toJson()).doesNotContain("\"low\"");
  }

  @Test
  void repeatsGoToTheCloseRivalsAndNotToEveryPoint() {
    Random random = new Random(2);
    ExperimentResult result =
        run(
            collectors().repeats(10),
            trial -> (trial.getString("gc").equals("Serial") ? 30 : 10) + random.nextGaussian());

    assertThat(result.ranking()).extracting(each -> each.getString("gc")).endsWith("Serial");
    assertThat(result.ranking().get(0).trials())
        .extracting(TrialResult::repeat)
        .containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    assertThat(result.ranking().get(2).trials()).hasSizeLessThan(3);
    assertThat(result.ranking())
        .extracting(Estimate::isTiedWithBest)
        .containsExactly(true, true, false);
    assertThat(result.state()).isEqualTo(ExperimentState.SUCCEEDED);
  }

  @Test
  void singleMeasurementsOfASmallSpaceSuggestRepeats() {
    assertThat(run(collectors(), Proposal::number).toString())
        .contains("3 points ran once", "repeats(10)");
  }

  @Test
  void aHardFoldIsNotTakenForABadPoint() {
    Random random = new Random(3);
    double[] folds = {0, 40, -25, 10, 55};
    ExperimentResult result =
        run(
            collectors().repeats(5),
            trial ->
                folds[trial.repeat()]
                    + List.of("Z", "G1", "Serial").indexOf(trial.getString("gc"))
                    + 0.05 * random.nextGaussian());

    assertThat(result.ranking())
        .extracting(each -> each.getString("gc"))
        .containsExactly("Z", "G1", "Serial");
    assertThat(result.ranking().get(0).mean()).isCloseTo(16, within(0.5));
    assertThat(result.toString()).contains("ahead of every other point");
  }

  @Test
  void withNoNoiseFewTrialsAreRepeats() {
    for (int trials : List.of(10, 20, 60)) {
      ExperimentResult result =
          run(line(1, trials), trial -> Math.pow(trial.getDouble("x") - 0.3, 2));

      assertThat(result.trials())
          .filteredOn(each -> each.repeat() > 0)
          .hasSizeBetween(1, trials / 5);
      assertThat(result.toString()).contains("no noise was seen");
    }
  }

  @Test
  void aRunThatDivergesCountsAgainstItsPointAlone() {
    Random random = new Random(4);
    List<Double> first = new ArrayList<>();
    ExperimentResult result =
        run(
            line(4, 60),
            trial -> {
              double x = trial.getDouble("x");
              return trial.repeat() == 3 && first.isEmpty() && first.add(x)
                  ? 1e9
                  : x + 0.05 * random.nextGaussian();
            });

    Estimate best = result.ranking().get(0);
    assertThat(first).hasSize(1).doesNotContain(best.getDouble("x"));
    assertThat(best.high() - best.low()).isLessThan(0.3);
  }

  @Test
  void aLuckyRunDoesNotReachTheGoal() {
    ExperimentResult lucky =
        run(line(1, 30).goal(0), trial -> trial.number() == 3 ? -1 : 1 + trial.number() % 3);
    ExperimentResult real =
        run(line(1, 30).goal(0), trial -> trial.number() >= 3 ? -1 - trial.number() % 2 : 1);

    assertThat(lucky.message()).isEqualTo("It ran all its trials.");
    assertThat(real.message()).isEqualTo("It reached its goal.");
    assertThat(real.ranking().get(0).trials()).hasSize(5);
  }

  @Test
  void aBaselineOutsideTheRangesRunsFirstAndIsCompared() {
    TuneSpec.Builder spec = line(5, 40).baseline(Map.of("x", 3));
    Random random = new Random(5);

    ExperimentResult beaten =
        run(spec, trial -> trial.getDouble("x") + 0.1 * random.nextGaussian());
    ExperimentResult unbeaten =
        run(spec, trial -> -trial.getDouble("x") + 0.1 * random.nextGaussian());
    ExperimentResult once = run(spec.repeats(1), trial -> trial.getDouble("x"));

    assertThat(beaten.trials().get(0).getInt("x")).isEqualTo(3);
    assertThat(beaten.toString()).containsPattern("It beats the baseline .* by [23].*95% interval");
    assertThat(unbeaten.best().getInt("x")).isEqualTo(3);
    assertThat(unbeaten.toString()).contains("It is the baseline");
    assertThat(once.toString()).contains("not shown to beat the baseline", "one run each");
  }

  @Test
  void aBaselineMustBeWholeAndOfTheRightTypes() {
    assertThatThrownBy(
            () ->
                line(1, 9)
                    .parameter("n", Search.integer(1, 3))
                    .parameter("m", Search.integer(1, 3))
                    .baseline(Map.of("n", 1.5, "xx", 1, "m", 9))
                    .build())
        .hasMessageContainingAll("3 problems", "no value for \"x\"", "whole numbers", "\"xx\"");
  }

  @Test
  void patienceEndsASearchWithNoGain() {
    ExperimentResult result =
        run(line(1, 100).repeats(1).patience(7), trial -> Math.max(0, 5 - trial.number()));

    assertThat(result.trials()).hasSize(12);
    assertThat(result.message()).contains("no gain in 7 trials");
  }

  @Test
  void whenPatienceEndsTheRaceIsStillSettled() {
    Random random = new Random(6);
    ExperimentResult result = run(line(6, 500).patience(8), trial -> random.nextGaussian());

    assertThat(result.message()).contains("patience");
    assertThat(result.ranking().get(0).trials()).hasSize(5);
  }

  @Test
  void aRepeatIsNeverStoppedEarlyAndStopsNoOther() {
    TuneSpec spec =
        line(1, 30).earlyStopping(EarlyStopping.successiveHalving()).parallelTrials(2).build();
    try (KatibClient katib = KatibClient.inProcess()) {
      ExperimentResult result =
          katib
              .tune(
                  spec,
                  trial -> {
                    for (int step = 1; step <= 4 && !trial.shouldStop(); step++) {
                      trial.reportMetric(
                          "loss", trial.getDouble("x") + 10 * trial.repeat() + 1.0 / step, step);
                    }
                  })
              .quiet()
              .await();

      assertThat(result.trials()).anyMatch(each -> each.state() == TrialState.EARLY_STOPPED);
      assertThat(result.trials())
          .filteredOn(each -> each.repeat() > 0)
          .isNotEmpty()
          .allMatch(each -> each.state() == TrialState.SUCCEEDED);
    }
  }
}
