package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.KatibException;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is left of a local experiment when its driver or its disk gives out. */
@Tag("full")
class StoredExperimentsIT {
  @TempDir Path folder;

  private Path home() {
    return folder.resolve("home");
  }

  private Path gate() {
    return folder.resolve("gate");
  }

  private Command driver() throws IOException {
    return Command.main(Checkout.TUNE_PATH, Driver.class, home(), gate()).start();
  }

  /** Waits until the last two trials are at the gate, and returns their processes. */
  private static List<ProcessHandle> awaitGate(KatibClient katib) {
    Waits.until(
        () ->
            assertThat(katib.get("lasting").result().trials())
                .hasSize(4)
                .allMatch(trial -> trial.log().contains("pid")));
    return katib.get("lasting").result().trials().stream()
        .filter(trial -> trial.number() > 2)
        .map(
            trial ->
                ProcessHandle.of(Long.parseLong(trial.log().replaceAll("\\D", ""))).orElseThrow())
        .toList();
  }

  /** An orphan stays a zombie, with no command, where nothing reaps it. */
  private static void awaitGone(List<ProcessHandle> children) {
    Waits.until(
        () ->
            assertThat(children)
                .noneMatch(child -> child.isAlive() && child.info().command().isPresent()));
  }

  private static void assertWhole(ExperimentResult result, int trials) {
    assertThat(result.trials())
        .as("%s", result)
        .hasSize(trials)
        .allSatisfy(
            trial ->
                assertThat(trial.history("loss"))
                    .map(MetricPoint::value)
                    .containsExactly(trial.getDouble("x")));
  }

  @ParameterizedTest(name = "forcibly: {0}")
  @ValueSource(booleans = {true, false})
  void anEndedDriverLeavesNoChildAndAnExperimentThatResumes(boolean forcibly) throws Exception {
    try (Command driver = driver();
        KatibClient katib = KatibClient.local(home())) {
      List<ProcessHandle> children = awaitGate(katib);
      Experiment experiment = katib.get("lasting");
      List<Map<String, String>> chosen = experiment.suggestions();
      assertThatThrownBy(experiment::resume)
          .isInstanceOf(KatibException.class)
          .hasMessageContaining("running");

      if (forcibly) {
        driver.process().destroyForcibly();
      } else {
        driver.process().destroy();
      }
      driver.process().waitFor();
      awaitGone(children);

      assertThat(experiment.result().state()).isEqualTo(ExperimentState.INTERRUPTED);
      assertThat(experiment.result().trials())
          .filteredOn(trial -> trial.state() == TrialState.SUCCEEDED)
          .hasSize(2);
      Files.createFile(gate());
      assertWhole(experiment.resume().await(), 4);
      assertThat(experiment.suggestions()).isEqualTo(chosen);
      assertWhole(experiment.setMaxTrials(5).await(), 5);
    }
  }

  @ParameterizedTest(name = "once {0} exists")
  @ValueSource(strings = {"experiment.json", "trials/1", "trials/1/metrics.json", "trials/4"})
  void aKillDuringAWriteLosesNoFinishedTrial(String file) throws Exception {
    Files.createFile(gate());
    String told;
    try (Command driver = driver()) {
      while (!Files.exists(home().resolve("experiments/lasting/" + file))
          && driver.process().isAlive()) {
        Thread.sleep(1);
      }
      driver.process().destroyForcibly().waitFor();
      told = driver.err();
    }

    try (KatibClient katib = KatibClient.local(home())) {
      Experiment experiment = katib.get("lasting");
      assertThat(experiment.result().trials())
          .filteredOn(trial -> trial.state() == TrialState.SUCCEEDED)
          .hasSizeGreaterThanOrEqualTo(
              (int) told.lines().filter(line -> line.contains(" SUCCEEDED ")).count());
      assertWhole(experiment.resume().await(), 4);
    }
  }

  @Test
  void aTrialCutShortAfterTheGoalWasReachedRunsAgain() throws IOException {
    String gate = gate().toString();
    try (KatibClient katib = KatibClient.local(home())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("goal", 9).parallelTrials(2).goal(1).build(),
              trial -> {
                while (!trial.name().endsWith("t1") && !Files.exists(Path.of(gate))) {
                  Thread.sleep(50);
                }
                trial.reportMetric("loss", 0);
              });
      Waits.until(() -> assertThat(experiment.result().best().number()).isEqualTo(1));
    }
    Files.createFile(gate());

    try (KatibClient katib = KatibClient.local(home())) {
      assertThat(katib.get("goal").resume().await().trials())
          .extracting(TrialResult::state)
          .containsExactly(TrialState.SUCCEEDED, TrialState.SUCCEEDED);
    }
  }

  @Test
  void closeEndsTheChildren() {
    List<ProcessHandle> children;
    try (KatibClient katib = KatibClient.local(home())) {
      Driver.start(katib, gate().toString());
      children = awaitGate(katib);
    }

    assertThat(children).hasSize(2).noneMatch(ProcessHandle::isAlive);
  }

  /** It needs the rig only for the right to mount a small disk. */
  @Test
  @Tag("rig")
  void aFullDiskStopsTheRunAndLosesNoFinishedTrial() throws Exception {
    Command.of("mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", Files.createDirectory(home()))
        .succeed();
    try (KatibClient katib = KatibClient.local(home())) {
      Experiment experiment = Driver.start(katib, gate().toString());
      awaitGate(katib);
      assertThatThrownBy(() -> Files.write(home().resolve("ballast"), new byte[128 << 20]))
          .hasMessageContaining("No space");
      Files.createFile(gate());

      assertThatThrownBy(experiment::await)
          .isInstanceOf(KatibException.class)
          .hasMessageContainingAll("No space", "resume()");

      Files.delete(home().resolve("ballast"));
      assertWhole(experiment.resume().await(), 4);
    } finally {
      Command.of("umount", "-l", home()).succeed();
    }
  }

  @Test
  void aNewerFormatIsRefusedAndLeftAlone() throws Exception {
    Path file =
        Files.createDirectories(home().resolve("experiments/future")).resolve("experiment.json");
    String content = "{\"format\": 99, \"spec\": \"of another shape\"}";
    Files.writeString(file, content);

    try (KatibClient katib = KatibClient.local(home())) {
      assertThatThrownBy(() -> katib.get("future"))
          .isInstanceOf(KatibException.class)
          .hasMessageContainingAll("version 99", "Upgrade");
    }
    assertThat(file).hasContent(content);
  }
}
