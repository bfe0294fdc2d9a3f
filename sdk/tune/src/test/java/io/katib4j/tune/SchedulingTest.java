package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.local.InProcessBackend;
import io.katib4j.tune.internal.run.Run;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The scheduler's rules, which both local backends share. */
@Timeout(60)
class SchedulingTest {
  private final KatibClient katib = KatibClient.inProcess();
  private final FakeClock clock = new FakeClock();
  private final InProcessBackend backend = new InProcessBackend(clock);

  @AfterEach
  void close() {
    katib.close();
    backend.close();
  }

  private static TuneSpec.Builder spec(int trials) {
    return TuneSpec.builder("s")
        .parameter("x", Search.integer(1, 1000))
        .minimize("loss")
        .maxTrials(trials);
  }

  private Experiment onFakeClock(TuneSpec.Builder spec, Objective objective) {
    return new Experiment(backend.start(spec.build().study, Map.of(), objective)).quiet();
  }

  private ExperimentResult run(TuneSpec.Builder spec, Objective objective) {
    return katib.tune(spec.build(), objective).quiet().await(Duration.ofMinutes(1));
  }

  @Test
  void queuedParametersComeFirst() {
    ExperimentResult result =
        run(
            spec(3).tryFirst(Map.of("x", 7)).tryFirst(Map.of("x", 5.0)),
            trial -> trial.reportMetric("loss", 1));

    assertThat(result.trials()).map(trial -> trial.getInt("x")).hasSize(3).startsWith(7, 5);
  }

  @Test
  void anObjectiveThatAlwaysFailsEndsTheRunEarly() {
    ExperimentResult result = run(spec(500), trial -> trial.getInt("y"));

    assertThat(result.trials()).hasSize(8);
    assertThat(result.message()).contains("Every trial failed", "\"y\"");
  }

  @Test
  void aRetryStartsClean() {
    AtomicInteger attempts = new AtomicInteger();

    TrialResult trial =
        run(
                spec(1).retries(2),
                each -> {
                  each.reportMetric("loss", attempts.incrementAndGet());
                  if (attempts.get() < 3) {
                    throw new IOException("flaky");
                  }
                })
            .best();

    assertThat(trial.history("loss")).map(MetricPoint::value).containsExactly(3.0);
    assertThat(trial.message()).contains("attempt 3");
  }

  @Test
  void theTimeBudgetStartsNoMoreTrials() {
    ExperimentResult result =
        onFakeClock(
                spec(1000).timeBudget(Duration.ofHours(5)),
                trial -> {
                  clock.advance(Duration.ofHours(1));
                  trial.reportMetric("loss", 1);
                })
            .await();
    assertThat(result.trials())
        .hasSize(5)
        .allMatch(trial -> trial.duration().equals(Duration.ofHours(1)));
    assertThat(result.message()).contains("time budget");
  }

  @Test
  void aTrialThatOutlivesItsTimeoutFails() {
    Experiment experiment =
        onFakeClock(
            spec(1).trialTimeout(Duration.ofHours(1)),
            trial -> {
              // The scheduler may read the start time after this thread has first moved the clock.
              do {
                clock.advance(Duration.ofHours(1));
              } while (!new CountDownLatch(1).await(2, TimeUnit.SECONDS));
            });
    assertThat(experiment.await().trials())
        .singleElement()
        .matches(trial -> trial.state() == TrialState.FAILED);
  }

  @Test
  void aTimeoutNamesTheRankThatHangs() {
    Experiment experiment =
        onFakeClock(
            spec(1).workers(2).trialTimeout(Duration.ofHours(1)),
            trial -> {
              trial.reportMetric("loss", 1);
              while (trial.rank() == 1) {
                Thread.sleep(10);
                if (Thread.getAllStackTraces().values().stream()
                    .flatMap(Stream::of)
                    .anyMatch(frame -> frame.getClassName().endsWith(".WaitForWorkers"))) {
                  clock.advance(Duration.ofHours(1));
                }
              }
            });
    assertThat(experiment.await().trials().get(0).message())
        .startsWith("The trial timed out")
        .endsWith(" Rank 1 had not returned.");
  }

  @Test
  void aTimedOutThreadKeepsItsPlaceForABoundedTime() {
    Semaphore release = new Semaphore(0);
    AtomicInteger started = new AtomicInteger();
    Experiment experiment =
        onFakeClock(
            spec(2).retries(1).trialTimeout(Duration.ofHours(1)),
            trial -> {
              if (started.incrementAndGet() == 1) {
                while (!release.tryAcquire()) {
                  clock.advance(Duration.ofMinutes(1));
                  Thread.interrupted();
                  LockSupport.parkNanos(1_000_000);
                }
              }
              trial.reportMetric("loss", 1);
            });
    try {
      assertThatThrownBy(experiment::await)
          .hasMessageContainingAll("waited 10 minutes", "s-t1", "SchedulingTest", "local()");
      assertThat(started).hasValue(1);
    } finally {
      release.release();
    }
    assertThat(experiment.resume().await().trials()).hasSize(2);
  }

