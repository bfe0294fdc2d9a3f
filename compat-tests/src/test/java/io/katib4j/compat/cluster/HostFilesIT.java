package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What the experiment's pod keeps for trials that have no claim of their own. */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class HostFilesIT {
  @Tag("slow")
  @Test
  void withAnImageAndNoPodLeftOutputsLogsAndCausesAreThere() throws Exception {
    try (KatibClient katib =
        KatibClient.connect(
            Rig.editor().imageRepository(Rig.REGISTRY + "/morning").retain(false).build())) {
      katib.tune(
          Rig.spec("morning", 3).parallelTrials(3).build(),
          trial -> {
            Files.writeString(trial.outputDirectory().resolve("größe"), trial.name());
            System.out.println("I am " + trial.name());
            if (trial.name().contains("-t2-")) {
              throw new IllegalStateException("no data");
            }
            if (trial.name().contains("-t3-")) {
              Runtime.getRuntime().halt(9);
            }
            trial.reportMetric("loss", 1);
          });
    }
    Rig.kubectl("wait", "experiment/morning", "--for=condition=Succeeded", "--timeout=240s");
    Waits.until(() -> assertThat(pods("morning")).isEmpty());

    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      List<TrialResult> trials = katib.get("morning").result().trials();
      assertThat(trials.get(0).outputDirectory().resolve("größe")).hasContent(trials.get(0).name());
      assertThat(trials.get(1).message()).contains("IllegalStateException: no data");
      assertThat(trials.get(2).message()).contains("exit code 9");
      assertThat(trials.get(2).log()).contains("I am " + trials.get(2).name());
    }
  }

  @Test
  void aHostThatIsKilledDuringAnUploadLosesNothing() throws Exception {
    Rig.claim("killed");
    try (KatibClient katib = KatibClient.connect(Rig.editor().claim("killed").build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("killed", 1).build(),
              trial -> {
                Path model = trial.outputDirectory().resolve("model");
                if (trial.attempt() == 1) {
                  try (RandomAccessFile file = new RandomAccessFile(model.toFile(), "rw")) {
                    file.setLength(300 << 20);
                  }
                  trial.reportMetric("loss", 1e9, 1);
                  trial.checkpoint();
                  System.out.println("kept");
                  Thread.sleep(600_000);
                }
                trial.reportMetric("loss", Files.size(model), 2);
                Files.delete(model);
              });
      Path outputs =
          Rig.hostPath("killed").resolve("io.katib4j/outputs").resolve(Rig.key("killed"));
      String host =
          Rig.kubectl(
              "get", "pods", "-l", "job-name=killed-katib4j", "-ojsonpath={..metadata.name}");
      Waits.until(
          () -> {
            try (Stream<Path> files = Files.walk(outputs)) {
              assertThat(files)
                  .anyMatch(
                      file ->
                          file.toString().contains("arriving") && file.toFile().length() > 1 << 20);
            }
          });
      Rig.control("sigkill-pod", "team", host);
      Rig.evict(Rig.awaitPod(experiment, "kept"));

      assertThat(experiment.await().best().history("loss"))
          .extracting(MetricPoint::value)
          .containsExactly(1e9, (double) (300 << 20));
      assertThat(outputs.resolve("trials/1/output.store")).doesNotExist();
      assertThat(outputs.resolve("trials/1/trial.json"))
          .content()
          .contains("SUCCEEDED", "This was attempt 2");
    }
  }

  @Tag("slow")
  @Test
  void aTrialThatOutlastsKatibsEndIsStoredAndThenThePodGoes() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("outlasts", 5).parallelTrials(2).goal(1).build(),
              trial -> {
                while (trial.name().contains("-t2-") && !Files.exists(Path.of("/tmp/gate"))) {
                  Thread.sleep(50);
                }
                Files.writeString(trial.outputDirectory().resolve("model"), "late");
                trial.reportMetric("loss", 0);
              });
      Rig.kubectl("wait", "experiment/outlasts", "--for=condition=Succeeded", "--timeout=240s");
      TrialResult late = experiment.result().trials().get(1);
      // Longer than the pod stays once it has nothing to do.
      Thread.sleep(15_000);
      Rig.kubectl("exec", "job/" + late.name(), "--", "touch", "/tmp/gate");

      Waits.until(() -> assertThat(pods("outlasts")).doesNotContain("katib4j"));
      assertThat(late.outputDirectory().resolve("model")).hasContent("late");
    }
  }

  @Tag("slow")
  @Test
  void aFullClaimIsNamedAndCostsNoScore() throws Exception {
    Rig.claim("small");
    Path volume = Rig.hostPath("small");
    Command.of("mount", "-t", "tmpfs", "-o", "size=8m,mode=777", "small", volume).succeed();
    try (KatibClient katib =
        KatibClient.connect(
            Rig.editor().imageRepository(Rig.REGISTRY + "/full").claim("small").build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("full", 1).retries(2).build(),
              trial -> {
                Files.write(trial.outputDirectory().resolve("model"), new byte[9 << 20]);
                trial.reportMetric("loss", 1);
              });

      TrialResult best = experiment.await().best();
      assertThat(best.objective()).isOne();
      assertThat(best.message()).contains("the claim is full", "clean()");
      assertThat(best.outputDirectory().resolve("katib4j-output-lost.txt"))
          .hasContent(best.message());
    }
  }

  @Test
  void theSecretIsNowhereElseAndKubectlDeleteLeavesNothing() throws Exception {
    Rig.claim("deleted");
    try (KatibClient katib = KatibClient.connect(Rig.editor().claim("deleted").build());
        DbManagerClient database = DbManagerClient.connect("katib-db-manager.kubeflow", 6789)) {
      Experiment experiment =
          katib.tune(
              // A bundle that another experiment has too would stay.
              Rig.spec("deleted", 1).additionalMetrics("deleted").build(),
              trial -> {
                System.out.println("training");
                while (true) {
                  trial.reportMetric("loss", 1);
                  Thread.sleep(20);
                }
              });
      Rig.awaitPod(experiment, "training");
      String trial = experiment.result().trials().get(0).name();
      Waits.until(() -> assertThat(database.get(trial, "", Duration.ofSeconds(30))).isNotEmpty());
      JsonNode secret = Rig.get("secret", "deleted-katib4j");
      assertThat(
              Rig.kubectl("get", "experiments,jobs,pods,deployments", "-ojson")
                  + secret.get("metadata"))
          .doesNotContain(secret.at("/data/token").asText(), secret.at("/data/key").asText());
      assertThat(
              Command.of("openssl", "s_client", "-brief", "-connect", "deleted-katib4j.team:6790")
                  .run()
                  .err())
          .contains("TLSv1.3", "CN = katib4j");

      Rig.kubectl("delete", "experiment", "deleted");

      Waits.until(
          () ->
              assertThat(
                      Rig.kubectl(
                          "get", "deployments,services,secrets,configmaps,jobs,pods", "-oname"))
                  .doesNotContain("/deleted-"));
      assertThat(database.get(trial, "", Duration.ofSeconds(30))).isEmpty();
      katib.clean();
      try (Stream<Path> files = Files.walk(Rig.hostPath("deleted"))) {
        assertThat(files.filter(Files::isRegularFile)).isEmpty();
      }
    }
  }

  private static String pods(String experiment) throws Exception {
    return Rig.kubectl(
        "get", "pods", "-l", "katib.kubeflow.org/experiment=" + experiment, "-oname");
  }
}
