package io.katib4j.tune.internal.cluster.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.BundleFile;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.PodRejection;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.TreeSet;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pods and claims under the rules of real clusters. */
class PodPreflightTest {
  private static final String DISK = "/spec/containers/0/resources/limits/ephemeral-storage";
  private static final String GROUP = "/spec/securityContext/fsGroup";

  private final PodOptions options = new PodOptions();
  private FakeApi api;
  private Kube kube;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    api = new FakeApi(folder);
    kube = api.connect();
  }

  @AfterEach
  void end() {
    api.close();
  }

  @Test
  void aTrialThatFitsTheQuotaOnlyWithoutItsHostIsRefused() {
    api.refuse(
        (request, body) -> {
          long asked =
              body.at("/spec/containers")
                  .valueStream()
                  .mapToLong(
                      each ->
                          (long) PodTemplate.amount(each.at("/resources/requests/memory").asText()))
                  .sum();
          // Others hold all of it for now.
          return new FakeApi.Refusal(
              403,
              "exceeded quota: q, requested: memory="
                  + asked
                  + ", used: memory=2Gi, limited: memory=2Gi");
        });

    check("1Gi", 1);
    assertThatThrownBy(() -> check("2Gi", 1)).hasMessageContainingAll("whole quota", "memory(...)");
    assertThatThrownBy(() -> check("1Gi", 2)).hasMessageContaining("whole quota");
  }

  @Test
  void theDefaultClaimShrinksToTheQuotaAndAChosenSizeIsNamed() {
    api.refuse(
        (request, body) ->
            PodTemplate.amount(body.at("/spec/resources/requests/storage").asText("0")) > 5L << 30
                ? new FakeApi.Refusal(403, "exceeded quota: q, limited: requests.storage=5Gi")
                : null);

    assertThatThrownBy(
            () -> Claims.ensure(kube, new DeliverySettings.Storage(null, "s", "10Gi", true)))
        .hasMessageContainingAll("10Gi", "claimSize(...)");
    Claims.ensure(kube, new DeliverySettings.Storage(null, "s", null, true));

    assertThat(
            api.get("persistentvolumeclaims/katib4j")
                .at("/spec/resources/requests/storage")
                .asText())
        .isEqualTo("4Gi");
  }

  @Test
  void diskIsAskedForOnlyWhereItWouldBeLimitedToLessAndMoreIsAllowed() {
    assertThat(PodPreflight.disk(kube, settings(null, null), 200 << 20)).isZero();

    limitDisk("1Gi", true);
    assertThat(PodPreflight.disk(kube, settings(null, null), 200 << 20)).isEqualTo(2848);
    assertThat(PodPreflight.disk(kube, settings(null, null), 9L << 30)).isEqualTo(10 << 10);

    limitDisk("1Gi", false);
    assertThat(PodPreflight.disk(kube, settings(null, null), 200 << 20)).isZero();
    limitDisk("20Gi", true);
    assertThat(PodPreflight.disk(kube, settings(null, null), 200 << 20)).isZero();
  }

  @Test
  void gpusWithNoCudaAnywhereAreRefused() {
    PodPreflight.checkGpu(bundle("nd4j-native-1.0.jar"), settings(null, null));
    options.gpus(1);

    assertThatThrownBy(
            () -> PodPreflight.checkGpu(bundle("nd4j-cuda-11.6-1.0.jar"), settings(null, null)))
        .hasMessageContainingAll("CUDA", "baseImage(...)");
    PodPreflight.checkGpu(
        bundle("cuda-11.6-8.3-1.5.7-linux-x86_64-redist.jar"), settings(null, null));
    PodPreflight.checkGpu(bundle("nd4j-cuda-11.6-1.0.jar"), settings("theirs", null));
  }

  @Test
  void noPodRegroupsAClaimOfTheUsersUnlessTheyAsk() {
    assertThat(placed("theirs").onClaim("theirs", true, true).json().at(GROUP).isMissingNode())
        .isTrue();

    options.mount("persistentVolumeClaim", "claimName", "data", "/data");
    assertThat(placed(null).json().at(GROUP).isMissingNode()).isTrue();
    JsonNode host =
        placed(null).apart().onClaim("katib4j", true, true).host(List.of(), "bundle", Object.class);
    assertThat(host.at(GROUP).asInt()).isEqualTo(1000);
    assertThat(host.findValuesAsText("claimName")).containsOnly("katib4j");

    options.patch("spec: {securityContext: {fsGroup: 7}}");
    assertThat(placed(null).onClaim("katib4j", true, true).json().at(GROUP).asInt()).isEqualTo(7);
    options.patch("spec: {securityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}}");
    assertThat(placed(null).onClaim("katib4j", true, true).json().at(GROUP).isMissingNode())
        .isTrue();
  }

  @Test
  void javaAfter26HasNoNobleImageAndATarThatFailsThereIsExplained() {
    assertThat(DeliverySettings.Images.temurin(26, false)).endsWith(":26-jre-noble");
    assertThat(DeliverySettings.Images.temurin(27, false)).endsWith(":27-jre");
    assertThat(PodRejection.oldKernel("exit code 2, tar: a: Cannot open: Function not implemented"))
        .contains("baseImage(...)");
    assertThat(PodRejection.oldKernel("exit code 2, tar: a: No space left on device")).isEmpty();
  }

  private void check(String memory, int workers) {
    ObjectNode pod = PodTemplate.base("image", settings(null, null));
    PodTemplate.containerOf(pod).withObject("/resources/requests").put("memory", memory);
    PodPreflight.check(kube, "e", new PodTemplate(pod), workers, new PodTemplate(pod).apart());
  }

  private void limitDisk(String limit, boolean allowsMore) {
    api.refuse(
        (request, body) -> {
          if (body.at(DISK).isMissingNode()) {
            body.withObject("/spec/containers/0/resources/limits").put("ephemeral-storage", limit);
            return null;
          }
          return allowsMore ? null : new FakeApi.Refusal(403, "maximum ephemeral-storage usage");
        });
  }

  private PodTemplate placed(String claim) {
    return PodTemplate.placed("image", settings(null, claim));
  }

  private DeliverySettings settings(String baseImage, String claim) {
    return new DeliverySettings(
        new DeliverySettings.Images(baseImage, null, null, false, "amd64"),
        new DeliverySettings.Storage(claim, null, null, false),
        options,
        Duration.ofMinutes(1));
  }

  private static Bundle bundle(String jar) {
    Path none = Path.of("none");
    return new Bundle(
        List.of(new BundleFile("lib/" + jar, BundleFile.Layer.DEPENDENCIES, none, "", 0)),
        new TreeSet<>(),
        17,
        none);
  }
}
