package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.cluster.delivery.PodSize;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.porter.Porter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What options make of a trial's pod. */
class ClusterOptionsTest {
  @Test
  void aTrialFetchesNoBundleThatItsImageHas() {
    assertThat(pod(spec(), image()).variable(Porter.BUNDLE_VARIABLE)).isNull();
    assertThat(pod(spec(), image().claim("models")).json().toString())
        .contains("/katib4j/bundle/")
        .doesNotContain("models");
  }

  @Test
  void aWorkerEmptiesNoFolderThatIsOnAClaim() {
    assertThat(pod(spec(), image()).variable(Porter.SCRATCH_VARIABLE))
        .isEqualTo("/tmp:/var/tmp:/dev/shm");
    assertThat(
            pod(spec(), image().mountClaim("a", "/var").mountClaim("b", "/dev/shm"))
                .variable(Porter.SCRATCH_VARIABLE))
        .isEqualTo("/tmp");
  }

  @Test
  void aCpuLimitBoundsTrialsAndTheirCompanions() {
    assertThat(cpus(pod(spec(), image()).json())).containsExactly("1000m", "");
    assertThat(cpus(pod(spec().cpu(2), image().cpuLimit(2.5)).json()))
        .containsExactly("2000m", "2500m");
    PodTemplate small = pod(spec(), image().cpuLimit(0.5));
    assertThat(cpus(small.json())).containsExactly("500m", "500m");
    assertThat(cpus(small.companion(List.of("true"), PodSize.HELPER)))
        .containsExactly("50m", "500m");
    assertThatThrownBy(() -> pod(spec().cpu(2), image().cpuLimit(1)))
        .hasMessageContainingAll("cpu(2.0)", "cpuLimit(1.0)");
    for (double bad : new double[] {0, -1, Double.NaN, Double.POSITIVE_INFINITY}) {
      assertThatThrownBy(() -> image().cpuLimit(bad))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("cpuLimit");
    }
  }

  @Test
  void aReadOnlyClaimIsSoAsVolumeAndAsMountAndNowhereWritable() {
    JsonNode spec =
        pod(spec(), image().mountClaim("a", "/a").mountClaimReadOnly("b", "/b"))
            .json()
            .path("spec");
    assertThat(spec.findValues("persistentVolumeClaim"))
        .map(JsonNode::toString)
        .containsExactly("{\"claimName\":\"a\"}", "{\"claimName\":\"b\",\"readOnly\":true}");
    assertThat(spec.at("/containers/0/volumeMounts").findParents("readOnly"))
        .map(mount -> mount.path("mountPath").asText())
        .containsExactly("/b");
    assertThatThrownBy(image().mountClaimReadOnly("b", "/b").claim("b")::build)
        .hasMessageContaining("outputs go to it");
    assertThatThrownBy(image().mountClaimReadOnly("b", "/b").mountClaim("b", "/c")::build)
        .hasMessageContaining("mounts it too");
  }

  @Test
  void aPoolRefusesWhatOnlyKatibHas(@TempDir Path folder) throws IOException {
    try (FakeApi api = new FakeApi(folder)) {
      ClusterOptions.Builder pool = image().kubeconfig(folder.resolve("kubeconfig")).katib(false);
      try (KatibClient plain = KatibClient.connect(pool.build());
          KatibClient odd =
              KatibClient.connect(
                  pool.retain(true)
                      .resumePolicy(ResumePolicy.NEVER)
                      .katibSuggestions(true)
                      .dbManagerAddress("127.0.0.1:1")
                      .build())) {
        assertThatThrownBy(() -> odd.tune(spec().build(), trial -> {}))
            .hasMessageContainingAll(
                "katib(false)", "dbManagerAddress, katibSuggestions, resumePolicy, retain");
        assertThatThrownBy(
                () -> plain.tune(spec().algorithm(Algorithm.named("theirs")).build(), trial -> {}))
            .hasMessageContainingAll("in a pool", "theirs");
      }
      assertThatThrownBy(() -> pod(spec(), pool)).hasMessageContaining("a pool has none");
      assertThat(api.requests).isEmpty();
    }
  }

  private static List<String> cpus(JsonNode pod) {
    JsonNode resources = pod.at("/spec/containers/0/resources");
    return List.of(resources.at("/requests/cpu").asText(), resources.at("/limits/cpu").asText());
  }

  private static ClusterOptions.Builder image() {
    return ClusterOptions.builder().imageRepository("localhost:1/trials");
  }

  private static TuneSpec.Builder spec() {
    return TuneSpec.builder("e").parameter("x", Search.uniform(0, 1)).minimize("loss");
  }

  private static PodTemplate pod(TuneSpec.Builder spec, ClusterOptions.Builder options) {
    return new PodTemplate(
        FakeApi.yaml(
                Manifests.render(spec.build(), trial -> {}, options.build())
                    .split("(?m)^---\n", -1)[1])
            .at("/spec/trialTemplate/trialSpec/spec/template"));
  }
}
