package io.katib4j.tune.internal.cluster.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibTimeoutException;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A search for two GPUs, on a claim that other experiments hold on the node called small. */
class SharedClaimTest {
  private final List<JsonNode> helpers = new CopyOnWriteArrayList<>();
  private FakeApi api;
  private Courier courier;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    api = new FakeApi(folder);
    PodOptions options = new PodOptions();
    options.gpus(2);
    courier =
        new Courier(
            api.connect(),
            new DeliverySettings(
                new DeliverySettings.Images(null, null, false, "amd64"),
                new DeliverySettings.Storage("data", null, "1Gi", false),
                options,
                Duration.ofSeconds(1)));
    api.apply(
        "persistentvolumeclaims/data",
        "{spec: {accessModes: [ReadWriteOnce]}, status: {phase: Bound}}");
    api.refuse(
        (request, body) -> {
          if (request.equals("POST pods")) {
            helpers.add(body);
            ((ObjectNode) body)
                .setAll(
                    FakeApi.yaml(
                        "status: {phase: Pending, conditions: [{type: PodScheduled, status:"
                            + " 'False', message: No node fits.}]}"));
          }
          return null;
        });
    pod("service", "trees", "small", "Running", 0);
  }

  @AfterEach
  void end() {
    api.close();
  }

  @Test
  void theWaitNamesTheClaimItsNodeAndTheExperimentsThatHoldIt() {
    pod("other", "forest", "small", "Running", 0);
    pod("ended", "yesterday", "big", "Succeeded", 2);
    assertThat(refusal(true))
        .contains(
            "No node fits.",
            "The claim data is ReadWriteOnce",
            "node small by the experiments forest, trees,",
            "claim(...)");
  }

  @Test
  void aClaimForManyNodesIsNotBlamed() {
    api.apply("persistentvolumeclaims/data", "spec: {accessModes: [ReadWriteMany]}");
    assertThat(refusal(false)).contains("No node fits.").doesNotContain("ReadWriteOnce");
    assertThat(helpers).singleElement().asString().doesNotContain("nvidia");
  }

  @Test
  void itsServiceJoinsThemOnlyOnANodeThatHasHadItsGpus() {
    assertThat(waitsForGpus()).isTrue();
    pod("elsewhere", "nets", "big", "Succeeded", 2);
    pod("fewer", "nets", "small", "Succeeded", 1);
    pod("unplaced", "nets", "", "Pending", 2);
    assertThat(waitsForGpus()).isTrue();
    pod("enough", "nets", "small", "Succeeded", 2);
    assertThat(waitsForGpus()).isFalse();
  }

  private boolean waitsForGpus() {
    refusal(true);
    return helpers
        .get(helpers.size() - 1)
        .at("/spec/containers/0/resources/limits")
        .has("nvidia.com/gpu");
  }

  private String refusal(boolean oneNode) {
    return assertThrows(
            KatibTimeoutException.class,
            () -> courier.startFor(new Placement("image", "id", "data", oneNode, false), "data"))
        .getMessage();
  }

  private void pod(String name, String experiment, String node, String phase, int gpus) {
    api.apply(
        "pods/" + name,
        """
        metadata: {labels: {katib4j.io/claim: data, katib.kubeflow.org/experiment: %s}}
        spec: {nodeName: '%s', containers: [{resources: {limits: {nvidia.com/gpu: '%d'}}}]}
        status: {phase: %s}
        """
            .formatted(experiment, node, gpus, phase));
  }
}
