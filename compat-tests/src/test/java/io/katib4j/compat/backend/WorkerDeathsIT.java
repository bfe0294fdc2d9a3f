package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Katib;
import io.katib4j.Trial;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every way that a trial's JVM can die, in one experiment that must survive them all. */
@Tag("full")
class WorkerDeathsIT {
  private static final Map<String, String> REASONS =
      Map.of(
          "exit",
          "called System.exit",
          "halt",
          "exit code 7",
          "crash",
          "crashed in native code",
          "memory",
          "out of memory",
          "kill",
          "SIGKILL",
          "flood",
          "flooded its output",
          "hang",
          "timed out");

  @TempDir Path home;

  @Test
  void eachDeathIsRecordedWithItsReasonAndLogAndTheRestGoOn() {
    List<String> faults = Stream.concat(REASONS.keySet().stream(), Stream.of("none")).toList();
    TuneSpec spec =
        TuneSpec.builder("deaths")
            .parameter("fault", Search.choice(faults))
            .minimize("loss")
            .algorithm(Algorithm.grid())
            .parallelTrials(2)
            .maxFailedTrials(faults.size())
            .memory("256Mi")
            .trialTimeout(Duration.ofSeconds(15))
            .jvmOptions("-XX:-CreateCoredumpOnCrash")
            .build();

    try (KatibClient katib = KatibClient.local(home)) {
      ExperimentResult result = katib.tune(spec, WorkerDeathsIT::die).await();

      assertThat(result.best().getString("fault")).isEqualTo("none");
      assertThat(result.trials())
          .filteredOn(trial -> trial.state() == TrialState.FAILED)
          .hasSize(REASONS.size())
          .allSatisfy(
              trial -> {
                assertThat(trial.message()).contains(REASONS.get(trial.getString("fault")));
                assertThat(trial.log()).startsWith("last words").hasSizeLessThan(64 << 20);
              });
    }
  }

  @Test
  void oneRanksDeathRestartsAllAndThenFailsThemByItsName() {
    try (KatibClient katib = KatibClient.local(home)) {
      TrialResult trial =
          katib
              .tune(
                  Rig.spec("ranks", 1).workers(2).retries(1).build(),
                  each -> {
                    System.out.println("attempt " + each.attempt());
                    Thread.sleep(each.rank() + each.attempt() == 2 ? 500 : 600_000);
                    Runtime.getRuntime().halt(7);
                  })
              .await()
              .trials()
              .get(0);

      assertThat(trial.message())
          .startsWith("Rank 0: ")
          .contains("exit code 7", "This was attempt 2");
      assertThat(List.of(trial.log(), trial.log(1)))
          .allSatisfy(
              log -> assertThat(log).contains("attempt 1", "attempt 2", "so the others end too"));
    }
  }

  @Test
  void aTimeoutNamesTheRankThatHangs() {
    try (KatibClient katib = KatibClient.local(home)) {
      ExperimentResult result =
          katib
              .tune(
                  Rig.spec("hung", 1).workers(2).trialTimeout(Duration.ofSeconds(12)).build(),
                  each -> {
                    each.reportMetric("loss", 1);
                    Thread.sleep(600_000L * each.rank());
                  })
              .await();

      assertThat(result.trials().get(0).message())
          .startsWith("The trial timed out")
          .endsWith(" Rank 1 had not returned.");
    }
  }

  /** With -Xrs a signal runs no hooks, as on Windows. */
  @Test
  void aStoppedTrialRunsItsHooksWithNoSignalAndKeepsItsLastPoint() {
    try (KatibClient katib = KatibClient.local(home)) {
      Experiment experiment =
          katib.tune(
              Rig.spec("told", 1).jvmOptions("-Xrs").build(),
              each -> {
                if (each.attempt() == 1) {
                  Runtime.getRuntime()
                      .addShutdownHook(
                          new Thread(
                              () -> {
                                each.reportMetric("loss", 2, 2);
                                Katib.flush();
                              }));
                  each.reportMetric("loss", 3, 1);
                  Thread.sleep(600_000);
                }
                each.reportMetric("loss", 1, 3);
              });
      Waits.until(
          () ->
              assertThat(experiment.result().trials())
                  .anyMatch(trial -> !trial.history("loss").isEmpty()));
      experiment.stop();

      assertThat(experiment.resume().await().best().history("loss"))
          .map(MetricPoint::value)
          .containsExactly(3.0, 2.0, 1.0);
    }
  }

  @Test
  void aStuckShutdownHookCostsNoResult() {
    try (KatibClient katib = KatibClient.local(home)) {
      TrialResult trial =
          katib
              .tune(
                  Rig.spec("hooked", 1).env("KATIB4J_FLUSH_TIMEOUT", "8").build(),
                  each -> {
                    Runtime.getRuntime()
                        .addShutdownHook(new Thread(new Semaphore(0)::acquireUninterruptibly));
                    each.reportMetric("loss", 1);
                  })
              .await()
              .best();

      assertThat(trial.log()).contains("shutdown hook has not returned");
    }
  }

  @Test
  void parallelTrialsShareTheMachine() {
    TuneSpec spec =
        TuneSpec.builder("shares")
            .parameter("x", Search.uniform(0, 1))
            .minimize("cores")
            .additionalMetrics("heap")
            .maxTrials(2)
            .parallelTrials(2)
            .build();

    try (KatibClient katib = KatibClient.local(home)) {
      TrialResult trial =
          katib
              .tune(
                  spec,
                  each ->
                      each.reportMetrics(
                          Map.of(
                              "cores",
                              Runtime.getRuntime().availableProcessors(),
                              "heap",
                              Runtime.getRuntime().maxMemory())))
              .await()
              .best();

      assertThat((int) trial.objective())
          .isEqualTo(Math.max(1, Runtime.getRuntime().availableProcessors() / 2));
      assertThat(trial.metrics().get("heap"))
          .isLessThan(
              java.lang.management.ManagementFactory.getPlatformMXBean(
                          com.sun.management.OperatingSystemMXBean.class)
                      .getTotalMemorySize()
                  / 2.0);
    }
  }

  private static void die(Trial trial) throws Exception {
    System.out.println("last words");
    trial.reportMetric("loss", 1);
    switch (trial.getString("fault")) {
      case "exit" -> System.exit(0);
      case "halt" -> Runtime.getRuntime().halt(7);
      case "crash" -> {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        java.lang.reflect.Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        type.getMethod("putAddress", long.class, long.class).invoke(instance.get(null), 0L, 0L);
      }
      case "memory" ->
          trial.reportMetric(
              "loss",
              Stream.generate(() -> new long[1 << 16])
                  .limit(1 << 20)
                  .collect(Collectors.toList())
                  .size());
      case "kill" ->
          new ProcessBuilder("sh", "-c", "kill -9 " + ProcessHandle.current().pid())
              .start()
              .waitFor();
      case "flood" -> Stream.generate(() -> "x".repeat(1 << 16)).forEach(System.out::println);
      case "hang" -> Thread.sleep(600_000);
      default -> {}
    }
  }
}
