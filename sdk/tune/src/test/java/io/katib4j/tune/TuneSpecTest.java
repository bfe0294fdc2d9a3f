package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TuneSpecTest {
  @Test
  void allProblemsComeInOneMessage() {
    TuneSpec.Builder builder =
        TuneSpec.builder("Digits_" + "x".repeat(40))
            .parameter("lr", Search.logUniform(0, 1))
            .parameter("lr", Search.integer(9, 1, 0))
            .parameter("none", Search.choice())
            .parameter("twice", Search.choice("a", "a"))
            .parameter("array", Search.choice((Object) new int[] {1}))
            .parameter("wide", Search.uniform(0, Double.POSITIVE_INFINITY))
            .maximize("accuracy")
            .requireAtMost("size", Double.NaN)
            .additionalMetrics("accuracy", "Accuracy")
            .metricStrategy("acuracy", MetricStrategy.LATEST)
            .algorithm(Algorithm.tpe().setting("gama", 0.5).seed(-1))
            .file("data", Path.of("no-such-file"))
            .memory("lots")
            .maxTrials(2)
            .parallelTrials(3)
            .maxFailedTrials(4);
    assertThatIllegalArgumentException()
        .isThrownBy(builder::build)
        .withMessageContainingAll(
            "40 at most",
            "lowercase letter",
            "log scale",
            "declared twice",
            "min 9 above max 1",
            "step 0",
            "no value to choose",
            "lists a value twice",
            "a int[]",
            "finite range",
            "bound on \"size\"",
            "also an additional metric",
            "only by case",
            "\"acuracy\"",
            "Did you mean \"gamma\"",
            "random_state",
            "no-such-file",
            "\"lots\"",
            "parallelTrials is 3",
            "maxFailedTrials is 4");
  }

  @Test
  void anEmptySpecSaysWhatToAdd() {
    assertThatIllegalArgumentException()
        .isThrownBy(TuneSpec.builder("a")::build)
        .withMessageContainingAll("nothing to search", "no objective");
  }

  @Test
  void algorithmsCheckTheSpace() {
    assertThatIllegalArgumentException()
        .isThrownBy(spec(Search.uniform(0, 1), Algorithm.grid())::build)
        .withMessageContaining("needs a step");
    assertThatIllegalArgumentException()
        .isThrownBy(spec(Search.uniform(0.001, 0.003, 0.001), Algorithm.grid()).maxTrials(8)::build)
        .withMessageContaining("3 points and the budget is 8");
    assertThatIllegalArgumentException()
        .isThrownBy(spec(Search.uniform(0, 1), Algorithm.cmaes())::build)
        .withMessageContaining("two numeric");
  }

  @Test
  void queuedValuesMustLieInTheSpace() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            spec(Search.integer(0, 10, 2), Algorithm.random()).tryFirst(Map.of("x", 3, "y", 1))
                ::build)
        .withMessageContainingAll("\"3\"", "0 to 10 in steps of 2", "\"y\"");
  }

  @Test
  void aGridRunsWholeByDefaultWithDecimalSteps() {
    try (KatibClient katib = KatibClient.inProcess()) {
      TuneSpec spec =
          spec(Search.uniform(0.1, 0.35, 0.1), Algorithm.grid())
              .parameter("y", Search.choice(1, 2.5))
              .build();
      assertThat(katib.tune(spec, trial -> trial.reportMetric("loss", 1)).quiet().await().trials())
          .extracting(trial -> trial.getString("x") + "/" + trial.getString("y"))
          .containsExactlyInAnyOrder("0.1/1", "0.2/1", "0.3/1", "0.1/2.5", "0.2/2.5", "0.3/2.5");
    }
  }

  private static TuneSpec.Builder spec(Search x, Algorithm algorithm) {
    return TuneSpec.builder("a").parameter("x", x).minimize("loss").algorithm(algorithm);
  }
}
