package io.katib4j.tune.internal.cluster.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeliveryTest {
  private static final String USED = "katib4j-00000000-0000-4000-8000-000000000001";
  private static final String UNUSED = "katib4j-00000000-0000-4000-8000-000000000002";

  @TempDir Path volume;

  @Test
  void cleaningRemovesOnlyWhatIsOursAndUnusedInEitherLayout() throws Exception {
    List<Path> kept = new ArrayList<>();
    for (String root : List.of("", Volume.FOLDER + "/")) {
      kept.add(file(root + "outputs/" + USED + "/t/model", ""));
      file(root + "outputs/" + UNUSED + "/t/model", "");
      kept.addAll(bundle(root, "a".repeat(32), "used"));
      bundle(root, "b".repeat(32), "unused");
      kept.add(file(root + "outputs/katib4j-notes/a b", ""));
      kept.add(file(root + "blobs/notes", ""));
    }
    file(Volume.FOLDER + "/incoming/" + UUID.randomUUID() + "/half", "");
    kept.add(file("incoming/" + UUID.randomUUID() + "/rows.csv", ""));
    kept.add(file("bundles/" + "c".repeat(32) + "/theirs", ""));
    kept.add(file("blobs/" + Digests.of("theirs".getBytes(UTF_8)), "theirs"));

    assertLeaves(Volume.cleaning(Set.of("a".repeat(32), ""), Set.of(USED, "")), kept);
  }

  @Test
  void freeingRemovesOneExperimentsFilesInEitherLayoutAndNoneForAnOddName() throws Exception {
    List<Path> kept = new ArrayList<>();
    for (String root : List.of("", Volume.FOLDER + "/")) {
      kept.add(file(root + "outputs/" + USED + "/t/model", ""));
      file(root + "outputs/" + UNUSED + "/t/model", "");
      kept.addAll(bundle(root, "a".repeat(32), "used"));
      bundle(root, "b".repeat(32), "unused");
    }
    StringBuilder script = new StringBuilder();
    for (String name : List.of("", "*", "..", UNUSED, "b".repeat(32))) {
      script.append(Volume.removingOutputs(Volume.Pick.only(name)));
      script.append(Volume.removingBundles(Volume.Pick.only(name)));
    }

    assertLeaves(script.toString(), kept);
  }

  private void assertLeaves(String script, List<Path> kept) throws Exception {
    Process shell =
        new ProcessBuilder("sh", "-ec", script)
            .directory(volume.toFile())
            .redirectErrorStream(true)
            .start();

    assertThat(shell.getInputStream()).isEmpty();
    assertThat(shell.waitFor()).isZero();
    try (Stream<Path> left = Files.walk(volume)) {
      assertThat(left.filter(Files::isRegularFile)).containsExactlyInAnyOrderElementsOf(kept);
    }
  }

  @Test
  void aCompanionFollowsItsClaimAndHasNothingOfTheUsers() {
    ObjectNode pod = template().companion(List.of("true"), PodSize.HELPER);

    assertThat(pod.toString())
        .contains("amd64", "dedicated", "io.katib4j/bundles", "podAffinity")
        .doesNotContain("s3cret", "outputs", "nvidia", "pool", "kueue");
    assertThat(pod.at("/spec/automountServiceAccountToken").asBoolean(true)).isFalse();
  }

  @Test
  void theDefaultImageHasItsFullNameAndAtLeastThisJvmsRelease() {
    assertThat(DeliverySettings.Images.temurin(19, false))
        .isEqualTo("docker.io/library/eclipse-temurin:21-jre-noble");
    assertThat(DeliverySettings.Images.temurin(24, true)).endsWith(":24-jre-noble");
    assertThat(new DeliverySettings.Images(null, null, null, false, "amd64").baseFor(11))
        .isEqualTo(DeliverySettings.Images.temurin(Runtime.version().feature(), false));
  }

  @Test
  void aClusterWithNoStorageClassIsToldOfAtOnceAndKeepsNoClaim() throws IOException {
    try (FakeApi api = new FakeApi(volume)) {
      assertThatThrownBy(
              () ->
                  Claims.ensure(
                      api.connect(), new DeliverySettings.Storage(null, null, "1Gi", false)))
          .hasMessageContainingAll("no default storage class", "storageClass(...)");
      assertThat(api.get("persistentvolumeclaims/katib4j")).isNull();
    }
  }

  @Test
  void aTerminatingClaimNamesThePodsThatHoldIt() throws IOException {
    try (FakeApi api = new FakeApi(volume)) {
      api.apply(
          "persistentvolumeclaims/katib4j",
          "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
      api.apply(
          "pods/finished", "spec: {volumes: [{persistentVolumeClaim: {claimName: katib4j}}]}");
      api.apply("pods/other", "spec: {}");

      assertThatThrownBy(
              () ->
                  Claims.ensure(
                      api.connect(), new DeliverySettings.Storage(null, null, "1Gi", false)))
          .hasMessageContainingAll("Terminating", "[finished]");
    }
  }

  private static PodTemplate template() {
    PodOptions options = new PodOptions();
    options.gpus(2);
    options.nodeSelector("pool", "big");
    options.serviceAccount("trainer");
    options.toleration("nvidia.com/gpu", "", "");
    options.toleration("dedicated", "", "");
    options.label("kueue.x-k8s.io/queue-name", "q");
    options.envFrom("secretRef", "s3cret");
    options.mount("secret", "secretName", "s3cret", "/keys");
    return PodTemplate.placed(
            "image",
            new DeliverySettings(
                new DeliverySettings.Images(null, null, null, false, "amd64"),
                new DeliverySettings.Storage(null, null, "1Gi", false),
                options,
                Duration.ofMinutes(1)))
        .apart()
        .onClaim("claim", true, true);
  }

  private List<Path> bundle(String root, String id, String content) throws IOException {
    Path jar = file(root + "bundles/" + id + "/trial.jar", content);
    Files.createDirectories(volume.resolve(root + "blobs"));
    return List.of(jar, Files.createLink(volume.resolve(root + "blobs/" + Digests.of(jar)), jar));
  }

  private Path file(String path, String content) throws IOException {
    Files.createDirectories(volume.resolve(path).getParent());
    return Files.writeString(volume.resolve(path), content);
  }
}
