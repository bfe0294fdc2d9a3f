package io.katib4j.tune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import io.katib4j.testing.FixedTrial;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TemporaryOutputsTest {
  @Test
  void onlyTheWinnersOutputsOutlastTheJvm(@TempDir Path temporary) throws Exception {
    Process program =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + temporary,
                "-cp",
                System.getProperty("java.class.path"),
                Program.class.getName())
            .redirectErrorStream(true)
            .start();

    String said = new String(program.getInputStream().readAllBytes(), UTF_8);
    assertThat(program.waitFor()).as(said).isZero();
    List<Path> left;
    try (Stream<Path> paths = Files.walk(temporary)) {
      left = paths.skip(1).toList();
    }
    List<String> models = new ArrayList<>();
    for (Path each : left) {
      if (Files.isRegularFile(each)) {
        models.add(Files.readString(each));
      } else {
        assertThat(each).isNotEmptyDirectory();
      }
      if (temporary.equals(each.getParent())) {
        assertThat(said).contains(each.toString());
      }
    }
    assertThat(models.stream().distinct())
        .containsExactlyInAnyOrder("plain 1", "front 1", "front 2", "repeated 1");
    assertThat(models).filteredOn("repeated 1"::equals).hasSizeGreaterThan(1);
  }

  static final class Program {
    private Program() {}

    public static void main(String[] args) throws Exception {
      FixedTrial.of(Map.of("x", 1)).run(saving("fixed"));
      try (KatibClient katib = KatibClient.inProcess()) {
        run(katib, spec(), saving("plain"));
        run(katib, spec().minimize("size"), saving("front"));
        run(katib, spec().repeats(3).maxTrials(9), saving("repeated"));
        run(
            katib,
            spec(),
            trial -> trial.reportMetric("loss", trial.outputDirectory().getNameCount()));
        katib.delete(run(katib, spec(), saving("deleted")).name());
      }
    }

    private static TuneSpec.Builder spec() {
      return TuneSpec.builder("kept")
          .parameter("x", Search.integer(1, 3))
          .algorithm(Algorithm.named("grid"))
          .minimize("loss")
          .maxTrials(3);
    }

    private static Objective saving(String name) {
      return trial -> {
        int x = trial.getInt("x");
        Files.writeString(trial.outputDirectory().resolve("model"), name + " " + x);
        trial.reportMetric("loss", x);
        trial.reportMetric("size", Math.abs(x - 2));
      };
    }

    private static ExperimentResult run(
        KatibClient katib, TuneSpec.Builder spec, Objective objective) {
      ExperimentResult result = katib.tune(spec.build(), objective).quiet().await();
      System.out.println(result);
      return result;
    }
  }
}