  @Test
  void aStoppedTrialGoesOnOnlyOnceItsThreadHasEnded() {
    Semaphore begun = new Semaphore(0);
    Semaphore release = new Semaphore(0);
    AtomicInteger inside = new AtomicInteger();
    Experiment experiment =
        onFakeClock(
            spec(2).parallelTrials(2),
            trial -> {
              if (trial.name().endsWith("t2")) {
                begun.release();
                new CountDownLatch(trial.attempt() == 1 ? 1 : 0).await();
                release.release();
                trial.reportMetric("loss", 1);
                return;
              }
              trial.reportMetric("loss", inside.incrementAndGet(), 1);
              if (trial.attempt() == 1) {
                begun.release();
                release.acquireUninterruptibly();
              }
              inside.decrementAndGet();
            });
    begun.acquireUninterruptibly(2);
    experiment.stop();

    assertThat(experiment.resume().await().trials())
        .map(TrialResult::objective)
        .containsExactly(1.0, 1.0);
  }

  @Test
  void aWaitEndsByTheClockOfItsRun() {
    Experiment experiment = onFakeClock(spec(1), trial -> new CountDownLatch(1).await());
    experiment.onProgress(progress -> clock.advance(Duration.ofDays(2)));
    assertThatThrownBy(() -> experiment.await(Duration.ofDays(1)))
        .hasMessageContaining("Gave up waiting");
  }

  @Test
  void stopKeepsResultsAndResumeTriesThePointsOfAnUnbrokenRun() throws InterruptedException {
    CountDownLatch reached = new CountDownLatch(1);
    CountDownLatch ended = new CountDownLatch(1);
    TuneSpec.Builder spec = spec(16).algorithm(Algorithm.bayesianOptimization());
    Run run =
        backend.start(
            spec.build().study,
            Map.of(),
            trial -> {
              if (trial.name().endsWith("t13") && reached.getCount() > 0) {
                reached.countDown();
                try {
                  new CountDownLatch(1).await();
                } finally {
                  ended.countDown();
                }
              }
              trial.reportMetric("loss", Math.abs(trial.getInt("x") - 300));
            });
    Experiment experiment = new Experiment(run).quiet();
    reached.await();

    ExperimentResult stopped = experiment.stop().stop().await();
    ended.await();
    assertThat(stopped.state()).isEqualTo(ExperimentState.INTERRUPTED);
    assertThat(stopped.trials())
        .hasSize(13)
        .filteredOn(trial -> trial.state() == TrialState.SUCCEEDED)
        .hasSize(12);

    assertThat(experiment.resume().await().trials())
        .hasSize(16)
        .allMatch(trial -> trial.state() == TrialState.SUCCEEDED);
    assertThat(experiment.stop().result().state()).isEqualTo(ExperimentState.SUCCEEDED);
    long seed = Long.parseLong(run.snapshot().study().algorithm().settings().get("random_state"));
    Experiment unbroken =
        onFakeClock(
            spec.algorithm(Algorithm.bayesianOptimization().seed(seed)),
            trial -> trial.reportMetric("loss", Math.abs(trial.getInt("x") - 300)));
    unbroken.await();
    assertThat(experiment.suggestions()).isEqualTo(unbroken.suggestions());
  }

  @Test
  void aSmallSpaceEndsWhenItIsExhausted() {
    ExperimentResult result =
        run(
            TuneSpec.builder("s")
                .parameter("x", Search.choice(1, 2, 3))
                .minimize("loss")
                .parallelTrials(2),
            trial -> trial.reportMetric("loss", 1));

    assertThat(result.trials()).hasSize(3);
    assertThat(result.message()).contains("every point");
  }

  @Test
  void theMedianRuleStopsTheWorseHalfOnceEnoughTrialsHaveRun() {
    TuneSpec.Builder spec = spec(5).earlyStopping(EarlyStopping.median(2, 3));
    Stream.of(10, 20, 30, 25, 5).forEach(x -> spec.tryFirst(Map.of("x", x)));

    ExperimentResult result =
        run(
            spec,
            trial -> {
              for (int step = 0; step < 6 && !trial.shouldStop(); step++) {
                trial.reportMetric("loss", trial.getInt("x"));
              }
            });

    assertThat(result.trials())
        .map(trial -> trial.history("loss").size())
        .containsExactly(6, 6, 6, 2, 6);
    assertThat(result.trials().get(3).state()).isEqualTo(TrialState.EARLY_STOPPED);
    assertThat(result.trials().get(3).objective()).isEqualTo(25);
  }

  @Test
  void moreRoomForFailuresLetsAFailedExperimentGoOn() {
    TuneSpec spec =
        TuneSpec.builder("patient")
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .algorithm(Algorithm.bayesianOptimization())
            .maxTrials(9)
            .maxFailedTrials(1)
            .build();
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment experiment = katib.tune(spec, trial -> {}).quiet();

      assertThat(experiment.await().trials()).hasSize(1);
      assertThat(experiment.setMaxFailedTrials(3).await().trials()).hasSize(3);
    }
  }
}
