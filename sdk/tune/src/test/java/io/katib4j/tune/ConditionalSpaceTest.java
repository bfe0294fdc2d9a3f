package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import io.katib4j.Objective;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConditionalSpaceTest {
  private final KatibClient katib = KatibClient.inProcess();

  @AfterEach
  void close() {
    katib.close();
  }

  /** One to three layers of four widths. The children come first, which must not matter. */
  private static TuneSpec.Builder networks() {
    Search width = Search.choice(16, 32, 64, 128);
    return TuneSpec.builder("nets")
        .parameter("third", width.when("layers", 3.0))
        .parameter("first", width)
        .parameter("layers", Search.integer(1, 3))
        .parameter("second", width.when("layers", 2, 3))
        .minimize("loss");
  }

  @ParameterizedTest
  @ValueSource(strings = {"grid", "auto", "random", "sobol", "tpe", "bayesianoptimization"})
  void eachOfTheEightyFourNetworksRunsOnce(String algorithm) {
    TuneSpec.Builder spec = networks().algorithm(Algorithm.named(algorithm).seed(1));
    ExperimentResult result =
        run(
            algorithm.equals("grid") ? spec : spec.maxTrials(200),
            trial ->
                trial.reportMetric(
                    "loss",
                    trial.getInt("first") + (trial.has("third") ? trial.getInt("third") : 0)));
    assertThat(result.trials())
        .hasSize(84)
        .allMatch(
            trial ->
                trial.state() == TrialState.SUCCEEDED
                    && trial.parameters().size() == 1 + trial.getInt("layers"))
        .extracting(TrialResult::parameters)
        .doesNotHaveDuplicates();
    assertThat(result.toHtml()).contains("third").doesNotContainPattern("(?s)NaN.*<script>");
  }

  @Test
  void conditionsNestAndCombine() {
    TuneSpec.Builder spec =
        TuneSpec.builder("nested")
            .parameter("booster", Search.choice("linear", "tree", "dart"))
            .parameter("gpu", Search.choice(true, false))
            .parameter("grow", Search.choice("depth", "leaf").when("booster", "tree", "dart"))
            .parameter("leaves", Search.integer(1, 5).when("grow", "leaf").when("gpu", true))
            .algorithm(Algorithm.grid())
            .minimize("loss");
    assertThat(run(spec, trial -> trial.reportMetric("loss", 1)).trials())
        .hasSize(2 + 2 * (2 + 1 + 5))
        .allMatch(
            trial ->
                trial.has("leaves")
                    == (trial.has("grow")
                        && trial.getString("grow").equals("leaf")
                        && trial.getBoolean("gpu")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"random", "sobol", "tpe", "auto"})
  void aRareContinuousBranchIsFoundOnceTheOthersAreUsedUp(String algorithm) {
    TuneSpec.Builder spec =
        TuneSpec.builder("rare")
            .parameter("k", Search.integer(1, 25))
            .parameter("x", Search.uniform(0, 1).when("k", 7))
            .minimize("loss")
            .algorithm(Algorithm.named(algorithm).seed(1))
            .maxTrials(45);
    assertThat(run(spec, trial -> trial.reportMetric("loss", trial.getInt("k"))).trials())
        .extracting(TrialResult::parameters)
        .hasSize(45)
        .doesNotHaveDuplicates();
  }

  @Test
  void manySwitchesAreCountedAtOnce() {
    TuneSpec.Builder spec =
        TuneSpec.builder("flags")
            .minimize("loss")
            .algorithm(Algorithm.grid())
            .maxTrials(Integer.MAX_VALUE);
    IntStream.range(0, 19).forEach(i -> spec.parameter("on" + i, Search.choice(true, false)));
    IntStream.range(0, 19)
        .forEach(i -> spec.parameter("rate" + i, Search.choice(1, 2).when("on" + i, true)));
    assertThatIllegalArgumentException()
        .isThrownBy(spec::build)
        .withMessageContaining(Math.round(Math.pow(3, 19)) + " points");
  }

  @Test
  void readingAnInactiveParameterNamesItsCondition() {
    TrialResult trial =
        run(networks().tryFirst(Map.of("layers", 1)).maxTrials(1), each -> each.getInt("second"))
            .trials()
            .get(0);
    assertThat(trial.message()).contains("\"second\" is inactive", "layers is 2 or 3");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> trial.getInt("third"))
        .withMessageContaining("layers is 3");
  }

  @Test
  void aPartialPointIsCompletedAndMadeActive() {
    List<TrialResult> trials =
        run(
                networks()
                    .tryFirst(Map.of("third", 64))
                    .tryFirst(Map.of("third", 64))
                    .tryFirst(Map.of("layers", 1, "first", 16))
                    .maxTrials(3),
                trial -> trial.reportMetric("loss", 1))
            .trials();
    assertThat(trials.subList(0, 2))
        .allMatch(
            trial ->
                trial.getInt("third") == 64 && trial.getInt("layers") == 3 && trial.has("second"))
        .extracting(TrialResult::parameters)
        .doesNotHaveDuplicates();
    assertThat(trials.get(2).parameters())
        .containsExactly(entry("first", "16"), entry("layers", "1"));
  }

  @Test
  void faultyConditionsAreRefused() {
    Search two = Search.choice("x", "y");
    assertRefused(
        networks().parameter("a", two.when("b", "x")).parameter("b", two.when("a", "x")),
        "depends on itself");
    assertRefused(networks().parameter("a", two.when("a", "x")), "depends on itself");
    assertRefused(networks().parameter("a", two.when("layer", 1)), "Did you mean \"layers\"");
    assertRefused(networks().parameter("a", two.when("layers", 4)), "takes 1 to 3");
    assertRefused(networks().parameter("a", two.when("layers")), "allows no value");
    assertRefused(
        networks().parameter("r", Search.uniform(0, 1)).parameter("a", two.when("r", 0.5)),
        "continuous");
    assertRefused(
        networks().parameter("a", two.when("third", 16).when("layers", 1)), "never be active");
    assertRefused(networks().tryFirst(Map.of("layers", 1, "third", 16)), "inactive");
  }

  private static void assertRefused(TuneSpec.Builder spec, String text) {
    assertThatIllegalArgumentException().isThrownBy(spec::build).withMessageContaining(text);
  }

  private ExperimentResult run(TuneSpec.Builder spec, Objective objective) {
    return katib.tune(spec.build(), objective).quiet().await();
  }
}
