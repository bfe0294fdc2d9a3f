package io.katib4j.compat.backend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What local trials share, and what they leave behind. */
@Tag("full")
class LocalStoreIT {
  @TempDir Path folder;

  @Test
  void dataIsStoredOnceAndNoTrialChangesItForAnother() throws IOException {
    Path data = Files.writeString(folder.resolve("d.txt"), "x");
    try (KatibClient katib = KatibClient.local(folder.resolve("home"))) {
      for (int trials = 2; trials > 0; trials--) {
        ExperimentResult result =
            katib
                .tune(
                    Rig.spec("data", trials).file("d", data).build(),
                    trial -> {
                      trial.reportMetric("loss", Files.size(trial.file("d")));
                      if (Files.isWritable(trial.file("d"))) {
                        Files.writeString(trial.file("d"), "longer");
                      } else {
                        Files.delete(trial.file("d"));
                      }
                    })
                .await();
        assertThat(result.trials()).hasSize(trials).map(TrialResult::objective).containsOnly(1.0);
      }
    }
    String stored = "home/experiments/%s/bundle/data/0/d.txt";
    assertThat(
            Files.isSameFile(
                folder.resolve(stored.formatted("data")),
                folder.resolve(stored.formatted("data-2"))))
        .isTrue();
    assertThat(folder.resolve("home/experiments/data/scratch")).doesNotExist();
  }

  @Test
  void noProcessOutlivesItsTrial() {
    try (KatibClient katib = KatibClient.local(folder)) {
      TrialResult best =
          katib
              .tune(
                  Rig.spec("kids", 1).build(),
                  trial -> {
                    Process shell =
                        new ProcessBuilder("sh", "-c", "sleep 60 >/dev/null & echo $!").start();
                    trial.reportMetric("loss", Long.parseLong(shell.inputReader().readLine()));
                    ProcessBuilder unmarked = new ProcessBuilder("sleep", "60");
                    unmarked.environment().clear();
                    trial.reportMetric("loss", unmarked.start().pid());
                  })
              .await()
              .best();
      assertThat(best.history("loss")).hasSize(2);
      Waits.until(
          () ->
              assertThat(best.history("loss"))
                  .noneMatch(
                      pid ->
                          ProcessHandle.of((long) pid.value())
                              .flatMap(each -> each.info().command())
                              .isPresent()));
    }
  }

  @Test
  void aFolderThatTheLocaleCannotSpellIsRefused() throws Exception {
    String script =
        "cd \"$1\" && d=$(printf 'jos\\303\\251') && mkdir $d && cd $d && LC_ALL=C exec \"$2\" -cp"
            + " \"$3\" \"$4\"";
    Process process =
        new ProcessBuilder(
                "sh",
                "-c",
                script + " 2>&1",
                "sh",
                folder.toString(),
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                Command.join(Checkout.TUNE_PATH)
                    + ":"
                    + Path.of(
                        Opener.class.getProtectionDomain().getCodeSource().getLocation().toURI()),
                Opener.class.getName())
            .start();
    assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
        .contains("locale", "LC_ALL");
    Command.of("sh", "-c", "rmdir \"$0\"/jos*", folder).succeed();
  }

  /** Opens the default folder. */
  public static final class Opener {
    private Opener() {}

    public static void main(String[] args) {
      KatibClient.local().close();
    }
  }
}
