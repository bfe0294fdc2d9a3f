package io.katib4j.tune.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.log.Point;
import io.katib4j.tune.MetricStrategy;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EarlyStopperTest {
  static EarlyStopper stopper(Stopping rule, MetricStrategy strategy) {
    Study base = Studies.study("random", Studies.range("x", 0, 1));
    return new EarlyStopper(
        new Study(
            "e",
            base.dimensions(),
            Map.of(),
            new Goal("loss", false, null, List.of(), Map.of("loss", strategy)),
            base.algorithm(),
            base.budget(),
            base.limits(),
            rule,
            List.of(),
            base.resources()));
  }

  private static void run(EarlyStopper stopper, String trial, int every, double... losses) {
    for (int i = 0; i < losses.length; i++) {
      stopper.see(trial, Point.of("loss", (i + 1L) * every, i, losses[i]));
      stopper.see(trial, Point.of("other", (i + 1L) * every, i, -99));
    }
  }

  @Test
  void aTrialIsComparedWithRunningOnesAtTheRungsItHasNotPassed() {
    EarlyStopper stopper = stopper(new Stopping(Stopping.Rule.HALVING, 2, 2), MetricStrategy.MIN);
    run(stopper, "slow", 1, 9, 8, 2, 1);
    run(stopper, "quick", 1, 5, 4, 4, 4);

    assertThat(stopper.stops("quick", -1, 2)).isFalse();
    assertThat(stopper.stops("quick", 2, 4)).isTrue();
    assertThat(stopper.stops("slow", -1, 4)).isTrue();
    assertThat(stopper.stops("slow", 2, 4)).isFalse();
    stopper.forget("slow");
    assertThat(stopper.stops("quick", -1, 4)).isFalse();
  }

  @Test
  void stepsThatSkipARungMeetItAtTheNextOne() {
    EarlyStopper stopper =
        stopper(new Stopping(Stopping.Rule.HALVING, 7, 3), MetricStrategy.LATEST);
    run(stopper, "a", 5, 9, 3, 1);
    run(stopper, "b", 5, 1, 4, 0);

    assertThat(stopper.stops("b", -1, 5)).isFalse();
    assertThat(stopper.stops("b", 5, 10)).isTrue();
  }

  @Test
  void theMedianIsOfRunningMeansAndWaitsForEnoughTrials() {
    EarlyStopper stopper = stopper(new Stopping(Stopping.Rule.MEDIAN, 2, 2), MetricStrategy.MIN);
    run(stopper, "own", 1, 5, 5);
    run(stopper, "a", 1, 6, 2);
    assertThat(stopper.stops("own", -1, 2)).isFalse();

    run(stopper, "b", 1, Double.NaN, 5.5);

    assertThat(stopper.stops("own", -1, 2)).isTrue();
  }

  @Test
  void aLongCurveIsExactAtEveryRung() {
    Stopping rule = new Stopping(Stopping.Rule.MEDIAN, 4, 3);
    Curve curve = new Curve(rule.rungs());
    IntStream.rangeClosed(1, 100_000).forEach(step -> curve.add(step, step));

    assertThat(Arrays.stream(rule.rungs()).filter(rung -> rung <= 100_000))
        .hasSize(25)
        .allMatch(rung -> curve.at(rung).mean() == (rung + 1) / 2.0);
  }
}
