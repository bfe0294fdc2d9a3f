package io.katib4j.tune.internal.cluster.katib;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.cluster.kube.FakeApi;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.manifest.Manifest;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SealTest extends FakeKatib {
  private static final Map<String, String> ENV =
      Map.of("URL", "db://me:hunter2/${trialParameters.x}", "EMPTY", "", "ODD", "größe $(HOME)");
  private static final Study STUDY = Fixtures.study(1, 1, null).withEnv(ENV);

  @Test
  void aRenderingRunsWithItsValuesInOneSecretThatLastsUntilItIsDeleted() throws Exception {
    String captured = "hunter".concat("3");
    String yaml =
        KatibBackend.render(
            STUDY, Map.of(), trial -> System.out.println(captured), Fixtures.settings(false));
    assertThat(yaml).doesNotContain("hunter");
    Manifest manifest = Manifest.read(yaml);
    keepPlayingControllers(request -> {});

    ExperimentView created =
        new Submission(kube, Fixtures.settings(false))
            .submit(manifest.toSubmit(), manifest.beside());

    assertThat(List.of("experiments/e", "jobs/e-katib4j", "pods/host"))
        .allSatisfy(each -> assertThat(api.get(each).toString()).doesNotContain("hunter"));
    JsonNode secret = api.get("secrets/e-katib4j-seal");
    assertThat(new String(secret.at("/data/objective").binaryValue(), ISO_8859_1))
        .contains(captured);
    assertThat(kube.get(Kind.SECRET, "e-katib4j-seal").ownerUid()).isEqualTo(created.uid());

    ClusterRun run = new ClusterRun(kube, Fixtures.settings(false), links, created);
    startTrial(1);
    endTrial(1, "Succeeded");
    endExperiment();
    assertThat(later(run).study().resources().env()).isEqualTo(ENV);
    assertThat(api.get("secrets/e-katib4j")).isNull();
    assertThat(api.get("secrets/e-katib4j-seal")).isNotNull();

    run.delete();
    assertThat(api.get("secrets/e-katib4j-seal")).isNull();
  }

  @Test
  void aViewerGetsTheResultsAndNoVariables() {
    api.refuse(
        (request, body) -> request.contains("secrets") ? new FakeApi.Refusal(403, "no") : null);

    assertThat(attach(Fixtures.experiment(STUDY, true)).glance().study().resources().env())
        .isEmpty();
  }

  @Test
  void formatThreeHasItsValuesInTheSpec() {
    ObjectNode experiment = Fixtures.experiment(STUDY, true);
    experiment
        .withObject("/metadata/annotations")
        .put(Annotations.FORMAT, "3")
        .put(Annotations.SPEC, StoredSpec.toJson(STUDY));

    assertThat(attach(experiment).glance().study().resources().env()).isEqualTo(ENV);
  }

  @Test
  void aMissingSecretIsNamed() {
    ObjectNode experiment = Fixtures.experiment(Fixtures.study(1, 1, null), true);
    assertThatThrownBy(
            () -> new Submission(kube, Fixtures.settings(false)).submit(experiment, List.of()))
        .hasMessageContainingAll("e-katib4j-seal", "Manifests.render");

    ClusterRun run = attach(experiment);
    api.remove("secrets/e-katib4j-seal");
    assertThatThrownBy(() -> later(run)).hasMessageContainingAll("e-katib4j-seal", "startFrom");
  }
}
