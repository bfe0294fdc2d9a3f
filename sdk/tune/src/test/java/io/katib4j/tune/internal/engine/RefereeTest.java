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

class RefereeTest {
  static Referee referee(Stopping rule, MetricStrategy strategy) {
    Study base = Studies.study("random", Studies.range("x", 0, 1));
    return new Referee(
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

  private static void run(Referee referee, String trial, int every, double... losses) {
    for (int i = 0; i < losses.length; i++) {
      referee.see(trial, Point.of("loss", (i + 1L) * every, i, losses[i]));
      referee.see(trial, Point.of("other", (i + 1L) * every, i, -99));
    }
  }

  @Test
  void aTrialIsComparedWithRunningOnesAtTheRungsItHasNotPassed() {
    Referee referee = referee(new Stopping(Stopping.Rule.HALVING, 2, 2), MetricStrategy.MIN);
    run(referee, "slow", 1, 9, 8, 2, 1);
    run(referee, "quick", 1, 5, 4, 4, 4);

    assertThat(referee.stops("quick", -1, 2)).isFalse();
    assertThat(referee.stops("quick", 2, 4)).isTrue();
    assertThat(referee.stops("slow", -1, 4)).isTrue();
    assertThat(referee.stops("slow", 2, 4)).isFalse();
    referee.forget("slow");
    assertThat(referee.stops("quick", -1, 4)).isFalse();
  }

  @Test
  void stepsThatSkipARungMeetItAtTheNextOne() {
    Referee referee = referee(new Stopping(Stopping.Rule.HALVING, 7, 3), MetricStrategy.LATEST);
    run(referee, "a", 5, 9, 3, 1);
    run(referee, "b", 5, 1, 4, 0);

    assertThat(referee.stops("b", -1, 5)).isFalse();
    assertThat(referee.stops("b", 5, 10)).isTrue();
  }

  @Test
  void theMedianIsOfRunningMeansAndWaitsForEnoughTrials() {
    Referee referee = referee(new Stopping(Stopping.Rule.MEDIAN, 2, 2), MetricStrategy.MIN);
    run(referee, "own", 1, 5, 5);
    run(referee, "a", 1, 6, 2);
    assertThat(referee.stops("own", -1, 2)).isFalse();

    run(referee, "b", 1, Double.NaN, 5.5);

    assertThat(referee.stops("own", -1, 2)).isTrue();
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
