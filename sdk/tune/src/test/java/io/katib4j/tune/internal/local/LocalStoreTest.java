package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.ExperimentLockedException;
import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Threads;
import io.katib4j.internal.Trees;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Experiments in a folder, with trials on threads. */
class LocalStoreTest {
  private static final Study STUDY =
      Studies.study("random", Studies.range("x", 0, 1))
          .withName("e")
          .withBudget(new Budget(1, 1, null));

  @TempDir Path home;
  private LocalBackend backend;

  @BeforeEach
  void open() {
    backend = new LocalBackend(home);
  }

  @AfterEach
  void close() {
    backend.close();
  }

  private Path folder() {
    return home.resolve("experiments/e");
  }

  private LocalRun create(Objective objective) throws IOException {
    Files.createDirectories(folder().getParent());
    Folders.claim(folder()).close();
    DiskArchive archive = new DiskArchive(folder());
    archive.create(STUDY, Map.of());
    return new LocalRun(
        "e",
        archive,
        (study, host) ->
            new ThreadLauncher(
                study, Map.of(), objective, archive, host, new AbandonedThreads(Clock.SYSTEM)),
        () -> {},
        new FakeClock());
  }

  private static Snapshot finish(Run run) throws InterruptedException {
    run.resume();
    return run.poll(Duration.ofSeconds(20));
  }

  private LocalRun finished(double loss) throws Exception {
    LocalRun run = create(trial -> trial.reportMetric("loss", loss));
    finish(run);
    return run;
  }

  @Test
  void aDeletedExperimentIsNeverServed() throws Exception {
    LocalRun other = finished(111);
    Run old = backend.find("e");
    TrialRecord trial = old.snapshot().best();
    other.delete();
    finished(222);
    assertThat(backend.find("e").snapshot().best().objective(STUDY.goal())).isEqualTo(222);
    for (Runnable call :
        List.<Runnable>of(
            old::snapshot,
            old::delete,
            () -> old.history(trial, "loss"),
            () -> old.log(trial, 0),
            () -> old.output(trial),
            () -> old.setBudget(Study::budget))) {
      assertThatThrownBy(call::run)
          .isInstanceOf(KatibException.class)
          .hasMessageContaining("deleted");
    }
    assertThat(backend.list()).containsExactly("e");
  }

  @Test
  void aRefusedCallChangesNothing() throws Exception {
    LocalRun run = finished(1);
    Closeable held = new DiskArchive(folder()).lock();
    try (held) {
      assertThatThrownBy(run::delete)
          .isInstanceOf(ExperimentLockedException.class)
          .hasMessageContaining("locked");
    }
    assertThatThrownBy(() -> backend.find("e").setBudget(study -> new Budget(5, 1, null)))
        .hasMessageContaining("code is missing");
    assertThat(run.snapshot().state()).isEqualTo(ExperimentState.SUCCEEDED);
    run.setBudget(study -> new Budget(study.budget().maxTrials() + 1, 1, null));
    assertThat(finish(run).trials()).hasSize(2);
  }

