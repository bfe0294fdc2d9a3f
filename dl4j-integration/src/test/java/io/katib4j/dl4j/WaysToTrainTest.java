package io.katib4j.dl4j;

import static io.katib4j.dl4j.Models.batches;
import static io.katib4j.dl4j.Models.classes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.KatibException;
import io.katib4j.testing.FixedTrial;
import io.katib4j.testing.InMemoryReporter;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.deeplearning4j.earlystopping.EarlyStoppingConfiguration;
import org.deeplearning4j.earlystopping.saver.InMemoryModelSaver;
import org.deeplearning4j.earlystopping.scorecalc.DataSetLossCalculator;
import org.deeplearning4j.earlystopping.termination.MaxEpochsTerminationCondition;
import org.deeplearning4j.earlystopping.trainer.EarlyStoppingTrainer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.NeuralNetwork;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.parallelism.ParallelWrapper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.factory.Nd4j;

class WaysToTrainTest {
  private static final DataSet DATA = classes(3, 1);

  /** Ways to train for three epochs, given the model, its data and the listener. */
  enum Way {
    ITERATOR,
    EARLY_STOPPING_TRAINER,
    BY_HAND,
    PARALLEL_WRAPPER;

    void train(MultiLayerNetwork network, DataSet data, KatibListener listener) {
      network.addListeners(listener);
      switch (this) {
        case ITERATOR -> network.fit(batches(data), 3);
        case EARLY_STOPPING_TRAINER ->
            new EarlyStoppingTrainer(
                    new EarlyStoppingConfiguration.Builder<MultiLayerNetwork>()
                        .epochTerminationConditions(new MaxEpochsTerminationCondition(3))
                        .scoreCalculator(new DataSetLossCalculator(batches(data), true))
                        .modelSaver(new InMemoryModelSaver<>())
                        .build(),
                    network,
                    batches(data))
                .fit();
        case BY_HAND ->
            IntStream.range(0, 3)
                .forEach(
                    epoch -> {
                      batches(data).forEachRemaining(network::fit);
                      listener.endEpoch();
                    });
        case PARALLEL_WRAPPER -> {
          ParallelWrapper wrapper =
              new ParallelWrapper.Builder<>(network).workers(2).averagingFrequency(2).build();
          for (int epoch = 0; epoch < 3; epoch++) {
            wrapper.fit(batches(data));
            listener.endEpoch();
          }
        }
      }
    }
  }

  private static KatibListener listener() {
    return KatibListener.builder().validation(batches(classes(3, 2))).build();
  }

