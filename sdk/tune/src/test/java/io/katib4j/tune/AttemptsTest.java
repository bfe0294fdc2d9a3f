package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import io.katib4j.Trial;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A trial that is stopped and resumed, on threads. */
class AttemptsTest {
  private final KatibClient katib = KatibClient.inProcess();
  private final Semaphore cut = new Semaphore(0);

  @AfterEach
  void close() {
    katib.list().forEach(katib::delete);
    katib.close();
  }

  @Test
  void earlyStoppingStepsGoOn() throws InterruptedException {
    TuneSpec spec = spec(2).earlyStopping(EarlyStopping.successiveHalving(2, 2)).build();
    // The second trial is ahead at step 2, and behind at step 4.
    TrialResult second =
        interrupt(
            spec,
            trial -> {
              boolean later = trial.name().endsWith("t2");
              int from = trial.attempt() == 1 ? 1 : 4;
              for (int epoch = from; epoch <= 9 && !trial.shouldStop(); epoch++) {
                trial.reportMetric("loss", later ? 7.5 : 10 - epoch);
                trial.checkpoint();
                if (later && epoch == 3 && !trial.shouldStop()) {
                  saveAndHang(trial);
                }
              }
            });

    assertThat(second.state()).isEqualTo(TrialState.EARLY_STOPPED);
    assertThat(second.message()).contains("step 4", "attempt 2");
    assertThat(second.history("loss")).hasSize(4);
  }

  @Test
  void withNeitherStepsNorACheckpointAnAttemptFindsItsOutputAndStartsANewHistory()
      throws InterruptedException {
    TrialResult again =
        interrupt(
            spec(1).build(),
            trial -> {
              boolean first = trial.attempt() == 1;
              assertThat(Files.exists(trial.outputDirectory().resolve("checkpoint")))
                  .isEqualTo(!first);
              trial.reportMetric("loss", first ? 1 : 5);
              if (first) {
                saveAndHang(trial);
              }
            });

    assertThat(again.history("loss")).extracting(MetricPoint::value).containsExactly(5.0);
  }

  @Test
  void theNextAttemptStartsFromTheCheckpointAndNotFromWhatCameAfter() throws InterruptedException {
    TrialResult again =
        interrupt(
            spec(1).build(),
            trial -> {
              Path saved = trial.outputDirectory().resolve("epoch");
              int done = Files.exists(saved) ? Integer.parseInt(Files.readString(saved)) : 0;
              for (int epoch = done + 1; epoch <= 4; epoch++) {
                trial.reportMetric("loss", 10L * done + epoch);
                Files.writeString(saved, "" + epoch);
                if (epoch == 3 && done == 0) {
                  saveAndHang(trial);
                }
                trial.checkpoint();
              }
            });

    assertThat(again.history("loss"))
        .extracting(MetricPoint::value)
        .containsExactly(1.0, 2.0, 23.0, 24.0);
    assertThat(again.outputDirectory().toFile().list()).containsExactly("epoch");
    assertThat(again.outputDirectory().getParent().toFile().list()).hasSize(1);
  }

  @Test
  void stepsKeepWhatAProgramsOwnFilesCoverHoweverEarlyItSaves() throws InterruptedException {
    TrialResult again =
        interrupt(
            spec(1).build(),
            trial -> {
              if (trial.attempt() > 1) {
                trial.reportMetric("loss", 3, 3);
                return;
              }
              Files.setLastModifiedTime(
                  Files.createFile(trial.outputDirectory().resolve("saved")),
                  FileTime.fromMillis(0));
              trial.reportMetric("loss", 1, 1);
              trial.reportMetric("loss", 2, 2);
              trial.reportMetric("loss", 9, 3);
              cut.release();
              new CountDownLatch(1).await();
            });

    assertThat(again.history("loss")).extracting(MetricPoint::value).containsExactly(1.0, 2.0, 3.0);
  }

  private void saveAndHang(Trial trial) throws Exception {
    Files.createFile(trial.outputDirectory().resolve("checkpoint"));
    cut.release();
    new CountDownLatch(1).await();
  }

  private TrialResult interrupt(TuneSpec spec, Objective objective) throws InterruptedException {
    Experiment experiment = katib.tune(spec, objective);
    cut.acquire();
    List<TrialResult> trials = experiment.stop().resume().await().trials();
    return trials.get(trials.size() - 1);
  }

  private static TuneSpec.Builder spec(int trials) {
    return TuneSpec.builder("cut")
        .parameter("x", Search.uniform(0, 1))
        .minimize("loss")
        .maxTrials(trials)
        .parallelTrials(1);
  }
}
