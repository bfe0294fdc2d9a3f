package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Early stopping with no settings, and with several objectives, as a user meets it. */
class AutoStoppingTest {
  private static final int EPOCHS = 30;

  private final KatibClient katib = KatibClient.inProcess();

  @AfterEach
  void close() {
    katib.close();
  }

  static List<EarlyStopping> rules() {
    return List.of(EarlyStopping.auto(), EarlyStopping.median(), EarlyStopping.successiveHalving());
  }

  private static TuneSpec.Builder spec() {
    return TuneSpec.builder("curves")
        .parameter("x", Search.uniform(0, 1))
        .parameter("y", Search.uniform(0, 1))
        .minimize("loss")
        .algorithm(Algorithm.random().seed(3))
        .maxTrials(40);
  }

  /** The best value is at the last step but one, and the size is x. */
  private ExperimentResult tune(TuneSpec.Builder spec) {
    return katib
        .tune(
            spec.build(),
            trial -> {
              double x = trial.getDouble("x");
              for (int epoch = 1; epoch <= EPOCHS && !trial.shouldStop(); epoch++) {
                double loss = 1 - x + trial.getDouble("y") + (epoch == EPOCHS ? 1 : 0.1 / epoch);
                trial.reportMetrics(Map.of("loss", loss, "size", x), 10L * epoch);
              }
            })
        .quiet()
        .await();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void itKeepsTheWinnerAndSaysHowManyStepsItSaved(int parallel) throws IOException {
    ExperimentResult result =
        tune(spec().parallelTrials(parallel).earlyStopping(EarlyStopping.auto()));
    ExperimentResult whole = tune(spec());

    long trained = 10L * result.trials().stream().mapToInt(t -> t.history("loss").size()).sum();
    assertThat(result.best().objective()).isEqualTo(whole.best().objective());
    assertThat(result.stepsSaved()).isEqualTo(40 * 10 * EPOCHS - trained).isGreaterThan(trained);
    assertThat(result.toString())
        .contains("Early stopping saved " + result.stepsSaved() + " steps");
    assertThat(Json.MAPPER.readTree(result.toJson()).get("stepsSaved").asLong())
        .isEqualTo(result.stepsSaved());
    assertThat(whole.stepsSaved()).isZero();
  }

  @ParameterizedTest
  @MethodSource("rules")
  void noMemberOfTheFrontIsStopped(EarlyStopping rule) {
    ExperimentResult result = tune(spec().minimize("size").earlyStopping(rule));

    assertThat(result.paretoFront())
        .hasSizeGreaterThan(4)
        .allMatch(trial -> trial.state() == TrialState.SUCCEEDED);
    assertThat(result.stepsSaved()).isPositive();
  }

  @Test
  void anObjectiveThatComesOnlyAtTheEndStopsNoTrial() {
    ExperimentResult result =
        katib
            .tune(
                spec().minimize("size").earlyStopping(EarlyStopping.auto()).build(),
                trial -> {
                  for (int epoch = 1; epoch <= EPOCHS && !trial.shouldStop(); epoch++) {
                    trial.reportMetric("loss", trial.getDouble("y") + 0.1 / epoch);
                  }
                  trial.reportMetric("size", trial.getDouble("x"));
                })
            .quiet()
            .await();

    assertThat(result.trials()).allMatch(trial -> trial.state() == TrialState.SUCCEEDED);
  }
}
