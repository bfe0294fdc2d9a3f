package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A pool that cannot start says why. */
@Tag("rig")
@Tag("no-katib")
@Tag("slow")
@Execution(ExecutionMode.CONCURRENT)
class PoolDiagnosisIT {
  private static final String SIDECAR =
      "spec: {containers: [{name: extra, image: '%s', securityContext: {allowPrivilegeEscalation:"
          + " false, capabilities: {drop: [ALL]}}}]}";

  @Test
  void aWorkersImageIsMissing() {
    String missing = Rig.REGISTRY + "/no-such-image:1";
    assertFatal(
        "no-image", SIDECAR.formatted(missing), "A worker's pod cannot pull the image " + missing);
  }

  @Test
  void aWorkerKeepsCrashing() {
    assertFatal(
        "crashing",
        SIDECAR.formatted(Rig.REGISTRY + "/crashing:1"),
        "A worker's pod keeps failing",
        "crashes on purpose");
  }

  @Test
  void noNodeFitsAWorker() {
    try (KatibClient katib =
        KatibClient.connect(Rig.as("plain").nodeSelector("no", "such").build())) {
      Experiment experiment = katib.tune(Rig.spec("no-node", 1).build(), BackendContract::reportX);
      assertThat(Rig.awaitNote(katib, experiment, "unschedulable")).contains("A worker's pod");
    }
  }

  @Test
  void aQuotaHoldsSomeWorkersOrNone() throws Exception {
    Rig.kubectl("create", "namespace", "tight");
    Rig.kubectl("create", "quota", "memory", "-ntight", "--hard=requests.memory=900Mi");
    try (KatibClient katib = KatibClient.connect(Rig.as("admin").namespace("tight").build())) {
      assertThatThrownBy(
              () ->
                  katib.tune(
                      Rig.spec("large", 1).memory("720Mi").build(), BackendContract::reportX))
          .hasMessageContainingAll("quota", "memory(");
      assertThat(katib.list()).isEmpty();

      List<String> notes = new ArrayList<>();
      ExperimentResult result =
          katib
              .tune(
                  Rig.spec("fewer", 2).parallelTrials(2).build(),
                  Objective.scored(
                      trial -> {
                        Thread.sleep(3_000);
                        return 1;
                      }))
              .onProgress(progress -> notes.addAll(progress.notes()))
              .await(Duration.ofMinutes(3));

      assertThat(result.trials()).map(TrialResult::objective).containsExactly(1.0, 1.0);
      assertThat(String.join("\n", notes)).contains("over quota", "goes on");
    }
  }

  @Test
  void theDriverKeepsCrashingOnADamagedRecord() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.as("plain").build())) {
      Experiment experiment = katib.tune(Rig.spec("damaged", 1).build(), BackendContract::reportX);
      experiment.await();
      String key =
          Rig.kubectl(
              "get",
              "configmap",
              "damaged-katib4j",
              "-nplain",
              "-ojsonpath={.metadata.labels.katib4j\\.io/key}");
      Path folder = Rig.hostPath("plain", "katib4j").resolve("io.katib4j/outputs/" + key);
      Files.writeString(folder.resolve("trials/1/trial.json"), "{");

      assertThatThrownBy(() -> experiment.setMaxTrials(2))
          .hasMessageContainingAll("The driver's pod keeps failing", "trial.json is damaged")
          .hasMessageNotContaining("\tat ");

      katib.delete("damaged");
      assertThat(folder).doesNotExist();
    }
  }

  private static void assertFatal(String name, String patch, String... texts) {
    try (KatibClient katib = KatibClient.connect(Rig.as("plain").podPatch(patch).build())) {
      Experiment experiment = katib.tune(Rig.spec(name, 1).build(), trial -> Thread.sleep(600_000));
      assertThatThrownBy(() -> experiment.await(Duration.ofMinutes(2)))
          .hasMessageContaining("cannot go on")
          .hasMessageContainingAll(texts);
      katib.delete(name);
    }
  }
}
