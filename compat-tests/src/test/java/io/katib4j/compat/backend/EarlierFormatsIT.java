package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.KatibException;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.HalfDone;
import io.katib4j.compat.support.Released;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Folders that earlier releases' own jars left half done. */
@Tag("full")
class EarlierFormatsIT {
  @ParameterizedTest
  @EnumSource
  void aFolderOpensWholeAndResumes(Released release, @TempDir Path folder) throws Exception {
    Path home = folder.resolve("home");
    HalfDone left = new HalfDone(Files.createDirectory(folder.resolve("shared")));
    HalfDone.program(release, folder, "earlier", left.shared(), home).succeed();
    Path record = home.resolve("experiments/earlier/experiment.json");
    assertThat(new ObjectMapper().readTree(record.toFile()).path("format").asInt())
        .isEqualTo(release.format());
    Path launcher = record.resolveSibling("bundle/trial.jar");
    // Format 1 has no checkpoints, so its cut trial starts anew.
    List<Double> third =
        release == Released.FORMAT_1 ? List.of(39.5, 38.5, 37.5) : List.of(39.0, 38.0, 37.5);

    try (KatibClient katib = KatibClient.local(home)) {
      assertThat(katib.list()).containsExactly("earlier");
      ExperimentResult half = katib.get("earlier").result();
      assertThat(half.state()).isEqualTo(ExperimentState.INTERRUPTED);
      left.assertLeft(half, TrialState.PENDING);
      assertThat(half.trials().get(2).log()).contains("waits");
      katib.clean();
      // As a crash in the middle of a migration leaves it.
      Files.writeString(launcher.resolveSibling("trial.jar.tmp"), "half");

      ExperimentResult whole = left.resume(katib.get("earlier"));

      left.assertFinished(whole, third);
      assertThat(whole.trials().get(0).duration()).isEqualTo(half.trials().get(0).duration());
    }

    // Now the migrated bundle has another Katib4j again, and one that cannot run.
    try (FileSystem jar = FileSystems.newFileSystem(launcher)) {
      Files.writeString(jar.getPath("io/katib4j/internal/trial/TrialMain.class"), "other");
    }
    try (KatibClient katib = KatibClient.local(home)) {
      left.assertFinished(katib.get("earlier").result(), third);

      TrialResult sixth = katib.get("earlier").quiet().setMaxTrials(6).await().trials().get(5);

      assertThat(sixth.state()).isEqualTo(TrialState.EARLY_STOPPED);
      left.assertTrial(sixth, List.of(59.5, 58.5, 57.5));
    }
  }

  /** Before format 3, the only static fields that travel are those of JShell's package. */
  @ParameterizedTest
  @EnumSource(names = {"FORMAT_1", "FORMAT_2"})
  void aNotebooksVariablesStillReachItsTrials(Released release, @TempDir Path folder)
      throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Cell.java"),
            """
            package REPL;

            import io.katib4j.tune.*;
            import java.nio.file.Path;

            public class Cell {
              public static int level;

              public static void main(String[] args) {
                level = 7;
                try (KatibClient katib = KatibClient.local(Path.of("home"))) {
                  katib.tune(
                      TuneSpec.builder("cell").parameter("x", Search.uniform(0, 1))
                          .minimize("loss").maxTrials(1).build(),
                      trial -> trial.reportMetric("loss", level)).await();
                }
              }
            }
            """);
    Path classes = folder.resolve("classes");
    Command.compile(source, release.tunePath(), classes);
    Command.java(
            "-cp", Command.join(Checkout.concat(List.of(classes), release.tunePath())), "REPL.Cell")
        .in(folder)
        .succeed();

    try (KatibClient katib = KatibClient.local(folder.resolve("home"))) {
      assertThat(katib.get("cell").quiet().setMaxTrials(2).await().trials())
          .map(TrialResult::objective)
          .containsExactly(7.0, 7.0);
    }
  }

  @Test
  void aCommandResumesOnceItsDamagedJarIsRestored(@TempDir Path folder) throws Exception {
    Files.writeString(
        folder.resolve("train.sh"), "case $1 in 'a b') echo loss=1;; c) echo loss=2;; esac");
    Path source =
        Files.writeString(
            folder.resolve("Tune.java"),
            """
            import io.katib4j.*;
            import io.katib4j.tune.*;
            import java.nio.file.Path;

            class Tune {
              public static void main(String[] args) {
                try (KatibClient katib = KatibClient.local(Path.of("home"))) {
                  katib.tune(
                      TuneSpec.builder("command").parameter("kind", Search.choice("a b", "c"))
                          .file("script", Path.of("train.sh")).minimize("loss")
                          .algorithm(Algorithm.grid()).maxTrials(1).build(),
                      Objective.command("sh", "${trialFiles.script}", "${trialParameters.kind}")).await();
                }
              }
            }
            """);
    Command.java("-cp", Command.join(Released.FORMAT_3.tunePath()), source).in(folder).succeed();
    Files.delete(folder.resolve("train.sh"));
    Path bundle = folder.resolve("home/experiments/command/bundle");
    byte[] launcher = Files.readAllBytes(bundle.resolve("trial.jar"));
    Path jar = bundle.resolve("lib").resolve(Released.FORMAT_3.tunePath().get(0).getFileName());
    Path aside = Files.move(jar, folder.resolve("aside"));

    try (KatibClient katib = KatibClient.local(folder.resolve("home"))) {
      assertThatThrownBy(() -> katib.get("command").quiet().setMaxTrials(2).await())
          .isInstanceOf(KatibException.class)
          .hasMessageContainingAll(jar.toString(), "Restore");
      assertThat(bundle.resolve("trial.jar")).hasBinaryContent(launcher);
      Files.move(aside, jar);

      assertThat(katib.get("command").quiet().setMaxTrials(2).await().trials())
          .map(trial -> trial.getString("kind") + trial.objective())
          .containsExactlyInAnyOrder("a b1.0", "c2.0");
    }
  }
}
