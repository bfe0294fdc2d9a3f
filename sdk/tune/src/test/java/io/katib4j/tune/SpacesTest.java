package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.Objective;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.Dimension;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpacesTest {
  private static final Objective DISTANCE =
      trial -> trial.reportMetric("loss", Math.abs(trial.getDouble("x") - 0.3));

  @Test
  void aGridWithAComputedOrFloatStepEndsOnItsTop() {
    assertThat(grid(Search.uniform(0, 1, 1.0 / 11))).hasSize(12).endsWith(1.0);
    assertThat(grid(Search.uniform(0, 1, 1.0 / 3))).hasSize(4).endsWith(1.0);
    assertThat(grid(Search.uniform(0.1f, 0.5f, 0.1f))).hasSize(5).endsWith(0.5);
    assertThat(grid(Search.uniform(0, 0.7f, 0.1))).hasSize(8).endsWith((double) 0.7f);
  }

  @Test
  void aRangeAndItsCodecAgreeOnTheLastStep() {
    Random random = new Random(1);
    for (int i = 0; i < 2_000; i++) {
      int steps = 1 + random.nextInt(200);
      double min = (random.nextInt(200) - 100) / 100.0;
      double max = min + (1 + random.nextInt(500)) / 100.0;
      for (Search search :
          List.of(
              Search.uniform(min, max, (max - min) / steps),
              Search.uniform((float) min, (float) max, (float) ((max - min) / steps)))) {
        Dimension x = search.named("x");
        ParameterCodec codec =
            ParameterCodec.stepIndex(
                BigDecimal.valueOf(x.min()),
                BigDecimal.valueOf(x.max()),
                BigDecimal.valueOf(Objects.requireNonNull(x.step())));
        assertThat(x.size()).as(x.describe()).isEqualTo(steps + 1);
        assertThat(x.valueAt(steps))
            .isEqualTo(Dimension.plain(x.max()))
            .isEqualTo(codec.decode("" + steps))
            .isEqualTo(codec.decode("999"));
        assertThat(x.valueAt(steps - 1)).isEqualTo(codec.decode("" + (steps - 1)));
      }
    }
  }

  @Test
  void aTopThatIsTrulyOffStepStaysOut() {
    assertThat(Search.uniform(0, 0.9999999, 0.1).named("x").size()).isEqualTo(10);
    assertThat(Search.uniform(0, 1, 0.333).named("x").valueAt(3)).isEqualTo("0.999");
    assertThat(Search.integer(0, Integer.MAX_VALUE, 1 << 30).named("x").size()).isEqualTo(2);
  }

  @Test
  void storedAndQueuedValuesFindTheirStep() {
    assertThat(Search.uniform(0, 1, 1.0 / 3).named("x").canonical("0.9999999999999999"))
        .isEqualTo("1");
    assertThat(Search.uniform(0, 1, 1.0 / 11).named("x").canonical("0.9090909090909091"))
        .isEqualTo("0.9090909090909091");
    Dimension floats = Search.uniform(0.1f, 0.5f, 0.1f).named("x");
    assertThat(floats.canonical("0.1")).isEqualTo(floats.valueAt(0));
    assertThat(floats.canonical("0.6")).isNull();
    assertThat(floats.canonical("0.25")).isNull();
  }

  @Test
  void aStepThatLeavesOneValueDrawsAWarning() {
    assertThat(StudyCheck.warnings(Search.logUniform(1e-4, 0.1, 10).named("lr")))
        .singleElement()
        .asString()
        .contains("\"lr\"", "only value is 0.0001");
    assertThat(StudyCheck.warnings(Search.integer(1, 8, 10).named("n"))).hasSize(1);
    for (Search meant :
        List.of(
            Search.integer(3, 3),
            Search.choice(1),
            Search.uniform(0, 1, 1),
            Search.uniform(0, 1))) {
      assertThat(StudyCheck.warnings(meant.named("x"))).isEmpty();
    }
  }

  @Test
  void whatIsRefusedIsNotAlsoMissing() {
    for (Algorithm algorithm :
        List.of(Algorithm.tpe(), Algorithm.grid(), Algorithm.cmaes(), hyperband("depth"))) {
      assertThatIllegalArgumentException()
          .isThrownBy(
              TuneSpec.builder("a")
                      .parameter("depth", Search.choice(null, 4, 8))
                      .algorithm(algorithm)
                      .parallelTrials(2)
                      .tryFirst(Map.of("depth", 4))
                      .minimize("loss")
                  ::build)
          .withMessageContaining("has 1 problem:");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(TuneSpec.builder("a").parameter("x", Search.uniform(0, 1)).minimize("")::build)
        .withMessageContaining("has 1 problem:");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "random",
        "tpe",
        "multivariate-tpe",
        "grid",
        "sobol",
        "cmaes",
        "bayesianoptimization",
        "hyperband"
      })
  void aRaisedBudgetGoesOnAsOneSearchWould(String name) {
    TuneSpec.Builder spec =
        TuneSpec.builder("seeded")
            .parameter("x", Search.uniform(0, 1, 0.001))
            .parameter("y", Search.integer(1, 9))
            .algorithm((name.equals("hyperband") ? hyperband("y") : Algorithm.named(name)).seed(5))
            .minimize("loss");
    try (KatibClient katib = KatibClient.inProcess()) {
      List<String> whole = points(katib.tune(spec.maxTrials(20).build(), DISTANCE).quiet().await());
      Experiment split = katib.tune(spec.maxTrials(13).build(), DISTANCE).quiet();
      assertThat(split.await().trials()).hasSize(13);
      assertThat(points(split.setMaxTrials(20).await())).hasSize(20).isEqualTo(whole);
    }
  }

  @Test
  void hyperbandsFactoryWritesKatibsSettings() {
    assertThat(Algorithm.hyperband("epochs", 27).spec.settings())
        .isEqualTo(Map.of("resource_name", "epochs", "r_l", "27"));
    assertThat(Algorithm.hyperband("share", 0.5).spec.settings()).containsEntry("r_l", "0.5");
  }

  @Test
  void hyperbandSaysWhenNoTrialGotTheMost() {
    TuneSpec spec =
        TuneSpec.builder("short")
            .parameter("x", Search.uniform(0, 1))
            .parameter("y", Search.integer(1, 81))
            .algorithm(Algorithm.hyperband("y", 81).seed(5))
            .minimize("loss")
            .maxTrials(4)
            .build();
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment search = katib.tune(spec, DISTANCE).quiet();
      assertThat(search.await().toString()).contains("no trial the full y=81");
      assertThat(search.setMaxTrials(100).await().toString()).doesNotContain("the full y=81");
    }
  }

  private static Algorithm hyperband(String resource) {
    return Algorithm.hyperband(resource, 9);
  }

  private static List<String> points(ExperimentResult result) {
    return result.trials().stream()
        .map(trial -> trial.getString("x") + "/" + trial.getString("y"))
        .toList();
  }

  private static List<Double> grid(Search x) {
    try (KatibClient katib = KatibClient.inProcess()) {
      TuneSpec spec =
          TuneSpec.builder("a")
              .parameter("x", x)
              .algorithm(Algorithm.grid())
              .minimize("loss")
              .build();
      return katib.tune(spec, DISTANCE).quiet().await().trials().stream()
          .map(trial -> trial.getDouble("x"))
          .sorted()
          .toList();
    }
  }
}
