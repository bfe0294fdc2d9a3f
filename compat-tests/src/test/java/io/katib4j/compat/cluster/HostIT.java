package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.Observation;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The experiment's pod as the trials' host. */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class HostIT {
  private static final Duration WAIT = Duration.ofSeconds(30);

  @Test
  void whileTheHostIsAwayTrainingGoesOnAndNothingIsLost() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      Experiment experiment =
          katib.tune(
              halving("away", 3),
              trial -> {
                boolean second = trial.name().contains("-t2-");
                for (int epoch = 1; epoch <= 4 && !trial.shouldStop(); epoch++) {
                  trial.reportMetric("loss", trial.name().contains("-t1-") ? 1 : 2, epoch);
                  if (second && epoch == 1) {
                    pass("/tmp/gone");
                  }
                }
                if (second) {
                  System.out.println("trained");
                  pass("/tmp/back");
                }
              });
      Waits.until(
          () ->
              assertThat(experiment.result().trials().get(1).latestMetrics())
                  .isEqualTo(Map.of("loss", 2.0)));
      TrialResult running = experiment.result().trials().get(1);
      assertThat(running.history("loss")).hasSize(1);

      Rig.kubectl("patch", "job/away-katib4j", "-p", "{\"spec\": {\"suspend\": true}}");
      Waits.until(
          () ->
              assertThat(
                      Rig.kubectl(
                          "get", "pods", "-l", "katib.kubeflow.org/suggestion=away", "-oname"))
                  .isEmpty());
      Rig.kubectl("exec", "job/" + running.name(), "--", "touch", "/tmp/gone");
      Waits.until(() -> assertThat(running.log()).contains("trained"));
      Rig.kubectl("patch", "job/away-katib4j", "-p", "{\"spec\": {\"suspend\": false}}");
      Rig.kubectl("exec", "job/" + running.name(), "--", "touch", "/tmp/back");
      ExperimentResult result = experiment.await();

      // The third is stopped against the first, which only the earlier pod has seen.
      assertThat(result.trials())
          .extracting(TrialResult::state, trial -> trial.history("loss").size())
          .containsExactly(
              tuple(TrialState.SUCCEEDED, 4),
              tuple(TrialState.SUCCEEDED, 4),
              tuple(TrialState.EARLY_STOPPED, 2));
      assertThat(result.missedDecisions()).isOne();
      assertThat(result.toString()).contains("1 decision on early stopping was missed");
    }
  }

  @Tag("slow")
  @Test
  void katibHasOnlyPlainDeclaredValuesThinnedWithExactExtremes() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build());
        DbManagerClient database = DbManagerClient.connect("katib-db-manager.kubeflow", 6789)) {
      TrialResult best =
          katib
              .tune(
                  halving("plain", 1),
                  trial -> {
                    trial.reportMetric("undeclared", 1);
                    for (int step = 1; step <= 100_000 && !trial.shouldStop(); step++) {
                      trial.reportMetric("loss", step == 77_777 ? -1 : step, 3L * step);
                    }
                  })
              .await()
              .best();

      assertThat(best.objective()).isEqualTo(-1);
      assertThat(best.history("loss"))
          .hasSize(100_000)
          .last()
          .extracting(MetricPoint::step)
          .isEqualTo(300_000L);
      assertThat(database.get(best.name(), "loss", WAIT))
          .hasSizeLessThan(50_000)
          .extracting(Observation::value)
          .startsWith("1")
          .contains("-1")
          .endsWith("100000");
      assertThat(database.get(best.name(), "undeclared", WAIT)).isEmpty();

      for (String name : List.of(Rig.key("plain"), best.name() + "/undeclared")) {
        assertThat(database.get(name, "", WAIT)).isEmpty();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"editor", "limited"})
  void underKatibsOwnServiceTrialsAreStoppedAndTheHostGoesAtTheEnd(String user) throws Exception {
    String name = "stock-" + user;
    try (KatibClient katib = KatibClient.connect(Rig.as(user).katibSuggestions(true).build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec(name, 2).earlyStopping(EarlyStopping.successiveHalving(1, 2)).build(),
              trial -> {
                long began = System.currentTimeMillis();
                for (int epoch = 1; epoch <= 4 && !trial.shouldStop(); epoch++) {
                  trial.reportMetric("loss", began, epoch);
                }
              });
      String[] host = {
        "get",
        "pods",
        "-l",
        "katib4j.io/suggests-for,katib.kubeflow.org/experiment=" + name,
        "-oname"
      };
      assertThat(Rig.kubectl((Object[]) host)).isNotEmpty();
      if (user.equals("editor")) {
        Rig.kubectl("wait", "experiment/" + name, "--for=condition=Succeeded", "--timeout=240s");
        Waits.until(() -> assertThat(Rig.kubectl((Object[]) host)).as("with no client").isEmpty());
      }

      ExperimentResult result = experiment.await();
      assertThat(result.trials())
          .extracting(TrialResult::state, trial -> trial.history("loss").size())
          .containsExactly(tuple(TrialState.SUCCEEDED, 4), tuple(TrialState.EARLY_STOPPED, 1));
      assertThat(result.stepsSaved()).isEqualTo(3);
      Waits.until(() -> assertThat(Rig.kubectl((Object[]) host)).isEmpty());
    }
  }

  @Tag("slow")
  @Test
  void aQuotaGoesToTheHostBeforeTheTrialsOnResumeAndAfterItsLoss() throws Exception {
    Rig.namespace("two-pods");
    Rig.kubectl("create", "quota", "pods", "-n", "two-pods", "--hard=pods=2");
    Waits.until(() -> assertThat(inTwoPods("get", "quota", "-ojsonpath={..used}")).isNotEmpty());
    try (KatibClient katib = KatibClient.connect(Rig.as("admin").namespace("two-pods").build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("room", 2).parallelTrials(2).build(),
              trial -> {
                // Longer than it takes to stop it.
                Thread.sleep(20_000);
                trial.reportMetric("loss", 1);
              });
      Waits.until(
          () -> assertThat(inTwoPods("get", "pods", "-oname")).contains("room-t", "room-katib4j"));
      experiment.stop();
      experiment.resume();
      assertThat(inTwoPods("get", "pods", "-oname")).contains("room-katib4j");

      inTwoPods("patch", "job/room-katib4j", "-p", "{\"spec\": {\"suspend\": true}}");
      Waits.until(
          () -> assertThat(inTwoPods("get", "pods", "-oname")).contains("room-t1", "room-t2"));
      inTwoPods("patch", "job/room-katib4j", "-p", "{\"spec\": {\"suspend\": false}}");

      assertThat(experiment.await().trials())
          .extracting(TrialResult::state)
          .containsExactly(TrialState.SUCCEEDED, TrialState.SUCCEEDED);
    } finally {
      Rig.kubectl("delete", "namespace", "two-pods", "--wait=false");
    }
  }

  private static String inTwoPods(String... arguments) throws Exception {
    return Rig.kubectl("-n", "two-pods", List.of(arguments));
  }

  private static TuneSpec halving(String name, int trials) {
    return Rig.spec(name, trials).earlyStopping(EarlyStopping.successiveHalving(2, 2)).build();
  }

  private static void pass(String gate) throws InterruptedException {
    while (!Files.exists(Path.of(gate))) {
      Thread.sleep(50);
    }
  }
}
