package io.katib4j.compat.notebook;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A page that stays open during a search. Its screenshots stay in {@code target/reports}. */
@Tag("rig")
class LiveReportIT {
  @Test
  void anOpenPageFollowsTheSearchAndKeepsItsReadersView(@TempDir Path folder) throws Exception {
    Path page = folder.resolve("a live #1.html");
    Path pictures = Files.createDirectories(Checkout.ROOT.resolve("compat-tests/target/reports"));
    TuneSpec spec =
        TuneSpec.builder("live")
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .algorithm(Algorithm.random())
            .maxTrials(60)
            .parallelTrials(1)
            .build();
    AtomicInteger started = new AtomicInteger();
    AtomicBoolean waiting = new AtomicBoolean();
    JsonNode found;
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment experiment =
          katib.tune(
              spec,
              trial -> {
                int number = started.incrementAndGet();
                if (number == 12) {
                  throw new IOException("No luck.\nNone at all.");
                }
                for (int step = 1; step <= 10; step++) {
                  trial.reportMetric("loss", trial.getDouble("x") + 1.0 / step, step);
                  // The reader lets these two go on.
                  if (step == 6 && (number == 50 || number == 55)) {
                    waiting.set(true);
                    Waits.until(() -> assertThat(folder.resolve("go-" + number)).exists());
                  }
                }
              });
      Waits.until(() -> assertThat(waiting).isTrue());
      experiment.liveReport(page);
      found = Jupyter.JSON.readTree(Jupyter.python("follow.py", page, pictures).succeed().out());
      assertThat(Files.readString(page)).isEqualTo(experiment.await().toHtml());
    }

    assertThat(found.at("/first/status").asText()).startsWith("Live. Trials: 49 ended, 1 running.");
    assertThat(found.at("/first/running").asText()).isEqualTo("50");
    assertThat(found.get("reloadedWhenQuiet").asBoolean()).isFalse();
    assertThat(found.get("reloadedInADrag").asBoolean()).isFalse();
    assertThat(found.at("/second/running").asText()).isEqualTo("55");
    assertThat(found.get("stale").asText()).startsWith("Stale.").contains("katib4j watch");
    assertThat(found.at("/last/status").asText()).isEmpty();
    assertThat(found.at("/last/rows").asInt()).isEqualTo(60);
    assertThat(found.at("/last/requests").asInt()).isZero();
    JsonNode view = found.get("view");
    view.properties()
        .forEach(
            part ->
                assertThat(part.getValue())
                    .as(part.getKey())
                    .isNotEqualTo(found.at("/first/view/" + part.getKey())));
    assertThat(found.at("/second/view")).isEqualTo(view);
    assertThat(found.at("/last/view")).isEqualTo(view);
    assertThat(found.get("typedOn").asText()).isEqualTo("trial>=2");
    assertThat(found.get("console")).isEmpty();
  }
}
