package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExportsTest {
  private static final String FORMULA = "=cmd|' /c a'!A1,\"b\"\nc";

  private static ExperimentResult result() {
    TuneSpec spec =
        TuneSpec.builder("exports")
            .parameter("x", Search.integer(-1, 0))
            .parameter("@name", Search.choice(FORMULA))
            .minimize("loss")
            .algorithm(Algorithm.grid())
            .build();
    try (KatibClient katib = KatibClient.inProcess()) {
      return katib
          .tune(spec, trial -> trial.reportMetric("loss", 3 / trial.getInt("x")))
          .quiet()
          .await();
    }
  }

  @Test
  void csvKeepsNumbersAndDisarmsFormulas() {
    assertThat(result().toCsv())
        .startsWith(
            "\"number\",\"name\",\"state\",\"metric.loss\",\"parameter.x\",\"parameter.@name\",\"started\",\"seconds\",\"message\"\r\n"
                + "1,")
        .contains(
            "\"SUCCEEDED\",-3.0,-1,\"'=cmd|' /c a'!A1,\"\"b\"\"\nc\",",
            "\"FAILED\",,0,",
            "ArithmeticException");
  }

  @Test
  void jsonHasExactValues(@TempDir Path folder) throws IOException {
    ExperimentResult result = result();
    result.save(folder.resolve("result.JSON"));

    JsonNode json = Json.MAPPER.readTree(folder.resolve("result.JSON").toFile());
    assertThat(json.get("best").intValue()).isEqualTo(1);
    assertThat(json.at("/trials/0/parameters/x").intValue()).isEqualTo(-1);
    assertThat(json.at("/trials/0/parameters/@name").textValue()).isEqualTo(FORMULA);
    assertThat(json.at("/trials/0/metrics/loss").doubleValue()).isEqualTo(-3);
    assertThat(json.at("/trials/1/state").textValue()).isEqualTo("FAILED");
    assertThatThrownBy(() -> result.save(folder.resolve("result.xlsx")))
        .hasMessageContaining(".csv");
  }
}
