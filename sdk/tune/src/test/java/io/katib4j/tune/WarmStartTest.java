package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.Objective;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WarmStartTest {
  private static final Objective BOWL =
      trial ->
          trial.reportMetric(
              "loss", Math.hypot(trial.getDouble("x") - 0.3, trial.getDouble("y") - 0.8));

  private static final TuneSpec PLANE =
      TuneSpec.builder("plane")
          .parameter("x", Search.uniform(0, 1))
          .parameter("y", Search.uniform(0, 1))
          .minimize("loss")
          .algorithm(Algorithm.random().seed(1))
          .maxTrials(60)
          .build();

  @ParameterizedTest
  @ValueSource(strings = {"auto", "tpe", "bayesianoptimization"})
  void aFewTrialsAreEnoughAlsoAfterTheSpaceHasChanged(String algorithm) {
    ExperimentResult yesterday = run(PLANE, BOWL);
    double warm = 0;
    double cold = 0;
    for (int seed = 0; seed < 5; seed++) {
      TuneSpec.Builder today =
          PLANE.toBuilder()
              .parameter("x", Search.uniform(0.1, 1.5))
              .parameter("z", Search.choice("a", "b"))
              .algorithm(Algorithm.named(algorithm).seed(seed))
              .maxTrials(8);
      cold += run(today.build(), BOWL).best().objective();
      ExperimentResult result = run(today.startFrom(yesterday).build(), BOWL);
      assertThat(result.trials()).hasSize(8);
      warm += result.best().objective();
    }
    assertThat(warm).isLessThan(cold / 2);
  }

  @Test
  void earlierPointsButTheBestAreTrainedLast() {
    TuneSpec first =
        PLANE.toBuilder().parameter("x", Search.integer(1, 4)).constant("y", 1).build();
    ExperimentResult one = run(first, BOWL);
    ExperimentResult two =
        run(first.toBuilder().parameter("x", Search.integer(3, 6)).startFrom(one).build(), BOWL);
    assertThat(two.trials())
        .extracting(trial -> trial.getInt("x"))
        .containsExactlyInAnyOrder(3, 4, 5, 6)
        .startsWith(3)
        .endsWith(4);
    assertThat(two.message()).contains("every point");
    assertThat(
            run(first.toBuilder().parameter("x", Search.integer(1, 7)).startFrom(two).build(), BOWL)
                .trials())
        .extracting(trial -> trial.getInt("x"))
        .hasSize(7)
        .element(1)
        .isEqualTo(7);
    assertThat(run(first.toBuilder().constant("y", 2).startFrom(one).build(), BOWL).trials())
        .hasSize(4);
    assertThat(run(first.toBuilder().startFrom(one).build(), BOWL).trials()).hasSize(4);
  }

  @Test
  void aConditionThatWasAddedMakesNewPointsAndLosesNone() {
    Objective flat = trial -> trial.reportMetric("loss", 1);
    TuneSpec grid =
        PLANE.toBuilder()
            .parameter("x", Search.integer(1, 3))
            .parameter("y", Search.integer(1, 4))
            .build();
    TuneSpec conditional =
        grid.toBuilder()
            .parameter("x", Search.integer(1, 4))
            .parameter("y", Search.integer(1, 4).when("x", 2, 3, 4))
            .startFrom(run(grid, flat))
            .build();
    List<TrialResult> trials = run(conditional, flat).trials();
    assertThat(trials).hasSize(13);
    assertThat(trials.subList(0, 6))
        .extracting(trial -> trial.getInt("x"))
        .containsExactlyInAnyOrder(2, 1, 4, 4, 4, 4);
  }

  @Test
  void aResultThatTeachesNothingIsRefused() {
    ExperimentResult result = run(PLANE.toBuilder().maxTrials(2).build(), BOWL);
    assertThatIllegalArgumentException()
        .isThrownBy(PLANE.toBuilder().maximize("auc").startFrom(result)::build)
        .withMessageContaining("no values of \"auc\"");
    assertThatIllegalArgumentException()
        .isThrownBy(
            TuneSpec.builder("other")
                    .parameter("a", Search.uniform(0, 1))
                    .minimize("loss")
                    .startFrom(result)
                ::build)
        .withMessageContaining("shares no parameter");
  }

  @Test
  void aLongHistoryIsCutToFitAnAnnotationAndKeepsItsBest() throws IOException {
    ExperimentResult result = run(PLANE.toBuilder().maxTrials(1_500).build(), BOWL);
    Study study = PLANE.toBuilder().startFrom(result).build().study;
    assertThat(StoredSpec.toJson(study))
        .hasSizeBetween(90_000, 110_000)
        .contains(result.best().getString("x"));
    assertThat(StoredSpec.fromJson(StoredSpec.toJson(study))).isEqualTo(study);
  }

  @Test
  void toBuilderKeepsAllAndSharesNothing() {
    TuneSpec spec =
        PLANE.toBuilder()
            .parameter("z", Search.choice(1, 2))
            .parameter("w", Search.choice("a").when("z", 1))
            .constant("c", 1)
            .maximize("auc")
            .requireAtLeast("f1", 0)
            .additionalMetrics("m")
            .metricStrategy("m", MetricStrategy.MAX)
            .goal(0)
            .earlyStopping(EarlyStopping.median())
            .tryFirst(Map.of("z", 1))
            .parallelTrials(2)
            .maxFailedTrials(3)
            .retries(1)
            .trialTimeout(Duration.ofHours(1))
            .timeBudget(Duration.ofHours(2))
            .cpu(2)
            .memory("1Gi")
            .env("A", "b")
            .jvmOptions("-ea")
            .file("f", Path.of("."))
            .build();
    spec.toBuilder().constant("d", 2).env("A", "c").build();
    assertThat(spec.toBuilder().build().study).isEqualTo(spec.study);
    assertThat(spec.toBuilder().build().files).isEqualTo(spec.files);
    assertThat(PLANE.study.dimensions()).hasSize(2);
    assertThatIllegalArgumentException()
        .isThrownBy(spec.toBuilder().constant("c", 2).constant("c", 3)::build)
        .withMessageContaining("set twice");
  }

  private static ExperimentResult run(TuneSpec spec, Objective objective) {
    try (KatibClient katib = KatibClient.inProcess()) {
      return katib.tune(spec, objective).quiet().await();
    }
  }
}
