package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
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
            "\"number\",\"name\",\"state\",\"metric.loss\",\"parameter.x\",\"parameter.@name\",\"started\",\"seconds\",\"message\",\"mark.step\",\"experiment\"\r\n"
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

  /** Trial 1 succeeds, 2 fails after a point, and 3 reports a metric of its own. */
  private static ExperimentResult curves(KatibClient katib) {
    AtomicInteger count = new AtomicInteger();
    TuneSpec spec =
        TuneSpec.builder("curves")
            .parameter("x", Search.integer(1, 3))
            .minimize("loss")
            .additionalMetrics("f1")
            .parallelTrials(1)
            .algorithm(Algorithm.grid())
            .build();
    return katib
        .tune(
            spec,
            trial -> {
              int x = count.incrementAndGet();
              for (int epoch = 1; epoch <= 2; epoch++) {
                trial.reportMetrics(Map.of("loss", x * 1.0 / epoch, "f1", epoch, "=a,\"b", -epoch));
                if (x == 2) {
                  throw new IllegalStateException("broken");
                }
              }
              if (x == 3) {
                trial.reportMetric("bytes", 7);
              }
            })
        .quiet()
        .await();
  }

  @Test
  void undeclaredMetricsFollowTheOtherColumns() throws IOException {
    try (KatibClient katib = KatibClient.inProcess()) {
      ExperimentResult result = curves(katib);

      List<String> rows = result.toCsv().lines().toList();
      assertThat(rows.get(0))
          .endsWith(
              "\"message\",\"at_objective.f1\",\"metric.=a,\"\"b\",\"metric.bytes\",\"mark.step\",\"experiment\"");
      assertThat(rows.get(1)).contains(",2.0,-2.0,,2.0,\"{");
      assertThat(rows.get(rows.size() - 1)).endsWith(",2.0,-2.0,7.0,2.0,");
      JsonNode json = Json.MAPPER.readTree(result.toJson());
      assertThat(json.at("/trials/2/metrics"))
          .hasToString("{\"loss\":1.5,\"f1\":2.0,\"=a,\\\"b\":-2.0,\"bytes\":7.0}");
      assertThat(json.at("/trials/1/metrics")).isEmpty();
      assertThat(json.has("missing")).isFalse();
    }
  }

  @Test
  void theLongTableHasEveryPointOfEveryTrial(@TempDir Path folder) {
    try (KatibClient katib = KatibClient.inProcess()) {
      ExperimentResult result = curves(katib);
      result.saveHistory(folder.resolve("history.csv"));

      assertThat(folder.resolve("history.csv")).hasContent(result.toHistoryCsv());
      assertThat(
              result
                  .toHistoryCsv()
                  .replaceAll("\"curves-[^\"]+\",|\"[-\\d]+T[:\\d]+\\.\\d{6}Z\",", "")
                  .lines())
          .startsWith(
              "\"number\",\"name\",\"metric\",\"step\",\"time\",\"value\"",
              "1,\"'=a,\"\"b\",1,-1.0",
              "1,\"'=a,\"\"b\",2,-2.0",
              "1,\"f1\",1,1.0",
              "1,\"f1\",2,2.0",
              "1,\"loss\",1,1.0",
              "1,\"loss\",2,0.5")
          .contains("2,\"loss\",1,2.0", "3,\"bytes\",1,7.0")
          .hasSize(1 + 6 + 3 + 7);
    }
  }

  @Test
  void withoutHistoriesTheRestIsStillSavedAndNoTableIsOverwritten(@TempDir Path folder)
      throws IOException {
    Path table = Files.writeString(folder.resolve("history.csv"), "earlier");
    try (KatibClient katib = KatibClient.inProcess()) {
      ExperimentResult result = curves(katib);
      katib.delete("curves");

      JsonNode json = Json.MAPPER.readTree(result.toJson());
      assertThat(json.get("missing").textValue()).contains("undeclared metrics from trial 1 on");
      assertThat(json.at("/trials/0/metrics/loss").doubleValue()).isEqualTo(0.5);
      assertThat(result.toCsv()).contains("\"SUCCEEDED\",0.5,");
      assertThatThrownBy(() -> result.saveHistory(table)).isInstanceOf(KatibException.class);
      assertThat(table).hasContent("earlier");
    }
  }
}
