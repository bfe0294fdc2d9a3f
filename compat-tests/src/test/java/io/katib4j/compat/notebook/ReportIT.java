package io.katib4j.compat.notebook;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.Trial;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The report in a real browser. Its pages and screenshots stay in {@code target/reports}. */
@Tag("rig")
class ReportIT {
  private static final String HOSTILE = "</script><img src=x onerror=alert(1)>\"'<b>&amp;";

  @Test
  void itOpensSortsAndKeepsTextAsTextAtEverySize() throws Exception {
    Path folder = Files.createDirectories(Checkout.ROOT.resolve("compat-tests/target/reports"));
    List<Path> pages = new ArrayList<>();
    try (KatibClient katib = KatibClient.inProcess()) {
      for (int trials : List.of(1, 40, 2_000)) {
        pages.add(folder.resolve("trials-" + trials + ".html"));
        katib.tune(spec(trials), ReportIT::train).quiet().await().save(pages.get(pages.size() - 1));
      }
    }
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      pages.add(folder.resolve("trials-0.html"));
      katib
          .create(
              Checkout.resource("manifests/base.yaml")
                  .replace("name: base", "name: empty")
                  .replace("random", "missing-image"))
          .result()
          .save(pages.get(3));
      katib.delete("empty");
    }

    JsonNode found = Jupyter.browse(pages);

    for (int trials : List.of(0, 1, 40, 2_000)) {
      JsonNode page = found.get("trials-" + trials + "-light");
      JsonNode dark = found.get("trials-" + trials + "-dark");
      assertThat(page.get("console")).isEmpty();
      assertThat(dark.get("console")).isEmpty();
      assertThat(dark.get("background")).isNotEqualTo(page.get("background"));
      assertThat(page.get("foreign").asInt()).isZero();
      assertThat(page.get("overflows").asBoolean()).isFalse();
      assertThat(page.get("charts").asInt()).isEqualTo(trials == 0 ? 0 : 6);
      assertThat(
              page.get("objectives")
                  .valueStream()
                  .map(key -> key.asDouble(Double.MAX_VALUE))
                  .toList())
          .hasSize(trials)
          .isSorted();
      if (trials >= 40) {
        assertThat(page.get("stoppedCurves").asInt()).isPositive();
        assertThat(page.get("text").asText())
            .contains("Exception: " + HOSTILE, "lr (log)", "Method: ");
      }
    }
  }

  private static TuneSpec spec(int trials) {
    return TuneSpec.builder("trials-" + trials)
        .parameter("lr", Search.logUniform(1e-5, 1))
        .parameter("size", Search.integer(1, 100))
        .parameter(HOSTILE, Search.choice(HOSTILE, "plain"))
        .tryFirst(Map.of("lr", 0.01, "size", 50, HOSTILE, HOSTILE))
        .minimize("loss")
        .algorithm(Algorithm.random().seed(1))
        .earlyStopping(EarlyStopping.median())
        .maxTrials(trials)
        .build();
  }

  private static void train(Trial trial) {
    if (trial.getInt("size") > 90) {
      throw new IllegalStateException(HOSTILE);
    }
    for (int step = 1; step <= 20 && !trial.shouldStop(); step++) {
      trial.reportMetric(
          "loss",
          Math.abs(Math.log10(trial.getDouble("lr")) + 2)
              + 0.01 * trial.getInt("size")
              + 3.0 / step);
    }
  }
}
