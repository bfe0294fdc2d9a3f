package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StoredAnnotationsTest {
  @Test
  void anExperimentInFormatOneIsStillDecoded() throws IOException {
    String yaml =
        Files.readString(Path.of("../../compat-tests/baselines/format-1/experiment.yaml"));
    ExperimentView experiment =
        new ExperimentView(new KubernetesSerialization().unmarshal(yaml, JsonNode.class));
    ExperimentReader reader = new ExperimentReader(experiment);

    Study study = reader.study(experiment);
    assertThat(study.constants()).isEqualTo(Map.of("epochs", "3"));
    assertThat(study.stopping()).isEqualTo(new Stopping(Stopping.Rule.HALVING, 1, 3));
    assertThat(study.goal().tracked()).containsExactly("loss", "accuracy");
    assertThat(reader.parameters(Map.of("kind", "0", "x", "2")))
        .containsExactly(entry("x", "2"), entry("kind", "größe"));
    assertThat(experiment.hasOwnService()).isFalse();
  }

  @Test
  void aNewerFormatIsRefused() {
    ObjectNode experiment = Fixtures.experiment(Fixtures.study(1, 1, null), true);
    experiment.withObject("/metadata/annotations").put(Marks.FORMAT, "3");
    assertThatThrownBy(() -> new ExperimentReader(new ExperimentView(experiment)))
        .hasMessageContaining("Upgrade Katib4j");
  }
}
