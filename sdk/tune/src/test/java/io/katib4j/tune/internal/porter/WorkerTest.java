package io.katib4j.tune.internal.porter;

import static io.katib4j.tune.TrialState.FAILED;
import static io.katib4j.tune.TrialState.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A real worker, started from the porter's jar alone, with real trials and a real driver. */
@Timeout(120)
class WorkerTest {
  @TempDir Path folder;

  @Test
  void aFreshTrialSeesNothingOfTheLast() throws Exception {
    try (SmallPool pool = pool("litter", "look", "throw")) {
      Files.writeString(pool.scratch("w").resolve("mounted"), "the user's");
      Process worker = pool.worker("w", Map.of("SIZE", "is ${trialParameters.act}"));

      List<TrialRecord> trials = pool.finish();
      assertThat(trials).map(TrialRecord::state).containsExactly(SUCCEEDED, SUCCEEDED, FAILED);
      assertThat(pool.log(1))
          .isEqualTo("is look: trial 1 of its JVM, output [], data [file], shipped, orphans 0\n");
      assertThat(pool.scratch("w").toFile().list()).containsOnly("mounted", ".javacpp");
      assertThat(pool.archive.output(trials.get(0)).resolve("model")).hasContent("litter");
      assertThat(trials.get(2).message()).contains("IllegalStateException: as asked");
      assertThat(pool.fetched).containsExactlyInAnyOrder("", "jar", "data", "data");
      assertThat(worker.waitFor()).isZero();
    }
  }

  @Test
  void aReusedJvmHasEachTrialsLogToItselfAndIsReplacedAfterADeath() throws Exception {
    try (SmallPool pool = pool("print", "look", "swell", "look-again")) {
      pool.worker("w", Map.of(TrialPlan.REUSE_VARIABLE, "true"));

      assertThat(pool.finish()).map(TrialRecord::state).containsOnly(SUCCEEDED);
      assertThat(pool.log(0)).isEqualTo("x".repeat(300_000));
      assertThat(pool.log(1)).startsWith("null: trial 2 of its JVM, output []");
      assertThat(pool.log(3)).startsWith("null: trial 2 of its JVM");
    }
  }

  @Test
  void aContainerThatIsKilledFailsItsTrialAloneAndKeepsTheBundle() throws Exception {
    try (SmallPool pool = pool("hang", "look")) {
      killAtCheckpoint(pool);
      pool.worker("w", Map.of());

      List<TrialRecord> trials = pool.finish();
      assertThat(trials).map(TrialRecord::state).containsExactly(FAILED, SUCCEEDED);
      assertThat(trials.get(0).message()).contains("OOMKilled", "memory(");
      assertThat(pool.log(0)).isEqualTo("hangs\n");
      assertThat(pool.fetched).containsExactlyInAnyOrder("", "", "jar", "data");
    }
  }

  @Test
  void aContainerThatComesBackAfterItsLeaseStillGivesTheCause() throws Exception {
    try (SmallPool pool = pool("hang", "look")) {
      killAtCheckpoint(pool);
      pool.lapse();
      pool.worker("w", Map.of());

      List<TrialRecord> trials = pool.finish();
      assertThat(trials).map(TrialRecord::state).containsExactly(FAILED, SUCCEEDED);
      assertThat(trials.get(0).message()).contains("OOMKilled", "attempt 2");
    }
  }

  @Test
  void classesAreArchivedOnlyForEnoughTrialsToCome() throws Exception {
    try (SmallPool pool = pool("a", "b", "c", "d")) {
      pool.worker("w", Map.of());

      assertThat(pool.finish()).map(TrialRecord::state).containsOnly(SUCCEEDED);
      assertThat(folder.resolve("w/work/classes")).doesNotExist();
    }
    Path longer = Files.createDirectory(folder.resolve("longer"));
    String[] acts = "hang a b c d e f g h".split(" ", -1);
    try (SmallPool pool = new SmallPool(longer, new Acts(), 1, null, acts)) {
      pool.worker("w", Map.of());
      pool.awaitCheckpoint();

      assertThat(longer.resolve("w/work/classes")).isNotEmptyDirectory();
    }
  }