  @Test
  void racingBudgetChangesAllCount() throws Exception {
    LocalRun run = finished(1);
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      threads.add(
          Threads.daemon(
              "budget",
              () -> run.setBudget(study -> new Budget(study.budget().maxTrials() + 1, 1, null))));
    }
    for (Thread thread : threads) {
      thread.join();
    }
    assertThat(finish(run).trials()).hasSize(9);
  }

  @Test
  void aClosedBackendStartsNothing() {
    for (Backend closed : List.of(backend, new InProcessBackend())) {
      closed.close();
      assertThatThrownBy(() -> closed.start(STUDY, Map.of(), trial -> {}))
          .hasMessageContaining("closed");
      assertThat(closed.list()).isEmpty();
    }
  }

  @Test
  void aMovedFolderStopsTheRunAndIsNotMadeAgain() throws Exception {
    Path moved = folder().resolveSibling("moved");
    LocalRun run =
        create(
            trial -> {
              Files.move(folder(), moved);
              trial.reportMetric("loss", 1);
            });
    assertThatThrownBy(() -> finish(run))
        .isInstanceOf(ExperimentNotFoundException.class)
        .hasMessageContaining("is gone");
    run.close();
    assertThat(folder()).doesNotExist();
    assertThat(backend.find("moved").snapshot().state()).isEqualTo(ExperimentState.INTERRUPTED);
  }

  @Test
  void cleanRemovesAnAbandonedCopyButNoLiveOneAndNoResults() throws Exception {
    finished(1);
    Files.delete(folder().resolve("experiment.json"));
    Path copy = folder().resolveSibling("copy");
    Closeable held = Folders.claim(copy);
    try (held) {
      Files.createFile(Files.createDirectory(copy.resolve("bundle")).resolve("half"));
      backend.clean();
      assertThat(Folders.claim(copy)).isNull();
      assertThat(copy.resolve("bundle/half")).exists();
    }
    backend.clean();
    assertThat(Trees.list(folder().getParent())).containsExactly(folder());
    assertThat(backend.delete("e")).isTrue();
    assertThat(folder().getParent()).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({
    "experiment.json,\"parallelTrials\" : 1,\"parallelTrials\" : 0",
    "experiment.json,\"max\" : 1.0,\"max\" : -1.0",
    "trials/1/trial.json,\"number\" : 1,\"number\" : 2",
    "trials/1/trial.json,\"x\" : \",\"x\" : \"?",
    "trials/1/trial.json,loss,other",
    "trials/1/trial.json,{,",
    "trials/1/metrics.json,]],]",
    "trials/1/metrics.json,\"loss\",null",
    "trials/1/metrics.json,Z,?"
  })
  void aDamagedRecordIsNamedAndCanBeDeleted(String name, String text, String damage)
      throws Exception {
    LocalRun run = finished(1);
    Path file = folder().resolve(name);
    if (name.endsWith("metrics.json")) {
      Files.writeString(file, "[[\"2026-01-01T00:00:00Z\",\"loss\",\"1\"]]");
    }
    Files.writeString(
        file, Files.readString(file).replace(text, damage == null ? "" : damage) + " ");
    assertThatThrownBy(() -> run.history(run.snapshot().best(), "loss"))
        .isInstanceOf(KatibException.class)
        .hasMessageContaining(file + " is damaged");
    assertThat(backend.delete("e")).isTrue();
    assertThat(folder()).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut", "gone", "other"})
  void aLogThatIsNotWholeIsNamed(String damage) throws Exception {
    LocalRun run = finished(1);
    Path file = folder().resolve("trials/1/points.bin");
    byte[] whole = Files.readAllBytes(file);
    Files.delete(file);
    if (!damage.equals("gone")) {
      Files.write(
          file,
          damage.equals("cut") ? Arrays.copyOf(whole, whole.length - 1) : "other".getBytes(UTF_8));
    }

    assertThatThrownBy(() -> run.history(run.snapshot().best(), "loss"))
        .hasMessageContaining(file + " is damaged");
  }

  @Test
  void anErrorInDescribingAnErrorStillEndsTheTrial() throws Exception {
    Snapshot end =
        finish(
            create(
                trial -> {
                  throw new IllegalStateException() {
                    @Override
                    public String getMessage() {
                      throw new NoClassDefFoundError("gone");
                    }
                  };
                }));
    assertThat(end.trials()).map(TrialRecord::state).containsExactly(TrialState.FAILED);
  }

  @Test
  void anErrorInAWatcherBecomesAnOutcome() {
    List<Launcher.Outcome> outcomes = new ArrayList<>();
    new Launcher.Handover(outcomes::add)
        .deliver(
            () -> {
              throw new OutOfMemoryError("heap");
            });
    assertThat(outcomes).hasSize(1);
    assertThat(outcomes.get(0).failure()).contains("OutOfMemoryError");
  }
}
