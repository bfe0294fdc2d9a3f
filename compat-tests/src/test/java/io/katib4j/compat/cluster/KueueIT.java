package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.KatibTimeoutException;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A namespace whose Jobs all go through Kueue's real controller. */
@Tag("rig")
@Tag("slow")
class KueueIT {
  @Test
  void aTrialWaitsInItsQueueIsStoppedForGoodAndOutlivesAPreemption() throws Exception {
    Rig.control("start", "kueue");
    Rig.namespace("queued");
    Rig.kubectl("label", "namespace", "queued", "rig/kueue=true");
    Rig.apply("{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}");
    queue("default", 9);
    queue("night", 0);
    Rig.kubectl("wait", "localqueues", "--all", "-n", "queued", "--for=condition=Active");
    try (KatibClient katib =
        KatibClient.connect(
            Rig.as("admin")
                .namespace("queued")
                .label("kueue.x-k8s.io/queue-name", "night")
                .build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("queued", 1).build(),
              trial -> {
                System.out.println("attempt " + trial.attempt() + " trains");
                Thread.sleep(trial.attempt() < 3 ? 600_000 : 0);
                trial.reportMetric("loss", trial.attempt());
              });
      List<String> notes = new ArrayList<>();
      experiment.onProgress(progress -> notes.addAll(progress.notes()));
      assertThatThrownBy(() -> experiment.await(Duration.ofSeconds(15)))
          .isInstanceOf(KatibTimeoutException.class);
      assertThat(notes).anyMatch(note -> note.contains("waits in Kueue's queue night"));

      queue("night", 9);
      awaitAttempt(experiment, 1);
      experiment.stop();
      Thread.sleep(5_000);
      assertThat(
              Rig.kubectl(
                  "get", "pods", "-n", "queued", "-l", "katib.kubeflow.org/trial", "-oname"))
          .isEmpty();

      experiment.resume();
      awaitAttempt(experiment, 2);
      Rig.kubectl(
          "patch",
          "clusterqueue",
          "night",
          "--type=merge",
          "-p",
          "{\"spec\": {\"stopPolicy\": \"HoldAndDrain\"}}");
      Waits.until(
          () ->
              assertThat(
                      Rig.kubectl(
                          "get",
                          "pods",
                          "-n",
                          "queued",
                          "-l",
                          "katib.kubeflow.org/trial",
                          "-oname"))
                  .isEmpty());
      Rig.kubectl(
          "patch",
          "clusterqueue",
          "night",
          "--type=merge",
          "-p",
          "{\"spec\": {\"stopPolicy\": \"None\"}}");

      assertThat(experiment.await().best().objective()).isEqualTo(3);
    }
  }

  private static void awaitAttempt(Experiment experiment, int attempt) {
    Waits.until(
        () ->
            assertThat(experiment.result().trials().get(0).log())
                .contains("attempt " + attempt + " trains"));
  }

  private static void queue(String name, int cores) throws Exception {
    Rig.apply(
        """
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: %1$s}
        spec:
          namespaceSelector: {}
          resourceGroups:
            - coveredResources: [cpu, memory]
              flavors: [{name: any, resources: [{name: cpu, nominalQuota: %2$d}, {name: memory, nominalQuota: 9Gi}]}]
        ---
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: LocalQueue
        metadata: {name: %1$s, namespace: queued}
        spec: {clusterQueue: %1$s}
        """
            .formatted(name, cores));
  }
}
