package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.tune.internal.search.StockService;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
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
        Encoding.forStock(
            dimension, new AlgorithmSpec(ALGORITHMS.get(algorithm), Map.of()), modern);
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
    assertThat(
            encode(
                Dimension.choice(
                    "x", List.of("adam w", "größe", "5%", "a$", "$(HOME)", "1,2"), false),
                "tpe"))
        .contains("[\"adam w\",\"größe\",\"5%\",\"a$\",\"%24(HOME)\",\"1%2C2\"]");
  }

  @Test
  void theFaultsOfKatibsServicesAreAvoided() {
    assertThat(encode(RANGES.get(5), "tpe"))
        .contains("double", "\"min\":\"-4.5\"", "\"max\":\"4.5\"");
    assertThat(encode(range(Dimension.Kind.DOUBLE, 1e-12, 1, null, true), "multivariate-tpe"))
        .contains("\"min\":\"-12\"");
    Study hyperband =
        Fixtures.study(1, 1, null, Dimension.choice("x", List.of("0.5"), true))
            .withAlgorithm(new AlgorithmSpec("hyperband", Map.of()));
    assertThat(StockService.HYPERBAND.refusals(hyperband)).isEmpty();
    assertThat(
            Fixtures.experiment(hyperband, false).at("/spec/parameters/0/parameterType").asText())
        .isEqualTo("categorical");
  }

  @Test
  void ourServiceDeclaresTheRealRange() {
    assertThat(Encoding.REAL.parameter(RANGES.get(1), true).toString())
        .contains("\"min\":\"0.0000001\"", "\"max\":\"0.3\"", "logUniform");
  }

  @Property(tries = 200, seed = "1")
  void escapedChoicesSurviveKatibAndStayApart(
      @ForAll @Size(30)
          Set<
                  @Chars({'%', '2', '4', 'u', '$', '(', '{', '"', '\\', ',', '\n'})
                  @StringLength(max = 4) String>
              choices) {
    ParameterCodec codec = ParameterCodec.escaped(List.copyOf(choices));
    for (String choice : choices) {
      assertThat(ParameterCodec.escape(choice)).doesNotContainPattern("[\"\\\\,\n]|\\$[({$]");
      assertThat(codec.decode(ParameterCodec.escape(choice))).isEqualTo(choice);
    }
  }

  private static String encode(Dimension dimension, String algorithm) {
    return Encoding.forStock(dimension, new AlgorithmSpec(algorithm, Map.of()), true)
        .parameter(dimension, true)
        .toString();
  }

  private static Dimension range(
      Dimension.Kind kind, double min, double max, Double step, boolean log) {
    return new Dimension("x", kind, min, max, step, log, List.of());
  }
}
