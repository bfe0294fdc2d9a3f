package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The scheduler's rules, which both local backends share. */
class SchedulingTest {
  private final KatibClient katib = KatibClient.inProcess();

  @AfterEach
  void close() {
    katib.close();
  }

  private static TuneSpec.Builder spec(int trials) {
    return TuneSpec.builder("s")
        .parameter("x", Search.integer(1, 1000))
        .minimize("loss")
        .maxTrials(trials);
  }

  private ExperimentResult run(TuneSpec.Builder spec, Objective objective) {
    return katib.tune(spec.build(), objective).quiet().await(Duration.ofMinutes(1));
  }

  @Test
  void queuedParametersComeFirst() {
    ExperimentResult result =
        run(
            spec(3).tryFirst(Map.of("x", 7)).tryFirst(Map.of("x", 5.0)),
            trial -> trial.reportMetric("loss", 1));

    assertThat(result.trials()).map(trial -> trial.getInt("x")).hasSize(3).startsWith(7, 5);
  }

  @Test
  void anObjectiveThatAlwaysFailsEndsTheRunEarly() {
    ExperimentResult result = run(spec(500), trial -> trial.getInt("y"));

    assertThat(result.trials()).hasSize(8);
    assertThat(result.message()).contains("Every trial failed", "\"y\"");
  }

  @Test
  void aRetryStartsClean() {
    AtomicInteger attempts = new AtomicInteger();

    TrialResult trial =
        run(
                spec(1).retries(2),
                each -> {
                  each.reportMetric("loss", attempts.incrementAndGet());
                  if (attempts.get() < 3) {
                    throw new IOException("flaky");
                  }
                })
            .best();

    assertThat(trial.history("loss")).map(MetricPoint::value).containsExactly(3.0);
    assertThat(trial.message()).contains("attempt 3");
  }

  @Test
  void theTimeBudgetStartsNoMoreTrials() {
    ExperimentResult result =
        run(
            spec(1000).timeBudget(Duration.ofMillis(500)),
            trial -> {
              Thread.sleep(100);
              trial.reportMetric("loss", 1);
            });

    assertThat(result.trials())
        .hasSizeBetween(1, 5)
        .allMatch(trial -> trial.state() == TrialState.SUCCEEDED);
    assertThat(result.message()).contains("time budget");
  }

  @Test
  void aSmallSpaceEndsWhenItIsExhausted() {
    ExperimentResult result =
        run(
            TuneSpec.builder("s")
                .parameter("x", Search.choice(1, 2, 3))
                .minimize("loss")
                .parallelTrials(2),
            trial -> trial.reportMetric("loss", 1));

    assertThat(result.trials()).hasSize(3);
    assertThat(result.message()).contains("every point");
  }

  @Test
  void theMedianRuleStopsTheWorseHalfOnceEnoughTrialsHaveRun() {
    TuneSpec.Builder spec = spec(5).earlyStopping(EarlyStopping.median(2, 3));
    Stream.of(10, 20, 30, 25, 5).forEach(x -> spec.tryFirst(Map.of("x", x)));

    ExperimentResult result =
        run(
            spec,
            trial -> {
              for (int step = 0; step < 6 && !trial.shouldStop(); step++) {
                trial.reportMetric("loss", trial.getInt("x"));
              }
            });

    assertThat(result.trials())
        .map(trial -> trial.history("loss").size())
        .containsExactly(6, 6, 6, 2, 6);
    assertThat(result.trials().get(3).state()).isEqualTo(TrialState.EARLY_STOPPED);
    assertThat(result.trials().get(3).objective()).isEqualTo(25);
  }

  @Test
  void moreRoomForFailuresLetsAFailedExperimentGoOn() {
    TuneSpec spec =
        TuneSpec.builder("patient")
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .algorithm(Algorithm.bayesianOptimization())
            .maxTrials(9)
            .maxFailedTrials(1)
            .build();
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment experiment = katib.tune(spec, trial -> {}).quiet();

      assertThat(experiment.await().trials()).hasSize(1);
      assertThat(experiment.setMaxFailedTrials(3).await().trials()).hasSize(3);
    }
  }
}
