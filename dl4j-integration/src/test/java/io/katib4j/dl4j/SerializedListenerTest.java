package io.katib4j.dl4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.testing.FixedTrial;
import io.katib4j.testing.InMemoryReporter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.Map;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.dataset.DataSet;

/** The listener as DL4J's parameter averaging on Spark uses it. */
class SerializedListenerTest {
  private final DataSet data = Models.classes(3, 1);
  private final InMemoryReporter reported = new InMemoryReporter();
  private final KatibListener listener =
      KatibListener.builder().reporter(reported).validation(data).build();
  private final MultiLayerNetwork network = Models.classifier(3);

  @Test
  void copiesTrainAndTheOriginalReportsTheResult() throws Exception {
    for (int epoch = 1; epoch <= 2; epoch++) {
      MultiLayerNetwork worker = network.clone();
      worker.setListeners(copy());
      worker.fit(data);
      network.setParameters(worker.params());

      assertThatThrownBy(listener::endEpoch).hasMessageContaining("onEpochEnd(sparkNetwork");

      listener.onEpochEnd(network);

      assertThat(reported.names()).doesNotContain("loss");
      assertThat(reported.last("accuracy"))
          .isEqualTo(worker.evaluate(Models.batches(data)).accuracy());
    }
  }

  @Test
  void inATrialItsEpochsHaveTheirSteps() throws Exception {
    InMemoryReporter metrics =
        FixedTrial.of(Map.of())
            .run(
                trial -> {
                  KatibListener own = KatibListener.builder().validation(data).build();
                  own.onEpochEnd(network);
                  own.onEpochEnd(network);
                  assertThatThrownBy(() -> KatibListener.builder().build().onEpochEnd(network))
                      .hasMessageContaining("validation(...)");
                });

    assertThat(metrics.steps("accuracy")).containsExactly(1L, 2L);
  }

  @Test
  void aCopyThatIsAskedToReportSaysSoBeforeItTrains() throws Exception {
    network.addListeners(copy());

    assertThatThrownBy(() -> network.fit(Models.batches(data)))
        .hasMessageContaining("inside the objective");
    assertThat(network.getIterationCount()).isZero();
  }

  private KatibListener copy() throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(listener);
    }
    return (KatibListener)
        new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
  }
}
