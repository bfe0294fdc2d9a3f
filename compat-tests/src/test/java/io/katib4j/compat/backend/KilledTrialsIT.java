package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Katib;
import io.katib4j.Trial;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A driver and its trial that get SIGKILL at random moments, again and again. */
@Tag("full")
class KilledTrialsIT {
  private static final int KILLS = Integer.getInteger("kills", 4);

  @TempDir Path folder;

  @ParameterizedTest(name = "{0}, saves of {1} ms, saving first: {2}")
  @CsvSource({
    "checkpoint, 0, true",
    "checkpoint, 30, false",
    "steps, 30, true",
    "steps, 0, false",
    "both, 30, true"
  })
  void theHistoryIsExactlyOneToN(String style, int saveMillis, boolean savesFirst)
      throws Exception {
    Random random = new Random(style.hashCode() + saveMillis);
    Path home = folder.resolve("home");
    for (int kill = 1; kill <= KILLS; kill++) {
      Path started = folder.resolve("started-" + kill);
      try (Command driver =
          Command.main(
                  Checkout.TUNE_PATH, Resumer.class, home, folder, style, saveMillis, savesFirst)
              .start()) {
        awaitFile(started);
        Thread.sleep(random.nextInt(250));
        // Every other kill is aimed at a checkpoint that is being written.
        for (int look = 0;
            kill % 2 == 0 && !style.equals("steps") && look < 20_000 && !isInCheckpoint(home);
            look++) {
          LockSupport.parkNanos(50_000);
        }
        List<ProcessHandle> trials = driver.process().descendants().toList();
        // Frozen first, since a driver that saw the trial die would count that as its failure.
        Command.of("kill", "-STOP", driver.process().pid()).succeed();
        trials.forEach(ProcessHandle::destroyForcibly);
        driver.process().destroyForcibly().waitFor();
      }
    }
    Files.createFile(folder.resolve("last"));

    try (KatibClient katib = KatibClient.local(home)) {
      TrialResult trial = katib.get("killed").resume().await().best();
      int epochs = Integer.parseInt(Files.readString(trial.outputDirectory().resolve("epoch")));
      assertThat(trial.message()).contains("attempt " + (KILLS + 1));
      for (String metric : List.of("loss", "f1")) {
        assertThat(trial.history(metric))
            .extracting(MetricPoint::step)
            .isEqualTo(LongStream.rangeClosed(1, epochs).boxed().toList());
        assertThat(trial.history(metric)).allMatch(point -> point.value() == (double) point.step());
      }
    }
  }

  private static void awaitFile(Path file) throws InterruptedException {
    for (int i = 0; i < 24_000 && !Files.exists(file); i++) {
      Thread.sleep(5);
    }
    assertThat(file).exists();
  }

  private static boolean isInCheckpoint(Path home) {
    String[] names = home.resolve("experiments/killed/trials/1/output.checkpoint").toFile().list();
    return names != null && Arrays.stream(names).anyMatch(name -> name.startsWith("new-"));
  }

  /** Starts the experiment, or goes on with it. */
  public static final class Resumer {
    public static void main(String[] args) {
      String signals = args[1];
      String style = args[2];
      int saveMillis = Integer.parseInt(args[3]);
      boolean savesFirst = Boolean.parseBoolean(args[4]);
      try (KatibClient katib = KatibClient.local(Path.of(args[0]))) {
        (katib.list().isEmpty()
                ? katib.tune(
                    TuneSpec.builder("killed")
                        .parameter("x", Search.uniform(0, 1))
                        .minimize("loss")
                        .maxTrials(1)
                        .build(),
                    trial -> train(trial, Path.of(signals), style, saveMillis, savesFirst))
                : katib.get("killed").resume())
            .await();
      }
    }

    private static void train(
        Trial trial, Path signals, String style, int saveMillis, boolean savesFirst)
        throws Exception {
      boolean checkpoints = !style.equals("steps");
      Path saved = trial.outputDirectory().resolve("epoch");
      int done = Files.exists(saved) ? Integer.parseInt(Files.readString(saved)) : 0;
      if (checkpoints) {
        trial.checkpoint();
      }
      Files.createFile(signals.resolve("started-" + trial.attempt()));
      // With no checkpoint, a saved epoch may not have been reported, so it is reported again.
      int first = checkpoints ? done + 1 : Math.max(1, done);
      for (int epoch = first;
          epoch <= done + 3 || !Files.exists(signals.resolve("last"));
          epoch++) {
        Thread.sleep(10);
        if (savesFirst) {
          save(saved, epoch, saveMillis, checkpoints);
        }
        Map<String, Integer> metrics = Map.of("loss", epoch, "f1", epoch);
        if (style.equals("checkpoint")) {
          trial.reportMetrics(metrics);
        } else {
          trial.reportMetrics(metrics, epoch);
        }
        if (!savesFirst) {
          save(saved, epoch, saveMillis, checkpoints);
        }
        if (checkpoints) {
          trial.checkpoint();
        } else {
          Katib.flush();
        }
      }
    }

    /** In place, the file is empty while the save lasts. */
    private static void save(Path saved, int epoch, int millis, boolean inPlace) throws Exception {
      Path file = inPlace ? saved : saved.resolveSibling("epoch.new");
      Files.writeString(file, "");
      Thread.sleep(millis);
      Files.writeString(file, Integer.toString(epoch));
      if (!inPlace) {
        Files.move(file, saved, StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }
}