  @Test
  void anEvictedTrialGoesOnFromItsCheckpointThoughTheDriverWasAway() throws Exception {
    try (SmallPool pool = pool("hang")) {
      Process first = pool.worker("w", Map.of());
      pool.awaitCheckpoint();
      pool.dropCalls.set(4);
      first.toHandle().destroy();
      assertThat(first.waitFor()).isEqualTo(ExitCodes.TERMINATED);
      pool.worker("other", Map.of());

      assertThat(pool.finish()).map(TrialRecord::state).containsExactly(SUCCEEDED);
      assertThat(pool.dropCalls.get()).isNegative();
      assertThat(pool.log(0)).startsWith("hangs\n").endsWith("goes on from hang\n");
    }
  }

  @Test
  void ranksMeetAndAnOutputThatIsRefusedCostsNoScore() throws Exception {
    try (SmallPool pool = new SmallPool(folder, new Acts(), 2, null, "write")) {
      pool.full = true;
      pool.worker("one", Map.of());
      pool.worker("two", Map.of());

      TrialRecord trial = pool.finish().get(0);
      assertThat(trial.state()).isEqualTo(SUCCEEDED);
      assertThat(trial.objective(pool.study.goal())).isEqualTo(2);
      assertThat(trial.message()).contains(Porter.OUTPUT_LOST, "the claim is full");
    }
  }

  @Test
  void aTimeoutEndsTheJvm() throws Exception {
    try (SmallPool pool = new SmallPool(folder, new Acts(), 1, 1L, "hang")) {
      pool.worker("w", Map.of());

      assertThat(pool.finish().get(0).message()).startsWith("The trial timed out");
    }
  }

  private static void killAtCheckpoint(SmallPool pool) throws IOException, InterruptedException {
    Process first = pool.worker("w", Map.of());
    pool.awaitCheckpoint();
    SmallPool.kill(first);
  }

  private SmallPool pool(String... acts) throws IOException {
    return new SmallPool(folder, new Acts(), 1, null, acts);
  }

  private static final class Acts implements Objective {
    private static final long serialVersionUID = 1L;
    private static int trials;

    @Override
    public void run(Trial trial) throws Exception {
      trials++;
      String act = trial.getString("act");
      Path scratch = Path.of(System.getenv(Porter.SCRATCH_VARIABLE));
      Path data = trial.file("file");
      Path model = trial.outputDirectory().resolve("model");
      if (act.equals("litter")) {
        Files.createDirectories(scratch.resolve(".javacpp"));
        Files.createDirectories(scratch.resolve("locked/inside"));
        scratch.resolve("locked").toFile().setReadable(false, false);
        Files.delete(data);
        Files.writeString(data, "changed by a trial");
        Files.writeString(data.resolveSibling("added"), "");
        new ProcessBuilder("sh", "-c", "sleep 600 &", scratch.toString()).start().waitFor();
      } else if (act.startsWith("look")) {
        System.out.printf(
            "%s: trial %d of its JVM, output %s, data %s, %s, orphans %d%n",
            System.getenv("SIZE"),
            trials,
            List.of(trial.outputDirectory().toFile().list()),
            List.of(data.getParent().toFile().list()),
            Files.readString(data),
            ProcessHandle.allProcesses().filter(each -> isSleeperOf(each, scratch)).count());
      } else if (act.equals("throw")) {
        throw new IllegalStateException("as asked");
      } else if (act.equals("print")) {
        System.out.print("x".repeat(300_000));
      } else if (act.equals("swell") && trials > 1) {
        throw new OutOfMemoryError("of what the others left");
      } else if (act.equals("hang") && trial.attempt() > 1) {
        System.out.println("goes on from " + Files.readString(model));
      }
      Files.writeString(model, act);
      if (act.equals("hang") && trial.attempt() == 1) {
        System.out.println("hangs");
        trial.checkpoint();
        Thread.sleep(600_000);
      }
      trial.reportMetric("loss", trial.peers().size());
    }

    private static boolean isSleeperOf(ProcessHandle process, Path scratch) {
      try {
        return process.info().command().orElse("").endsWith("sleep")
            && Files.readString(Path.of("/proc/" + process.pid() + "/environ"))
                .contains(scratch.toString());
      } catch (IOException e) {
        return false;
      }
    }
  }
}
