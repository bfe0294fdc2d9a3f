package io.katib4j.internal.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.Address;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.Observation;
import io.katib4j.proto.ObservationStore;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KatibRowsTest {
  @Test
  void undeclaredMetricsLieApart() throws IOException {
    ObservationStore store = ObservationStore.inMemory();

    try (EmbeddedDbManager server = EmbeddedDbManager.start(0, store);
        Recorder reporter =
            Reporters.onKatib("t", Address.parse(server.address()), List.of("loss"), () -> {})) {
      for (long epoch = 1; epoch <= 2; epoch++) {
        reporter.reportMetrics(Map.of("loss", 10 * epoch, "epoch", epoch));
        reporter.flush();
      }
    }
    assertThat(store.select("t")).map(Observation::value).containsExactly("10", "20");
    assertThat(store.select("t/undeclared")).map(Observation::value).containsExactly("1", "2");
  }
}
