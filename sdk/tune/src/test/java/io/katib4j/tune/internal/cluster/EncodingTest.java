package io.katib4j.tune.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class EncodingTest {
  private static final List<Dimension> RANGES =
      List.of(
          range(Dimension.Kind.DOUBLE, -1.5, 2, null, false),
          range(Dimension.Kind.DOUBLE, 1e-7, 0.3, null, true),
          range(Dimension.Kind.DOUBLE, 0.15, 1, 0.2, false),
          range(Dimension.Kind.DOUBLE, 0.01, 1, 0.05, true),
          range(Dimension.Kind.INT, 3, 20, 5.0, false),
          range(Dimension.Kind.INT, -4, 4, 1.0, false),
          range(Dimension.Kind.INT, 1, 1024, 1.0, true),
          range(Dimension.Kind.INT, 7, 7, 1.0, false));
  private static final List<String> ALGORITHMS =
      List.of(
          "random",
          "tpe",
          "multivariate-tpe",
          "cmaes",
          "sobol",
          "bayesianoptimization",
          "hyperband",
          "custom");

  @Property(tries = 2_000, seed = "1")
  void whateverAServiceDrawsDecodesInRangeAndOnStep(
      @ForAll @IntRange(max = 7) int range,
      @ForAll @IntRange(max = 7) int algorithm,
      @ForAll boolean modern,
      @ForAll @DoubleRange(max = 1) double draw) {
    Dimension dimension = RANGES.get(range);
    Encoding encoding =
        Encoding.of(dimension, new AlgorithmSpec(ALGORITHMS.get(algorithm), Map.of()), modern);
    Dimension sent = Dimension.fromKatib(encoding.parameter(dimension, modern));
    String drawn =
        sent.size() == Long.MAX_VALUE
            ? "" + (sent.min() + draw * (sent.max() - sent.min()))
            : sent.valueAt(Math.round(draw * (double) (sent.size() - 1)));
    assertThat(dimension.canonical(encoding.codec(dimension).decode(drawn)))
        .as("%s from %s", drawn, sent)
        .isNotNull();
    // No service is trusted with a step.
    assertThat(sent.step()).isIn(null, 1.0);
  }

  @Test
  void realValuesAreSentWhereTheServiceHonoursThem() {
    assertThat(encode(RANGES.get(1), "multivariate-tpe"))
        .contains("\"distribution\":\"logUniform\"", "\"max\":\"0.3\"");
    assertThat(encode(RANGES.get(1), "tpe")).contains("\"min\":\"-7\"");
    assertThat(encode(RANGES.get(0), "tpe")).contains("\"min\":\"-1.5\"");
    assertThat(encode(RANGES.get(0), "bayesianoptimization")).contains("\"int\"", "1000000");
    assertThat(encode(RANGES.get(2), "grid"))
        .contains("[\"0.15\",\"0.35\",\"0.55\",\"0.75\",\"0.95\"]");
    assertThat(encode(Dimension.choice("x", List.of("relu", "a-1.5"), false), "tpe"))
        .contains("[\"relu\",\"a-1.5\"]");
    assertThat(encode(Dimension.choice("x", List.of("relu", "$(HOME)"), false), "tpe"))
        .contains("[\"0\",\"1\"]");
  }

  private static String encode(Dimension dimension, String algorithm) {
    return Encoding.of(dimension, new AlgorithmSpec(algorithm, Map.of()), true)
        .parameter(dimension, true)
        .toString();
  }

  private static Dimension range(
      Dimension.Kind kind, double min, double max, Double step, boolean log) {
    return new Dimension("x", kind, min, max, step, log, List.of());
  }
}
