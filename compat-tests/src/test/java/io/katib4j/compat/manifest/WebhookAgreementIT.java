package io.katib4j.compat.manifest;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.ManifestProblem;
import io.katib4j.tune.Manifests;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Our verdicts beside what Katib does with the same manifests. */
@Tag("rig")
class WebhookAgreementIT {
  @BeforeAll
  static void storeATemplate() throws Exception {
    Rig.apply(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: templates, labels:"
            + " {katib.kubeflow.org/component: trial-templates}}, data: {job.yaml: '{apiVersion:"
            + " a/v1, kind: B, spec: \"${trialParameters.lr}\"}'}}");
  }

  @ParameterizedTest
  @MethodSource("io.katib4j.compat.manifest.Edit#all")
  void theWebhookAgrees(Edit edit) throws Exception {
    Command dryRun =
        Command.of(
                "kubectl",
                "create",
                "--dry-run=server",
                "--validate=false",
                "-oyaml",
                "-f",
                Rig.file(edit.yaml()))
            .run();

    assertThat(dryRun.status() != 0)
        .as("refused: %s", dryRun.err())
        .isEqualTo(edit.fate() == Edit.Fate.REFUSED);
    assertThat(dryRun.err()).doesNotContain("converting YAML", "failed calling webhook");
    assertThat(Manifests.check(edit.yaml()).stream().anyMatch(ManifestProblem::isError))
        .isEqualTo(edit.fate().compareTo(Edit.Fate.REFUSED) >= 0);
    if (edit.fate() == Edit.Fate.VALID) {
      assertThat(Manifests.check(dryRun.out())).as(dryRun.out()).isEmpty();
    }
  }

  @Test
  @Tag("slow")
  void eachFurtherErrorHangsFailsOrIsIgnored() throws Exception {
    List<Edit> stuck = Edit.all().stream().filter(edit -> edit.fate() == Edit.Fate.STUCK).toList();
    List<Edit> ignored =
        Edit.all().stream().filter(edit -> edit.fate() == Edit.Fate.IGNORED).toList();
    String all =
        Stream.concat(stuck.stream(), ignored.stream()).map(Edit::yaml).collect(joining("---\n"));
    Rig.apply(all);
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      for (Edit edit : ignored) {
        assertThat(katib.get(edit.name()).await().trials())
            .as(edit.name())
            .extracting(TrialResult::state)
            .containsExactly(TrialState.SUCCEEDED);
      }
      assertThat(
              Rig.get("experiment", "misplaced-field").at("/spec/trialTemplate/retain").asBoolean())
          .isFalse();

      // A sound one that starts only now, and still ends, shows that the others had time enough.
      createdExperimentIsWholeAndCanBeAttachedTo(katib);
      for (Edit edit : stuck) {
        assertThat(Rig.get("experiment", edit.name()).at("/status/trialsSucceeded").asInt())
            .as(edit.name())
            .isZero();
      }
    } finally {
      Rig.kubectl("delete", "--wait=false", "-f", Rig.file(all));
    }
  }

  private static void createdExperimentIsWholeAndCanBeAttachedTo(KatibClient katib)
      throws Exception {
    String yaml =
        Edit.base().replace("  name: base", "  name: sound\n  annotations: {note: \"größe\\n\"}");
    JsonNode byKubectl =
        new ObjectMapper()
            .readTree(Rig.kubectl("create", "--dry-run=server", "-ojson", "-f", Rig.file(yaml)));

    ExperimentResult result = katib.create(Rig.file(yaml)).await();

    assertThat(result.best().objective()).isEqualTo(result.best().getDouble("rate"));
    assertThat(result.toHtml()).contains("Best: trial 1").doesNotContain("There are no curves");
    JsonNode created = Rig.get("experiment", "sound");
    assertThat(created.get("spec")).isEqualTo(byKubectl.get("spec"));
    assertThat(created.at("/metadata/annotations/note").asText()).isEqualTo("größe\n");
    for (String format : List.of("-oyaml", "-ojson")) {
      assertThat(
              Manifests.check(
                  Rig.kubectl(
                      "get",
                      "experiments",
                      "--field-selector=metadata.name=sound",
                      "--show-managed-fields",
                      format)))
          .isEmpty();
    }
    assertThatThrownBy(() -> katib.create(Rig.kubectl("get", "experiment", "sound", "-oyaml")))
        .hasMessageContaining("has one of that name");
    katib.delete("sound");
  }
}
