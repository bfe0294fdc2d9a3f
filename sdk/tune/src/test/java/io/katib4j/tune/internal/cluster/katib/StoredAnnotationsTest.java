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
  private static ExperimentView sample(String format) throws IOException {
    String yaml =
        Files.readString(Path.of("../../compat-tests/baselines", format, "experiment.yaml"));
    return new ExperimentView(new KubernetesSerialization().unmarshal(yaml, JsonNode.class));
  }

  @Test
  void anExperimentInFormatOneIsStillDecoded() throws IOException {
    ExperimentView experiment = sample("format-1");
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
  void soIsOneInFormatTwo() throws IOException {
    ExperimentView experiment = sample("format-2");
    ExperimentReader reader = new ExperimentReader(experiment);

    Study study = reader.study(experiment);

    assertThat(study.goal().judged()).containsExactly("loss", "bytes", "millis");
    assertThat(study.queued().get(0)).isEqualTo(Map.of("kind", "linear"));
    assertThat(study.priors().get(0).values()).containsEntry("loss", 5.0);
    assertThat(study.resources().workers()).isEqualTo(2);
    assertThat(study.limits().retries()).isEqualTo(1);
    assertThat(reader.parameters(Map.of("kind", "linear", "depth", "2", "lr", "0.5")))
        .containsExactly(entry("kind", "linear"), entry("lr", "0.5"));
    assertThat(experiment.hasOwnService()).isTrue();
  }

  @Test
  void aNewerFormatIsRefused() {
    ObjectNode experiment = Fixtures.experiment(Fixtures.study(1, 1, null), true);
    experiment.withObject("/metadata/annotations").put(Annotations.FORMAT, "5");
    assertThatThrownBy(() -> new ExperimentReader(new ExperimentView(experiment)))
        .hasMessageContaining("Upgrade Katib4j");
  }
}
