package io.katib4j.tune.internal.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.KatibException;
import io.katib4j.internal.Trees;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.bundle.TrialJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutputsTest {
  @TempDir Path folder;

  @Test
  void aTrialsOutputIsCopiedBesideTheUsersFiles() throws Exception {
    Path target = folder.resolve("a/b");
    try (KatibClient katib = KatibClient.inProcess()) {
      TrialResult best =
          katib
              .tune(
                  TuneSpec.builder("copy")
                      .parameter("x", Search.uniform(0, 1))
                      .minimize("loss")
                      .maxTrials(1)
                      .build(),
                  trial -> {
                    Path model = write(trial.outputDirectory().resolve("deep/model"), "weights");
                    Files.createSymbolicLink(trial.outputDirectory().resolve("latest"), model);
                    trial.reportMetric("loss", 1);
                  })
              .quiet()
              .await()
              .best();
      assertThat(best.copyOutputTo(target)).isEqualTo(target);
      write(target.resolve("deep/model"), "older");
      write(target.resolve("notes"), "mine");
      best.copyOutputTo(target);

      for (Path inside : List.of(best.outputDirectory(), best.outputDirectory().resolve("x/y"))) {
        assertThatThrownBy(() -> best.copyOutputTo(inside))
            .isInstanceOf(IllegalArgumentException.class)
            .hasMessageContaining("within the output");
      }
      assertThatThrownBy(() -> best.copyOutputTo(target.resolve("notes")))
          .hasMessageContaining("notes is a file");
      assertThatThrownBy(() -> best.copyOutputTo(null)).hasMessage("folder is null");
      assertThat(names(best.outputDirectory())).containsExactly("deep", "deep/model", "latest");
      katib.delete("copy");
    }
    assertThat(names(target)).containsExactly("deep", "deep/model", "latest", "notes");
    assertThat(target.resolve("deep/model")).hasContent("weights");
    assertThat(target.resolve("latest")).hasContent("weights");
    assertThat(target.resolve("notes")).hasContent("mine");
  }

  @Test
  void aCopyThatBreaksOffOrDoesNotFitChangesNothing() throws Exception {
    write(folder.resolve("model"), "older");
    write(folder.resolve("plots/loss"), "");
    assertThatThrownBy(
            () ->
                Outputs.fill(
                    folder,
                    target -> {
                      write(target.resolve("model"), "half");
                      write(target.resolveSibling("output.tar"), "");
                      throw new IOException("No space left");
                    }))
        .isInstanceOf(KatibException.class)
        .hasMessageContainingAll(folder.toString(), "No space left");
    assertThatThrownBy(() -> Outputs.fill(folder, files("model", "plots")))
        .hasMessageContaining("plots is a folder");
    assertThatThrownBy(() -> Outputs.fill(folder, files("a", "model/b")))
        .hasMessageContaining("model is a file");
    assertThat(names(folder)).containsExactly("model", "plots", "plots/loss");
    assertThat(folder.resolve("model")).hasContent("older");
  }

  @Test
  void aTrialHasOneTemporaryCopyWhichFollowsItsOutput() throws Exception {
    Path first = Outputs.temporary("key/t1", files("epoch-1/weights", "model"));
    write(first.resolve("unzipped"), "mine");
    assertThat(Outputs.temporary("key/t1", files("epoch-2/weights", "model/part")))
        .isEqualTo(first);
    assertThat(names(first))
        .containsExactly("epoch-2", "epoch-2/weights", "model", "model/part", "unzipped");
    assertThat(Outputs.temporary("key/t2", files())).isNotEqualTo(first).isEmptyDirectory();

    Trees.delete(first);
    assertThat(names(Outputs.temporary("key/t1", files("model")))).containsExactly("model");
  }

  @Test
  void noTemporaryOrHalfMadeCopyOutlivesTheJvm() throws Exception {
    Process child =
        new ProcessBuilder(
                TrialJvm.localJava(),
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + folder,
                "-cp",
                System.getProperty("java.class.path"),
                Exits.class.getName(),
                folder.resolve("chosen").toString())
            .redirectErrorStream(true)
            .start();
    assertThat(new String(child.getInputStream().readAllBytes(), UTF_8))
        .contains(folder.resolve("katib4j-output-").toString());
    assertThat(child.waitFor()).isEqualTo(7);
    assertThat(names(folder)).containsExactly("chosen");
  }

  private static Outputs.Source files(String... names) {
    return target -> {
      for (String name : names) {
        write(target.resolve(name), "new");
      }
    };
  }

  private static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  private static List<String> names(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.skip(1).map(path -> Disk.relative(root, path)).sorted().toList();
    }
  }

  static final class Exits {
    public static void main(String[] args) {
      System.out.println(Outputs.temporary("t", files("model")));
      Outputs.fill(
          Path.of(args[0]),
          target -> {
            write(target.resolve("half"), "");
            System.exit(7);
          });
    }
  }
}
