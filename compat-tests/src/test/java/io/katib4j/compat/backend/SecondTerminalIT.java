package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.ExperimentLockedException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** This JVM watches and steers a local experiment that another process runs. */
@Tag("full")
class SecondTerminalIT {
  @TempDir Path home;

  private Command drive() throws Exception {
    return Command.main(Checkout.TUNE_PATH, Gated.class, home).start();
  }

  private static Experiment awaitPoints(KatibClient katib, int trials) {
    Waits.until(
        () ->
            assertThat(katib.get("gated").result().trials())
                .hasSize(trials)
                .allMatch(trial -> trial.latestMetrics().equals(Map.of("loss", 2.0))));
    return katib.get("gated").quiet();
  }

  @Test
  void itSeesPointsChangesTheBudgetAndStops() throws Exception {
    try (Command driver = drive();
        KatibClient katib = KatibClient.local(home);
        KatibClient third = KatibClient.local(home)) {
      Experiment experiment = awaitPoints(katib, 1);
      TrialResult first = experiment.result().trials().get(0);
      assertThat(first.history("loss")).map(MetricPoint::value).containsExactly(3.0, 2.0);
      assertThat(first.history("undeclared")).map(MetricPoint::value).containsExactly(7.0);
      assertThat(first.objective()).isNaN();
      assertThatThrownBy(() -> katib.delete("gated")).isInstanceOf(ExperimentLockedException.class);
      assertThatThrownBy(() -> experiment.setParallelTrials(9))
          .isInstanceOf(IllegalArgumentException.class);

      CompletableFuture<Experiment> racing =
          CompletableFuture.supplyAsync(() -> third.get("gated").setMaxTrials(2));
      experiment.setParallelTrials(2);
      racing.get(1, TimeUnit.MINUTES);
      awaitPoints(katib, 2);

      List<String> lines = new ArrayList<>();
      first.followLog(
          line -> {
            lines.add(line);
            home.resolve(first.name()).toFile().mkdir();
          });
      assertThat(lines).containsSubsequence("waiting", "done");
      assertThat(first.history("loss")).map(MetricPoint::value).containsExactly(3.0, 2.0, 1.0);

      assertThat(experiment.stop().result().state()).isEqualTo(ExperimentState.INTERRUPTED);
      assertThat(experiment.result().trials())
          .map(TrialResult::state)
          .containsExactly(TrialState.SUCCEEDED, TrialState.PENDING);
      assertThat(driver.process().waitFor(1, TimeUnit.MINUTES)).isTrue();
      assertThat(driver.process().exitValue()).isZero();

      Files.createFile(home.resolve("gated-t2"));
      assertThat(experiment.resume().await(Duration.ofMinutes(2)).trials())
          .map(TrialResult::objective)
          .containsExactly(1.0, 1.0);
    }
  }

  @Test
  @Tag("slow")
  void whatASuspendedDriverMissedNeverTakesEffect() throws Exception {
    try (Command driver = drive();
        KatibClient katib = KatibClient.local(home)) {
      Experiment experiment = awaitPoints(katib, 1);
      signal(driver, "STOP");
      try {
        assertThatThrownBy(experiment::stop)
            .isInstanceOf(KatibTimeoutException.class)
            .hasMessageContainingAll("Cannot stop the experiment gated", "withdrawn");
        assertThat(experiment.result().trials().get(0).history("loss")).hasSize(2);
      } finally {
        signal(driver, "CONT");
      }
      experiment.setMaxTrials(1);
      Files.createFile(home.resolve("gated-t1"));
      assertThat(experiment.await(Duration.ofMinutes(2)).state())
          .isEqualTo(ExperimentState.SUCCEEDED);
    }
  }

  private static void signal(Command driver, String name) throws Exception {
    String command = "kill -" + name + " " + driver.process().pid();
    assertThat(new ProcessBuilder("sh", "-c", command).start().waitFor()).isZero();
  }

  /** Each trial reports, and then waits for a file of its name. */
  static final class Gated {
    public static void main(String[] args) {
      String home = args[0];
      try (KatibClient katib = KatibClient.local(Path.of(home))) {
        katib
            .tune(
                TuneSpec.builder("gated")
                    .parameter("x", Search.uniform(0, 1))
                    .minimize("loss")
                    .maxTrials(4)
                    .parallelTrials(1)
                    .build(),
                trial -> {
                  trial.reportMetric("undeclared", 7);
                  trial.reportMetric("loss", 3);
                  trial.reportMetric("loss", 2);
                  System.out.println("waiting");
                  while (!Files.exists(Path.of(home, trial.name()))) {
                    Thread.sleep(50);
                  }
                  trial.reportMetric("loss", 1);
                  System.out.println("done");
                })
            .await();
      }
    }
  }
}
