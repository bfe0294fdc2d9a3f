package io.katib4j.tune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import io.katib4j.testing.FixedTrial;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TemporaryOutputsTest {
  @Test
  void outputsLastUntilTheJvmExits(@TempDir Path temporary) throws Exception {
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

    assertThat(new String(program.getInputStream().readAllBytes(), UTF_8)).endsWith("weights");
    assertThat(program.waitFor()).isZero();
    assertThat(temporary).isEmptyDirectory();
  }

  static final class Program {
    private Program() {}

    public static void main(String[] args) throws Exception {
      Objective objective =
          trial -> {
            Files.writeString(trial.outputDirectory().resolve("model"), "weights");
            trial.reportMetric("loss", 1);
          };
      FixedTrial.of(Map.of()).run(objective);
      TuneSpec spec =
          TuneSpec.builder("kept")
              .parameter("x", Search.uniform(0, 1))
              .minimize("loss")
              .maxTrials(1)
              .build();
      TrialResult best;
      try (KatibClient katib = KatibClient.inProcess()) {
        best = katib.tune(spec, objective).quiet().await().best();
      }
      System.out.print(Files.readString(best.outputDirectory().resolve("model")));
    }
  }
}
