package io.katib4j.tune.internal.search;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.spec.Dimension;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;

class CostWeightTest {
  private static final Space LINE =
      new Space(
          List.of(new Dimension("x", Dimension.Kind.DOUBLE, 0, 1, null, false, List.of())), true);

  @Test
  void trialsThatRanAtOnceDoNotMakeItLateInTheSearch() {
    CostWeight weight = new CostWeight(LINE);
    long total = 0;
    for (int trial = 0; trial < 64; trial++) {
      double x = trial / 63.0;
      long millis = Math.round(1000 * Math.pow(10, x));
      weight.add(new double[] {x}, new TrialCost(Double.NaN, millis), false);
      total += millis;
    }

    // Eight ran at once, and half of the time is left. The dearest takes ten times the cheapest.
    ToDoubleFunction<double[]> halfway =
        weight.weights(new RemainingBudget((double) total / 8, total / 8, 1000), false);

    assertThat(halfway.applyAsDouble(new double[] {0}) / halfway.applyAsDouble(new double[] {1}))
        .isBetween(2.3, Math.sqrt(10));
  }
}
