package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Trial;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Searches with no setting, by a user with only kubeflow-edit's rights, under {@code run --nodes
 * 2}.
 */
@Tag("rig")
@Tag("nodes")
@Execution(ExecutionMode.CONCURRENT)
class ManyNodesIT {
  @Test
  void twoExperimentsOnOneClaimUseEveryNode() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      List<Experiment> both =
          Stream.of("left", "right")
              .map(
                  name ->
                      katib.tune(
                          Rig.spec(name, 1)
                              .cpu(Runtime.getRuntime().availableProcessors() * 0.55)
                              .build(),
                          trial -> {
                            System.out.println("training");
                            while (!Files.exists(Path.of("/tmp/gate"))) {
                              Thread.sleep(50);
                            }
                            Files.writeString(
                                trial.outputDirectory().resolve("model"), trial.name());
                            trial.reportMetric("loss", 1);
                          }))
              .toList();
      List<String> pods =
          List.of(Rig.awaitPod(both.get(0), "training"), Rig.awaitPod(both.get(1), "training"));

      assertThat(List.of(nodeOf(pods.get(0)), nodeOf(pods.get(1)))).containsOnly("node", "node-2");
      for (String pod : pods) {
        Rig.kubectl("exec", pod, "--", "touch", "/tmp/gate");
      }
      for (Experiment each : both) {
        TrialResult best = each.await().best();
        assertThat(best.outputDirectory().resolve("model")).hasContent(best.name());
      }
    }
  }

  @Test
  void aGpuTrialStartsOnATaintedNodeAndGoesOnElsewhereWhenThatIsLost() throws Exception {
    String doomed = Command.of("rig-control", "add", "gpu-node").succeed().out().strip();
    String impatient =
        """
        spec:
          terminationGracePeriodSeconds: 1
          tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}]
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}}
        """
            .formatted(doomed);
    ClusterOptions options =
        Rig.editor()
            .gpus(1)
            .baseImage(Rig.REGISTRY + "/jre:17")
            .nodeSelector("nvidia.com/gpu.present", "true")
            .podPatch(impatient)
            .build();
    List<String> notes = new CopyOnWriteArrayList<>();
    try (KatibClient katib = KatibClient.connect(options)) {
      Experiment experiment = katib.tune(Rig.spec("lost", 2).build(), ManyNodesIT::train);
      Waits.until(
          () ->
              assertThat(experiment.result().trials().get(1).outputDirectory().resolve("epoch"))
                  .hasContent("2"));
      assertThat(
              Rig.kubectl(
                  "get",
                  "pods",
                  "-l",
                  "katib.kubeflow.org/trial,katib.kubeflow.org/experiment=lost",
                  "-ojsonpath={..nodeName}"))
          .isEqualTo(doomed + " " + doomed);
      assertThat(
              Rig.kubectl("get", "pods", "-l", "job-name=lost-katib4j", "-ojsonpath={..nodeName}"))
          .startsWith("node");

      Rig.control("cut", doomed);
      Rig.kubectl(
          "wait",
          "pods",
          "--for=condition=Ready=false",
          "--timeout=2m",
          "--field-selector=spec.nodeName=" + doomed);
      experiment
          .onProgress(progress -> notes.addAll(progress.notes()))
          .await(Duration.ofMinutes(4));
    } finally {
      Rig.control("delete", doomed);
    }
    Rig.kubectl("delete", "pods", "--force", "--field-selector=spec.nodeName=" + doomed);

    assertThat(String.join("\n", notes))
        .contains(doomed + ", which does not answer", doomed + " is lost");
    try (KatibClient katib = KatibClient.connect(options)) {
      List<TrialResult> trials = katib.get("lost").result().trials();
      assertThat(trials.get(0).message()).contains("no data");
      assertThat(trials.get(0).log()).contains("IllegalStateException");
      assertThat(trials.get(1).history("loss"))
          .extracting(MetricPoint::value)
          .containsExactly(11.0, 12.0, 23.0, 24.0);
      assertThat(trials.get(1).log()).contains("holds a GPU and has not used it");
    }
  }

  /** The first trial fails. The second hangs in its third epoch, on its first attempt. */
  private static void train(Trial trial) throws Exception {
    if (trial.name().contains("-t1-")) {
      throw new IllegalStateException("no data");
    }
    Path saved = trial.outputDirectory().resolve("epoch");
    for (int epoch = Files.exists(saved) ? Integer.parseInt(Files.readString(saved)) + 1 : 1;
        epoch <= 4;
        epoch++) {
      trial.reportMetric("loss", 10L * trial.attempt() + epoch, epoch);
      Thread.sleep(epoch == 3 && trial.attempt() == 1 ? 600_000 : 0);
      Files.writeString(saved, Integer.toString(epoch));
      trial.checkpoint();
    }
  }

  private static String nodeOf(String pod) throws Exception {
    return Rig.get("pod", pod).at("/spec/nodeName").asText();
  }
}
