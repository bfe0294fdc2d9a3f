package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import io.katib4j.Objective;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.display.ProgressTracker;
import io.katib4j.tune.internal.local.InProcessBackend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InProcessFolderTest {
  private static final TuneSpec SPEC =
      TuneSpec.builder("shared")
          .parameter("x", Search.uniform(0, 1))
          .minimize("loss")
          .maxTrials(4)
          .build();

  @TempDir Path folder;

  @Test
  void anotherClientWatchesItAndALaterOneGoesOnWithItsObjective() throws Exception {
    CountDownLatch third = new CountDownLatch(1);
    CountDownLatch cancelled = new CountDownLatch(1);
    List<Integer> stopped = new CopyOnWriteArrayList<>();
    Path data = Files.writeString(folder.resolve("data.txt"), "7");
    try (KatibClient katib = KatibClient.inProcess(folder);
        KatibClient other = KatibClient.local(folder)) {
      katib.tune(
          SPEC.toBuilder().file("data", data).build(),
          trial -> {
            int number = Integer.parseInt(trial.name().replace("shared-t", ""));
            trial.onStop(() -> stopped.add(number));
            trial.reportMetric("loss", number);
            if (number == 3) {
              trial.onStop(cancelled::countDown);
              third.countDown();
              Uninterruptibles.awaitUninterruptibly(cancelled);
            }
          });
      third.await();

      assertThat(other.get("shared").result().state()).isEqualTo(ExperimentState.RUNNING);
      other.get("shared").stop();
      assertThat(stopped).containsExactly(3);
    }
    try (KatibClient later = KatibClient.inProcess(folder)) {
      Experiment found = later.get("shared");
      assertThatThrownBy(found::resume).hasMessageContaining("resume(objective)");

      ExperimentResult result =
          found
              .resume(
                  trial ->
                      trial.reportMetric(
                          "loss", Double.parseDouble(Files.readString(trial.file("data")))))
              .quiet()
              .await();

      assertThat(result.trials())
          .extracting(TrialResult::objective)
          .containsExactly(1.0, 2.0, 7.0, 7.0);
      assertThat(result.best().history("loss")).hasSize(1);
    }
  }

  @Test
  void theTimeLeftCountsATrialThatWasCutShortAndNotThePause() throws Exception {
    FakeClock clock = new FakeClock();
    Semaphore waiting = new Semaphore(0);
    Study study = SPEC.toBuilder().timeBudget(Duration.ofMinutes(60)).build().study;
    try (InProcessBackend backend = new InProcessBackend(clock)) {
      Run run =
          backend.start(
              study,
              Map.of(),
              trial -> {
                clock.advance(Duration.ofMinutes(10));
                waiting.release();
                new CountDownLatch(1).await();
              });
      waiting.acquire();
      assertThat(new ProgressTracker(clock).next(run.snapshot()).timeLeft()).hasMinutes(50);

      run.stop();
      clock.advance(Duration.ofDays(1));
      run.resume();
      waiting.acquire();
      assertThat(new ProgressTracker(clock).next(run.snapshot()).timeLeft()).hasMinutes(40);
    }
  }

  @Test
  void anotherClientSeesTheTimeThatTheDriverHasSaved() throws Exception {
    try (KatibClient katib = KatibClient.inProcess(folder);
        KatibClient other = KatibClient.local(folder)) {
      Objective held = trial -> new CountDownLatch(1).await();
      Experiment experiment =
          katib.tune(SPEC.toBuilder().timeBudget(Duration.ofMinutes(60)).build(), held);
      experiment.stop();
      Files.writeString(folder.resolve("experiments/shared/spent.json"), "1200000");
      experiment.resume(held);

      assertThat(other.get("shared").result().snapshot.budgetLeft())
          .isBetween(Duration.ofMinutes(35), Duration.ofMinutes(40));
    }
  }

  @Test
  void moreTimeRestartsASearchThatHadUsedItUp() {
    FakeClock clock = new FakeClock();
    try (InProcessBackend backend = new InProcessBackend(clock)) {
      Experiment experiment =
          new Experiment(
                  backend.start(
                      SPEC.toBuilder()
                          .maxTrials(50)
                          .timeBudget(Duration.ofMinutes(2))
                          .build()
                          .study,
                      Map.of(),
                      trial -> {
                        clock.sleep(Duration.ofMinutes(1));
                        trial.reportMetric("loss", 1);
                      }))
              .quiet();
      assertThat(experiment.await().trials()).hasSize(2);

      assertThatThrownBy(() -> experiment.setMaxTrials(60)).hasMessageContaining("setTimeBudget");
      assertThatThrownBy(() -> experiment.setTimeBudget(Duration.ofMinutes(1)))
          .hasMessageContaining("used up its time");
      assertThat(experiment.setTimeBudget(Duration.ofMinutes(5)).await().trials()).hasSize(5);
    }
  }
}
