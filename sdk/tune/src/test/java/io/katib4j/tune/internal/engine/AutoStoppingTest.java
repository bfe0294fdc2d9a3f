package io.katib4j.tune.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.log.Point;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.MetricStrategy;
import io.katib4j.tune.internal.search.Forecast;
import io.katib4j.tune.internal.spec.Stopping;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rule of {@code EarlyStopping.auto()}, and the forecasts that the search gets. */
class AutoStoppingTest {
  private final EarlyStopper stopper = EarlyStopperTest.stopper(Stopping.AUTO, MetricStrategy.MIN);
  private int length = 50;
  private long first = 1;
  private long spacing = 1;
  private int trials;

  /** Trains trial {@code tN} until it is stopped, and returns its number of reports. */
  private int train(IntToDoubleFunction loss) {
    String trial = "t" + ++trials;
    long judged = -1;
    int reports = 0;
    boolean stopped = false;
    while (reports < length && !stopped) {
      long step = first + spacing * reports++;
      stopper.see(trial, Point.of("loss", step, 0, loss.applyAsDouble(reports)));
      stopped = stopper.stops(trial, judged, step);
      judged = step;
    }
    if (stopped) {
      stopper.see(trial, Point.of(TrialMarks.STOPPED, 0, 0, (double) judged));
    }
    stopper.see(trial, Point.of(TrialMarks.STEP, 0, 0, (double) judged));
    return reports;
  }

  private void trainGoodOnes() {
    for (int i = 0; i < 6; i++) {
      double floor = 1 - 0.01 * i;
      assertThat(train(n -> floor + 1.0 / n)).isEqualTo(length);
    }
  }

  @ParameterizedTest
  @CsvSource({"50, 1, 1", "50, 0, 1", "50, 500, 500", "10, 5, 5", "5000, 1, 1"})
  void aHopelessTrialStopsEarlyWhateverTheLengthAndTheSpacing(int length, int first, int spacing) {
    this.length = length;
    this.first = first;
    this.spacing = spacing;
    trainGoodOnes();

    assertThat(train(n -> 5 + 0.1 / n)).isBetween(length / 100, length / 5);
  }

  @Test
  void untilATrialHasEndedOnlyDivergenceStopsOne() {
    for (int i = 0; i < 9; i++) {
      stopper.see("running" + i, Point.of("loss", 1, 0, 0));
      stopper.see("running" + i, Point.of("loss", 40, 0, 0));
    }

    assertThat(train(n -> n < 4 ? 1 : Double.NaN)).isEqualTo(5);
    assertThat(train(n -> n == 4 ? Double.NaN : 9)).isEqualTo(length);
  }

  @Test
  void aSlowStarterThatWillCrossGoesOnAndOneThatLevelsOffAboveDoesNot() {
    trainGoodOnes();

    assertThat(train(n -> 2 + 4 * Math.exp(-n / 4.0))).isBetween(5, 25);
    assertThat(train(n -> 0.5 + 4 * Math.exp(-n / 12.0))).isEqualTo(length);
  }

  /** Trains six noisy curves that soon level off, and then lose so much more at step 30. */
  private void trainNoisyOnes(double unit, double descent) {
    SplittableRandom luck = new SplittableRandom(1);
    for (int i = 0; i < 6; i++) {
      double late = descent * i;
      train(n -> unit * (1.0 / (n * n) + 0.1 * luck.nextGaussian() - (n < 30 ? 0 : late)));
    }
  }

  @ParameterizedTest
  @CsvSource({"1", "1e-9", "1e9"})
  void luckyStepsOfNoisyCurvesAreNoLateGains(double unit) {
    trainNoisyOnes(unit, 0);

    assertThat(train(n -> unit * (0.5 + 1.0 / (n * n)))).isLessThan(10);
  }

  @Test
  void aLateDescentShowsThroughNoise() {
    trainNoisyOnes(1, 0.3);

    assertThat(train(n -> 0.5 + 1.0 / (n * n))).isGreaterThanOrEqualTo(30);
  }

  @Test
  void theFirstFewFinishHoweverTheyLook() {
    train(n -> 1.0 / n);
    assertThat(IntStream.range(5, 9).map(floor -> train(n -> floor + 0.1 / n)))
        .containsExactly(length, length, length, 2);
  }

  @Test
  void aWarmUpInWhichAllAreAlikeStopsNone() {
    for (int i = 0; i < 30; i++) {
      double floor = 0.01 * i;
      assertThat(train(n -> n <= 10 ? 9 : floor + 1.0 / n)).isGreaterThan(10);
    }
  }

  @Test
  void aRerunStopsOnceOneHasBeenSeenToEndAsItsOriginal() {
    assertThat(train(n -> 1.0 / n)).isEqualTo(length);
    assertThat(train(n -> 1.0 / n)).isEqualTo(length);

    assertThat(train(n -> 1.0 / n)).isEqualTo(2);
  }

  @Test
  void equalStartsGoOnWhereTheyHaveBeenSeenToPart() {
    train(n -> 1.0 / n);
    train(n -> n < 30 ? 1.0 / n : 0.5 / n);

    assertThat(train(n -> n < 40 ? 1.0 / n : 0)).isEqualTo(length);
  }

  @Test
  void anEarlyValueIsNotTakenForAFinalOne() {
    trainGoodOnes();
    train(n -> 1.5);
    stopper.see("leading", Point.of("loss", 1, 0, 1.4));
    stopper.see("trailing", Point.of("loss", 1, 0, 7));

    assertThat(stopper.forecasts())
        .doesNotContainKey("t1")
        .containsEntry("leading", new Forecast(0.95 + 1.0 / 50, 0.02))
        .containsEntry("trailing", new Forecast(7, 0.02));
  }
}
