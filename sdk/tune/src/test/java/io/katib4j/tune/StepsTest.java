package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Katib;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One number for a point, from the report to the exports. */
class StepsTest {
  private final KatibClient katib = KatibClient.inProcess();

  record Settings(double x, int epochs) {}

  @AfterEach
  void close() {
    katib.close();
  }

  private static TuneSpec.Builder spec(int trials) {
    return TuneSpec.builder("steps")
        .parameter("x", Search.uniform(0, 1))
        .constant("epochs", 20)
        .minimize("loss")
        .maxTrials(trials);
  }

  @Test
  void aConstraintIsJudgedAtTheBestStepThoughItComesBeforeTheObjective() {
    TrialResult trial =
        katib
            .tune(
                spec(1).requireAtMost("size", 2).build(),
                each -> {
                  each.reportMetric("loss", 9, 0);
                  for (int epoch = 1; epoch <= 3; epoch++) {
                    each.reportMetric("size", epoch, epoch);
                    each.reportMetric("loss", Math.abs(epoch - 2), epoch);
                  }
                })
            .quiet()
            .await()
            .trials()
            .get(0);

    assertThat(trial.metricsAtObjective()).containsEntry("size", 2.0);
    assertThat(trial.isFeasible()).isTrue();
  }

  @Test
  void aConstraintWithNoValueYetAtTheBestStepIsNotMetByALaterOne() {
    TrialResult trial =
        katib
            .tune(
                spec(1).requireAtMost("size", 2).build(),
                each -> {
                  each.reportMetric("loss", 1, 1);
                  each.reportMetrics(Map.of("loss", 2, "size", 0), 5);
                })
            .quiet()
            .await()
            .trials()
            .get(0);

    assertThat(trial.isFeasible()).isFalse();
    assertThat(trial.message()).contains("size is not known");
  }

  @Test
  void stepsThatSkipReachStoppingCurvesAndExports() throws IOException {
    ExperimentResult result =
        katib
            .tune(
                spec(2).earlyStopping(EarlyStopping.successiveHalving(8, 2)).build(),
                trial -> {
                  for (int epoch = 5;
                      epoch <= trial.as(Settings.class).epochs() && !trial.shouldStop();
                      epoch += 5) {
                    Katib.reportMetrics(
                        Map.of("loss", (trial.name().endsWith("t1") ? 1.0 : 2.0) / epoch), epoch);
                  }
                })
            .quiet()
            .await();

    TrialResult stopped = result.trials().get(1);
    assertThat(stopped.message()).isEqualTo("Stopped early at step 10.");
    assertThat(stopped.history("loss")).extracting(MetricPoint::step).containsExactly(5L, 10L);
    assertThat(stopped.as(Settings.class)).isEqualTo(new Settings(stopped.getDouble("x"), 20));
    assertThat(result.toHistoryCsv()).contains("-t1\",\"loss\",15,", "-t2\",\"loss\",10,");

    assertThat(Json.MAPPER.readTree(result.toJson()).at("/trials/0/step").asLong()).isEqualTo(20);
    assertThat(result.toHtml()).contains(">20<");
    assertThat(result.missedDecisions()).isZero();
  }

  @Test
  void aValueThatIsNotFiniteKeepsItsStepAndALongHistoryIsWhole() {
    List<MetricPoint> points =
        katib
            .tune(
                spec(1).build(),
                trial -> {
                  for (int i = 1; i <= 100_000; i++) {
                    trial.reportMetric("loss", i == 2 ? Double.NaN : i);
                  }
                })
            .quiet()
            .await()
            .best()
            .history("loss");

    assertThat(points).hasSize(99_999).allMatch(point -> point.value() == (double) point.step());
  }

  @Test
  void aTrialThatKeepsItsStateElsewhereHasItsPointsAfterAStop() throws InterruptedException {
    CountDownLatch reported = new CountDownLatch(1);
    Experiment experiment =
        katib
            .tune(
                spec(1).build(),
                trial -> {
                  trial.reportMetric("loss", 1, trial.attempt());
                  if (trial.attempt() == 1) {
                    reported.countDown();
                    Thread.sleep(60_000);
                  }
                })
            .quiet();
    reported.await();
    experiment.stop();
    experiment.resume();

    assertThat(experiment.await().best().history("loss"))
        .extracting(MetricPoint::step)
        .containsExactly(1L, 2L);
  }
}
