package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import io.katib4j.Trial;
import java.nio.file.Files;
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
  void anAttemptThatDoesNotAskFindsItsOutputAndStartsANewHistory() throws InterruptedException {
    TrialResult again =
        interrupt(
            spec(1).build(),
            trial -> {
              boolean first = !Files.exists(trial.outputDirectory().resolve("checkpoint"));
              trial.reportMetric("loss", first ? 1 : 5);
              if (first) {
                saveAndHang(trial);
              }
            });

    assertThat(again.history("loss")).extracting(MetricPoint::value).containsExactly(5.0);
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
