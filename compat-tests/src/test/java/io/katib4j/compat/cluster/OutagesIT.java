package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Faults of the whole cluster, which nothing else may run beside. */
@Tag("rig")
@Isolated
class OutagesIT {
  @Test
  void aWaitSurvivesARestartOfTheApiServer() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("restart", 2).build(),
              trial -> {
                System.out.println("training");
                Thread.sleep(2_000);
                BackendContract.reportX(trial);
              });
      CompletableFuture<ExperimentResult> waiting =
          CompletableFuture.supplyAsync(experiment::await);
      Rig.awaitPod(katib.get("restart"), "training");
      Rig.control("restart", "apiserver");
      assertThat(waiting.get().trials())
          .extracting(TrialResult::state)
          .containsExactly(TrialState.SUCCEEDED, TrialState.SUCCEEDED);
    }
  }

  @Tag("slow")
  @Test
  void stuckAtCreatedAndThenKatibNotInstalled() throws Exception {
    String served = "[{\"op\": \"replace\", \"path\": \"/spec/versions/0/served\", \"value\": %s}]";
    try (KatibClient katib = KatibClient.connect(Rig.editor().katib(true).build())) {
      Experiment experiment = katib.tune(Rig.spec("stuck", 1).build(), BackendContract::reportX);
      Rig.control("stop", "controller");
      try {
        assertThatThrownBy(() -> experiment.await(Duration.ofSeconds(26)))
            .hasMessageContaining("stuck at Created");
        Rig.kubectl(
            "patch",
            "crd",
            "experiments.kubeflow.org",
            "--type=json",
            "-p",
            served.formatted(false));
        Waits.until(() -> assertThat(katib.list()).doesNotContain("stuck"));
        assertThatThrownBy(
                () -> katib.tune(Rig.spec("absent", 1).build(), BackendContract::reportX))
            .hasMessageContaining("Katib is not installed");
      } finally {
        Rig.kubectl(
            "patch",
            "crd",
            "experiments.kubeflow.org",
            "--type=json",
            "-p",
            served.formatted(true));
        Rig.control("start", "controller");
      }
      assertThat(experiment.await().state()).isEqualTo(ExperimentState.SUCCEEDED);
    }
  }
}
