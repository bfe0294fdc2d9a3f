package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Local experiments that are left half done, on purpose or by a killed driver. */
@Tag("full")
class StopAndResumeIT {
  @TempDir Path folder;

  private Path home() {
    return folder.resolve("home");
  }

  private Path gate() {
    return folder.resolve("gate");
  }

  private static Experiment awaitHalf(KatibClient katib) {
    Waits.until(
        () ->
            assertThat(katib.get("lasting").result().trials())
                .hasSize(4)
                .allMatch(trial -> trial.log().contains("pid")));
    return katib.get("lasting").quiet();
  }

  private void assertResumes(Experiment experiment) throws IOException {
    ExperimentResult half = experiment.result();
    List<Map<String, String>> chosen = experiment.suggestions();
    assertThat(half.state()).isEqualTo(ExperimentState.INTERRUPTED);
    assertThat(half.trials())
        .map(TrialResult::state)
        .containsExactly(
            TrialState.SUCCEEDED, TrialState.SUCCEEDED, TrialState.PENDING, TrialState.PENDING);

    Files.createFile(gate());
    assertThat(experiment.resume().await().state()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(experiment.suggestions()).isEqualTo(chosen);
    ExperimentResult whole = experiment.setMaxTrials(5).await();
    assertThat(whole.trials())
        .hasSize(5)
        .allSatisfy(
            trial ->
                assertThat(trial.history("loss"))
                    .map(MetricPoint::value)
                    .containsExactly(trial.getDouble("x")));
    assertThat(whole.trials().get(0).duration()).isEqualTo(half.trials().get(0).duration());
  }

  @Test
  void stopEndsTheChildrenAndResumeGoesOn() throws IOException {
    try (KatibClient katib = KatibClient.local(home())) {
      Driver.start(katib, gate().toString());
      Experiment experiment = awaitHalf(katib);
      List<ProcessHandle> children =
          experiment.result().trials().stream()
              .skip(2)
              .map(
                  trial ->
                      ProcessHandle.of(Long.parseLong(trial.log().replaceAll("\\D", "")))
                          .orElseThrow())
              .toList();
      experiment.stop();
      assertThat(children).noneMatch(ProcessHandle::isAlive);
      assertResumes(experiment);
    }
  }

  @Test
  void aKilledDriversTrialGoesOnFromItsCheckpoint() throws Exception {
    try (Command driver = Command.main(Checkout.TUNE_PATH, Checkpointing.class, home()).start();
        KatibClient katib = KatibClient.local(home())) {
      Waits.until(
          () -> assertThat(katib.get("saving").result().trials().get(0).log()).contains("saved"));
      driver.process().destroyForcibly().waitFor();

      TrialResult trial = katib.get("saving").resume().await().best();

      assertThat(trial.history("loss")).map(MetricPoint::value).containsExactly(1.0, 2.0);
      assertThat(trial.outputDirectory().resolve("checkpoint")).exists();
    }
  }

  static final class Checkpointing {
    public static void main(String[] args) {
      KatibClient.local(Path.of(args[0]))
          .tune(
              TuneSpec.builder("saving")
                  .parameter("x", Search.uniform(0, 1))
                  .minimize("loss")
                  .maxTrials(1)
                  .build(),
              trial -> {
                trial.reportMetric("loss", trial.attempt(), trial.attempt());
                if (trial.attempt() == 1) {
                  Files.createFile(trial.outputDirectory().resolve("checkpoint"));
                  System.out.println("saved");
                  Thread.sleep(600_000);
                }
              });
    }
  }
}
