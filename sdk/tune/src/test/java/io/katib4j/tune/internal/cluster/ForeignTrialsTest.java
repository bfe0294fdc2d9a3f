package io.katib4j.tune.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForeignTrialsTest {
  @ParameterizedTest
  @CsvSource({"false, EARLY_STOPPED", "true, PENDING"})
  void aTrialThatKatibStoppedIsAwaitedOnlyIfItsMetricsCanStillCome(boolean retain, TrialState state)
      throws IOException {
    ObjectNode experiment = Json.object();
    experiment.withObject("/spec/trialTemplate").put("retain", retain);
    JsonNode trial =
        Json.MAPPER.readTree(
            "{\"status\": {\"conditions\": [{\"type\": \"EarlyStopped\", \"status\": \"True\"}]}}");

    List<TrialRecord> read =
        new TrialReader(null, new ExperimentReader(experiment))
            .read(new Observed(experiment, Json.object(), List.of(trial), List.of()));

    assertThat(read).extracting(TrialRecord::state).containsExactly(state);
  }
}
