package io.katib4j.dl4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.dataset.DataSet;

class UnreportedTest {
  @Test
  void trainingThatNoEpochEndedIsReportedAtExit() throws Exception {
    Process program =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Program.class.getName())
            .redirectErrorStream(true)
            .start();

    assertThat(new String(program.getInputStream().readAllBytes(), UTF_8))
        .containsOnlyOnce(" accuracy=")
        .doesNotContain("did not report");
    assertThat(program.waitFor()).isZero();
  }

  static final class Program {
    private Program() {}

    public static void main(String[] args) {
      DataSet data = Models.classes(3, 1);
      MultiLayerNetwork network = Models.classifier(3);
      network.addListeners(KatibListener.builder().validation(data).build());
      network.fit(data);
    }
  }
}
