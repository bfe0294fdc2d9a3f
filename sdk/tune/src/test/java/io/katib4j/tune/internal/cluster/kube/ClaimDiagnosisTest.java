package io.katib4j.tune.internal.cluster.kube;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClaimDiagnosisTest {
  @Test
  void aPodThatItsClaimKeepsFromANodeNamesTheClaim(@TempDir Path folder) throws Exception {
    try (FakeApi api = new FakeApi(folder)) {
      for (String cause :
          List.of(
              "didn't match pod affinity rules",
              "had volume node affinity conflict",
              "didn't match PersistentVolume's node affinity")) {
        Pod pod =
            new Pod(
                FakeApi.yaml(
                    """
                    metadata: {labels: {katib4j.io/claim: models}}
                    status: {conditions: [{type: PodScheduled, status: 'False', message: "1 node(s) %s."}]}
                    """
                        .formatted(cause)));
        assertThat(PodDiagnosis.waiting(api.connect(), pod, "It").text())
            .contains(cause, "models", "claim(...)");
      }
    }
  }

  @Test
  void aQuotaThatNeedsACpuLimitNamesTheOption() {
    assertThat(
            PodDiagnosis.cannotCreate("failed quota: q: must specify limits.cpu for: trial").text())
        .contains("cpuLimit(...)");
  }
}
