package io.katib4j.tune.internal.page;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.page.Plot.Point;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ChartsTest {
  @Test
  void theCompetitiveRangeLeavesOutOnlyWhatIsFarBehind() {
    assertThat(competitive(1, 1.1, 1.2, 1.3, 1e9)).isEqualTo(new Range(1, 1.3));
    assertThat(competitive(1, 1.1, 1e9)).isEqualTo(new Range(1, 1.1));
    assertThat(competitive(1, 2, 3, 4, 5, 6, 7)).isEqualTo(new Range(1, 7));
    assertThat(competitive(1, 1.1, 1.2, 1e3, 1e4, 1e5, 1e6, 1e7)).isEqualTo(new Range(1, 1.2));
    assertThat(competitive(1, 1, 1, 1, 1, 2, 1e9)).isEqualTo(new Range(1, 2));
    assertThat(competitive(3, Double.NaN)).isEqualTo(new Range(3, 3));
    assertThat(Range.competitive(DoubleStream.of(0.1, 0.95, 0.96, 0.97, 0.98), true))
        .isEqualTo(new Range(0.95, 0.98));
  }

  @Test
  void theBulkLeavesOutBothEnds() {
    assertThat(Range.bulk(DoubleStream.of(-1e9, 1, 2, 3, 4, 5, 1e9))).isEqualTo(new Range(1, 5));
  }

  @Test
  void ticksAreRoundDistinctAndAlwaysThere() {
    assertThat(ticks(1e-5, 0.1)).containsExactly("1e-5", "0.0001", "0.001", "0.01", "0.1");
    assertThat(ticks(-0.3, 0.62)).containsExactly("-0.2", "0", "0.2", "0.4", "0.6");
    assertThat(ticks(0.9999991, 0.9999995)).startsWith("0.9999991", "0.9999992");
    assertThat(ticks(7, 7)).contains("7");
    assertThat(Scale.counting("", 2).ticks().values()).containsExactly("1", "2");
    assertThat(Scale.of("", new Range(-Double.MAX_VALUE, Double.MAX_VALUE)).place(0))
        .isEqualTo(0.5);
    assertThat(Scale.of("", new Range(Double.MIN_VALUE, Double.MAX_VALUE)).place(1))
        .isBetween(0.4, 0.6);
  }

  @Test
  void theTicksOfAShortLogAxisKeepApart() {
    for (double high = 0.0011; high < 0.1; high *= 1.1) {
      Scale scale = new Scale("", 0.001, high, true, false, List.of());
      List<Double> places = scale.ticks().keySet().stream().map(scale::place).toList();

      assertThat(places).hasSizeGreaterThan(1);
      IntStream.range(1, places.size())
          .forEach(i -> assertThat(places.get(i) - places.get(i - 1)).isGreaterThan(0.14));
    }
  }

  @Test
  void anAxisHasThreeToSevenTicks() {
    assertThat(ticks(52.2, 63.5)).containsExactly("52.5", "55", "57.5", "60", "62.5");
    for (int span = 3; span < 400; span++) {
      assertThat(ticks(52.2, 52.2 + span / 7.0)).hasSizeBetween(3, 7);
      assertThat(Scale.counting("", span).ticks().values())
          .hasSizeBetween(3, 7)
          .allMatch(label -> label.matches("\\d+"));
    }
  }

  @Test
  void metricsThatDifferOnlyInTheirDataAreKin() {
    assertThat(List.of("loss", "train_loss", "Validation-Loss", "valLoss", "eval/loss"))
        .allMatch(name -> Curves.family(name).equals("loss"));
    assertThat(Curves.family("value_loss")).isEqualTo("value loss");
  }

  @Test
  void aThinnedCurveKeepsItsEndsAndExtremes() {
    List<Point> curve =
        IntStream.range(0, 1000).mapToObj(i -> new Point(i, i == 7 ? 9 : i == 8 ? -9 : 0)).toList();
    assertThat(Curves.thin(curve, 10))
        .hasSize(10)
        .startsWith(curve.get(0), curve.get(7), curve.get(8))
        .endsWith(curve.get(999));
  }

  private static Range competitive(double... losses) {
    return Range.competitive(DoubleStream.of(losses), false);
  }

  private static List<String> ticks(double low, double high) {
    return List.copyOf(Scale.of("", new Range(low, high)).ticks().values());
  }
}
