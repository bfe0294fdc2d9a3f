package io.katib4j.dl4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.testing.FixedTrial;
import io.katib4j.testing.InMemoryReporter;
import java.nio.file.Path;
import java.util.Map;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BestModelTest {
  /** Trains a fold that scores {@code score}, and that can be told by its number of classes. */
  private static void fold(KatibListener.Builder listener, int classes, double score) {
    MultiLayerNetwork network = Models.classifier(classes);
    network.addListeners(listener.function("score", Model.class, model -> score).build());
    network.fit(Models.batches(Models.classes(classes, 1)));
  }

  private static KatibListener.Builder highest() {
    return KatibListener.builder().saveHighest("score");
  }

  private static int saved(Path folder) {
    return BestModel.multiLayerNetwork(folder).layerSize(1);
  }

  @Test
  void theFoldsOfATrialKeepTheirBestAndAnotherTrialStartsAfresh(@TempDir Path folder)
      throws Exception {
    FixedTrial.of(Map.of())
        .outputDirectory(folder)
        .run(
            trial -> {
              fold(highest(), 2, 0.5);
              fold(highest(), 3, 0.9);
              fold(highest(), 4, 0.7);
            });
    assertThat(saved(folder)).isEqualTo(3);

    FixedTrial.of(Map.of()).outputDirectory(folder).run(trial -> fold(highest(), 2, 0.1));
    assertThat(saved(folder)).isEqualTo(2);
  }

  @Test
  void outsideTuneTooAndAnotherCriterionGetsItsOwnFolder(@TempDir Path folder) {
    InMemoryReporter reporter = new InMemoryReporter();
    fold(highest().saveTo(folder).reporter(reporter), 2, 0.9);
    fold(highest().saveTo(folder.resolve(".")).reporter(reporter), 3, 0.5);
    fold(highest().saveLowest("score").saveTo(folder).reporter(reporter), 4, -5);

    assertThat(saved(folder)).isEqualTo(2);
    assertThat(saved(folder.resolve("lowest-score"))).isEqualTo(4);
  }
}
