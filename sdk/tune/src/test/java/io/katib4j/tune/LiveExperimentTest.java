package io.katib4j.tune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever tells a program of the end has left the ordinary report first. */
class LiveExperimentTest {
  private static final String LIVE = "id=\"pulse\"";

  @Test
  void theReportFollowsAStopAResumeALargerBudgetAndTheClientsClose(@TempDir Path folder) {
    Path page = folder.resolve("r.html");
    Semaphore gate = new Semaphore(0);
    TuneSpec spec =
        TuneSpec.builder("s")
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .maxTrials(1)
            .build();
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment experiment =
          katib
              .tune(
                  spec,
                  trial -> {
                    gate.acquire();
                    trial.reportMetric("loss", 1);
                  })
              .quiet()
              .liveReport(page);
      assertThat(page).content(UTF_8).contains(LIVE);
      experiment.stop();
      assertThat(page).content(UTF_8).contains("INTERRUPTED").doesNotContain(LIVE);
      experiment.resume();
      assertThat(page).content(UTF_8).contains(LIVE);
      gate.release();
      ExperimentResult result = experiment.await();
      assertThat(page).content(UTF_8).isEqualTo(result.toHtml());
      experiment.setMaxTrials(2);
      assertThat(page).content(UTF_8).contains(LIVE);
    }
    assertThat(page).content(UTF_8).contains("INTERRUPTED").doesNotContain(LIVE);
    assertThat(folder.toFile().list()).containsExactly("r.html");
  }
}
