package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.TrialStoppedException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which trial wins, and what is said of it. */
class WinnerTest {
  private final KatibClient katib = KatibClient.inProcess();

  @AfterEach
  void close() {
    katib.close();
  }

  @Test
  void byTheLatestValueAStoppedTrialBeatsNoFinishedOneAndReachesNoGoal() {
    ExperimentResult result =
        run(
            latest().earlyStopping(EarlyStopping.successiveHalving()).goal(0.3),
            trial -> {
              for (int step = 1; step <= 4 && !trial.shouldStop(); step++) {
                trial.reportMetric("loss", step * (isFirst(trial) ? 0.1 : 0.2));
              }
            });
    assertThat(result.trials())
        .extracting(TrialResult::state, TrialResult::objective)
        .containsExactly(tuple(TrialState.SUCCEEDED, 0.4), tuple(TrialState.EARLY_STOPPED, 0.2));
    assertThat(result.best().number()).isOne();
    assertThat(result.message()).doesNotContain("goal");
  }

  @Test
  void ifAllWereStoppedTheBestOfThemWins() {
    ExperimentResult result =
        run(
            latest(),
            trial -> {
              trial.reportMetric("loss", isFirst(trial) ? 2 : 1);
              throw new IllegalStateException(new TrialStoppedException());
            });
    assertThat(result.trials())
        .extracting(TrialResult::state, TrialResult::message)
        .containsOnly(tuple(TrialState.EARLY_STOPPED, "Stopped early at step 1."));
    assertThat(result.best().number()).isEqualTo(2);
    assertThat(result.state()).isEqualTo(ExperimentState.SUCCEEDED);
  }

  @ParameterizedTest
  @ValueSource(doubles = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY})
  void aTrialThatDivergesFailsByTheLatestValueAndOtherwiseSaysSo(double bad) {
    Objective objective =
        trial ->
            (isFirst(trial) ? DoubleStream.of(0.9, bad, 0.3) : DoubleStream.of(0.2, bad, bad))
                .forEach(loss -> trial.reportMetric("loss", loss));
    ExperimentResult byLatest = run(latest(), objective);
    assertThat(byLatest.trials())
        .extracting(TrialResult::state)
        .containsExactly(TrialState.SUCCEEDED, TrialState.FAILED);
    assertThat(byLatest.trials().get(1).message()).contains("diverged", "step 2");
    ExperimentResult byBest = run(spec(), objective);
    assertThat(byBest.best().objective()).isEqualTo(0.2);
    assertThat(byBest.best().message()).contains("diverged", "step 2");
    assertThat(byBest.trials().get(0).message()).isEmpty();
  }

  @Test
  void theWinnersRowIsOfOneStep() {
    ExperimentResult result =
        run(
            spec()
                .additionalMetrics("f1", "peak", "sparse")
                .metricStrategy("peak", MetricStrategy.MAX),
            trial -> {
              for (int step = 1; step <= 5; step++) {
                Map<String, Number> metrics =
                    new LinkedHashMap<>(Map.of("loss", Math.abs(step - 2)));
                if (step % 2 == 0) {
                  metrics.put("sparse", 100 * step);
                }
                trial.reportMetrics(metrics);
                trial.reportMetrics(Map.of("f1", 11 * step, "peak", step));
              }
            });
    assertThat(result.best().metricsAtObjective())
        .containsExactly(
            entry("loss", 0.0), entry("f1", 22.0), entry("peak", 2.0), entry("sparse", 200.0));
    assertThat(result.best().metrics())
        .containsExactly(
            entry("loss", 0.0), entry("f1", 55.0), entry("peak", 5.0), entry("sparse", 400.0));
    assertThat(result.toString())
        .containsPattern("loss +f1 \\(at best loss\\) +peak \\(max\\)")
        .containsPattern("SUCCEEDED +0 +22 +5 +200");
    assertThat(result.toHtml())
        .contains("f1 (at best loss)", "data-key=\"22.0\"")
        .doesNotContain("data-key=\"55.0\"");
    assertThat(result.toCsv()).contains("\"at_objective.f1\"", ",22.0,2.0,200.0,5.0,2.0,\r\n");
    assertThat(result.toJson()).containsPattern("(?s)metricsAtObjective.*?\"f1\" : 22.0");
  }

  @Test
  void eachListenerHearsOfEachTrialOnce() {
    List<Integer> early = new ArrayList<>();
    List<Integer> late = new ArrayList<>();
    Experiment experiment =
        katib
            .tune(
                TuneSpec.builder("w")
                    .parameter("x", Search.uniform(0, 1))
                    .minimize("loss")
                    .maxTrials(2)
                    .build(),
                trial -> trial.reportMetric("loss", 1))
            .quiet();
    experiment
        .onProgress(progress -> progress.finished().forEach(trial -> early.add(trial.number())))
        .await();
    experiment
        .onProgress(progress -> progress.finished().forEach(trial -> late.add(trial.number())))
        .setMaxTrials(3)
        .await();
    assertThat(early).containsExactly(1, 2, 3);
    assertThat(late).containsExactly(1, 2, 3);
  }

  @Test
  void resultsAreEqualByValue() {
    ExperimentResult result =
        run(spec(), trial -> trial.reportMetric("loss", isFirst(trial) ? 2 : 1));
    assertThat(result.trials().indexOf(result.best())).isOne();
    assertThat(katib.get(result.name()).result()).isEqualTo(result).hasSameHashCodeAs(result);
    assertThat(Set.copyOf(result.trials())).hasSize(2).contains(result.best());
    assertThat(run(spec(), trial -> trial.reportMetric("loss", 1))).isNotEqualTo(result);
  }

  private static boolean isFirst(Trial trial) {
    return trial.getString("model").equals("a");
  }

  private static TuneSpec.Builder spec() {
    return TuneSpec.builder("w")
        .parameter("model", Search.choice("a", "b"))
        .tryFirst(Map.of("model", "a"))
        .minimize("loss");
  }

  private static TuneSpec.Builder latest() {
    return spec().metricStrategy("loss", MetricStrategy.LATEST);
  }

  private ExperimentResult run(TuneSpec.Builder spec, Objective objective) {
    return katib.tune(spec.build(), objective).quiet().await();
  }
}