  private static void assertNoThreadIsLeft() throws InterruptedException {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().matches(".*(prefetch|ParallelWrapper).*")) {
        thread.join(10_000);
        assertThat(thread.isAlive()).as(thread.getName()).isFalse();
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void eachEpochIsReportedOnce(Way way) throws Exception {
    MultiLayerNetwork network = Models.classifier(3);

    InMemoryReporter reported =
        FixedTrial.of(Map.of()).run(trial -> way.train(network, DATA, listener()));

    assertThat(reported.values("loss")).hasSize(3);
    assertThat(reported.last("val_loss"))
        .isCloseTo(
            network.score(classes(3, 2)) - network.calcRegularizationScore(true), within(1e-6));
  }

  @ParameterizedTest
  @EnumSource
  void aStoppedTrialLeavesFitCleanly(Way way) throws Exception {
    InMemoryReporter reported =
        FixedTrial.of(Map.of())
            .stopAfter("accuracy", 2)
            .run(trial -> way.train(Models.classifier(3), DATA, listener()));

    assertThat(reported.values("accuracy")).hasSize(2);
    assertNoThreadIsLeft();
  }

  @ParameterizedTest
  @EnumSource
  void divergenceEndsATrial(Way way) throws Exception {
    assertThatThrownBy(
            () ->
                FixedTrial.of(Map.of())
                    .run(
                        trial ->
                            way.train(
                                Models.regressor(1e6),
                                Models.numbers(1),
                                KatibListener.builder().build())))
        .isInstanceOf(KatibException.class)
        .hasMessageContaining("diverged");
    assertNoThreadIsLeft();
  }

  @Test
  void everyOverloadOfFitIsReportedByTheEndOfTheTrial() throws Exception {
    INDArray[] features = {DATA.getFeatures()};
    INDArray[] labels = {DATA.getLabels()};
    List<Consumer<NeuralNetwork>> common =
        List.of(
            model -> model.fit(DATA),
            model -> model.fit(DATA.toMultiDataSet()),
            model -> model.fit(batches(DATA)),
            model -> model.fit(Models.multi(DATA)));
    for (Consumer<NeuralNetwork> fit : common) {
      assertReportedOnce(Models.classifier(3), fit);
      assertReportedOnce(Models.graph(false), fit);
    }
    assertReportedOnce(Models.classifier(3), network -> network.fit(features[0], labels[0]));
    assertReportedOnce(
        Models.classifier(3),
        network -> network.fit(features[0], labels[0].argMax(1).toIntVector()));
    assertReportedOnce(Models.graph(false), graph -> graph.fit(features, labels));
    assertReportedOnce(
        Models.graph(false),
        graph -> new ParallelWrapper.Builder<>(graph).workers(2).build().fit(Models.multi(DATA)));
  }

  private static <M extends Model & NeuralNetwork> void assertReportedOnce(
      M model, Consumer<? super M> fit) throws Exception {
    InMemoryReporter reported =
        FixedTrial.of(Map.of())
            .run(
                trial -> {
                  model.addListeners(listener());
                  fit.accept(model);
                });

    assertThat(reported.values("accuracy"))
        .containsExactly(
            model.doEvaluation(batches(classes(3, 2)), new Evaluation())[0].accuracy());
  }

  @Test
  void sameDiffStopsAndSavesAndFitsWithoutEpochs(@TempDir Path output) throws Exception {
    SameDiff graph = Models.sameDiff();

    InMemoryReporter stopped =
        FixedTrial.of(Map.of())
            .outputDirectory(output)
            .stopAfter("loss", 2)
            .run(
                trial ->
                    graph.fit(
                        batches(DATA),
                        9,
                        KatibListener.builder().saveLowest("loss").build().forSameDiff("out")));
    InMemoryReporter once =
        FixedTrial.of(Map.of())
            .run(trial -> Models.sameDiff().fit(DATA, listener().forSameDiff("out")));

    assertThat(stopped.values("loss")).hasSize(2);
    assertThat(BestModel.sameDiff(output).getArrForVarName("w").toFloatMatrix())
        .isDeepEqualTo(graph.getArrForVarName("w").toFloatMatrix());
    assertThat(once.values("accuracy")).hasSize(1);
  }

  @Test
  void theBestEpochIsSavedAndNotTheLast(@TempDir Path output) throws Exception {
    Iterator<Double> scores = List.of(1.0, 3.0, 2.0).iterator();
    ComputationGraph graph = Models.graph(false);

    InMemoryReporter reported =
        FixedTrial.of(Map.of())
            .outputDirectory(output)
            .run(
                trial -> {
                  graph.addListeners(
                      KatibListener.builder()
                          .validation(DATA)
                          .function("mine", Model.class, model -> scores.next())
                          .saveHighest("mine")
                          .build());
                  graph.fit(batches(DATA), 3);
                });

    ComputationGraph saved = BestModel.computationGraph(output);
    assertThat(saved.score(DATA) - saved.calcRegularizationScore(true))
        .isCloseTo(reported.values("val_loss").get(1), within(1e-9));
    assertThatThrownBy(() -> BestModel.sameDiff(output))
        .isInstanceOf(KatibException.class)
        .hasMessageContaining("saveHighest");
  }

  @Test
  void aLoopThatRewindsItsIteratorCanValidateOnIt() {
    InMemoryReporter reported = new InMemoryReporter();
    DataSetIterator data = batches(DATA);
    MultiLayerNetwork network = Models.classifier(3);
    KatibListener listener = KatibListener.builder().validation(data).reporter(reported).build();
    network.addListeners(listener);

    for (int epoch = 0; epoch < 3; epoch++) {
      data.forEachRemaining(network::fit);
      data.reset();
      listener.endEpoch();
    }

    assertThat(reported.values("accuracy")).hasSize(3);
  }

  @Test
  void aSharedListenerMeasuresTheModelThatTrainedLast() {
    InMemoryReporter reported = new InMemoryReporter();
    KatibListener listener = KatibListener.builder().validation(DATA).reporter(reported).build();
    Way.PARALLEL_WRAPPER.train(Models.classifier(3), classes(3, 5), listener);
    MultiLayerNetwork second = Models.classifier(3);

    Way.PARALLEL_WRAPPER.train(second, DATA, listener);

    assertThat(reported.last("val_loss"))
        .isCloseTo(second.score(DATA) - second.calcRegularizationScore(true), within(1e-6));
  }

  @Test
  void theOutputLayerSaysWhatIsMeasuredWhereLabelsMislead() {
    InMemoryReporter reported = new InMemoryReporter();
    Map.of(
            Models.regressor(0.1), new DataSet(DATA.getFeatures(), Nd4j.zeros(70, 1)),
            Models.classifier(3),
                new DataSet(DATA.getFeatures(), DATA.getLabels().mul(0.7).add(0.1)))
        .forEach(
            (network, data) -> {
              network.addListeners(
                  KatibListener.builder().validation(data).reporter(reported).build());
              network.fit(batches(data));
              assertThat(reported.values(data.numOutcomes() == 1 ? "mse" : "accuracy")).hasSize(1);
            });
  }

  @Test
  void aListenerThatSawNoTrainingSaysSo() {
    PrintStream err = System.err;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setErr(new PrintStream(printed, true, UTF_8));
    try {
      KatibListener.builder().reporter(new InMemoryReporter()).build().close();
    } finally {
      System.setErr(err);
    }

    assertThat(printed.toString(UTF_8)).contains("saw no training", "addListeners");
  }
}
