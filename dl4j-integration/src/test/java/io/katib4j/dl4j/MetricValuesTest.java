package io.katib4j.dl4j;

import static io.katib4j.dl4j.Models.batches;
import static io.katib4j.dl4j.Models.classes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.testing.InMemoryReporter;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.deeplearning4j.earlystopping.scorecalc.DataSetLossCalculator;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.listeners.CollectScoresListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.evaluation.classification.ROC;
import org.nd4j.evaluation.classification.ROCMultiClass;
import org.nd4j.evaluation.regression.RegressionEvaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Each reported value against DL4J's own. */
class MetricValuesTest {
  private final InMemoryReporter reported = new InMemoryReporter();
  private final KatibListener.Builder listener = KatibListener.builder().reporter(reported);

  private void assertReported(Map<String, Double> expected) {
    expected.forEach(
        (name, value) -> assertThat(reported.last(name)).as(name).isCloseTo(value, within(1e-6)));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aClassifierInOnePassOverTheData(int classes) {
    MultiLayerNetwork network = Models.classifier(classes);
    DataSetIterator data = batches(classes(classes, 2));
    AtomicInteger read = new AtomicInteger();
    data.setPreProcessor(batch -> read.incrementAndGet());
    network.addListeners(
        listener
            .validation(data)
            .metrics(
                Metric.VALIDATION_LOSS,
                Metric.ACCURACY,
                Metric.PRECISION,
                Metric.RECALL,
                Metric.F1,
                Metric.AUC)
            .rename(Metric.F1, "score")
            .evaluation("first", Evaluation::new, each -> each.recall(0))
            .function("norm", Model.class, model -> model.params().norm2Number().doubleValue())
            .build());

    network.fit(batches(classes(classes, 1)), 2);

    assertThat(read).hasValue(2 * 5);
    Evaluation own = network.evaluate(data);
    double auc =
        classes == 2
            ? network.<ROC>evaluateROC(data, 0).calculateAUC()
            : network.<ROCMultiClass>evaluateROCMultiClass(data, 0).calculateAverageAUC();
    assertReported(
        Map.of(
            "accuracy",
            own.accuracy(),
            "precision",
            own.precision(),
            "recall",
            own.recall(),
            "score",
            own.f1(),
            "auc",
            auc,
            "first",
            own.recall(0),
            "norm",
            network.params().norm2Number().doubleValue(),
            "val_loss",
            network.score(classes(classes, 2)) - network.calcRegularizationScore(true)));
  }

  @Test
  void aRegressor() {
    MultiLayerNetwork network = Models.regressor(0.05);
    network.addListeners(listener.validation(Models.numbers(2)).build());

    network.fit(batches(Models.numbers(1)));

    RegressionEvaluation own = network.evaluateRegression(batches(Models.numbers(2)));
    assertThat(reported.names()).containsExactly("loss", "val_loss", "mse", "mae", "rmse", "r2");
    assertReported(
        Map.of(
            "mse",
            own.meanSquaredError(0),
            "mae",
            own.meanAbsoluteError(0),
            "rmse",
            own.rootMeanSquaredError(0),
            "r2",
            own.rSquared(0)));
  }

  @Test
  void aGraphWithTwoOutputs() {
    ComputationGraph graph = Models.graph(true);
    DataSet kinds = classes(3, 1);
    INDArray sizes = Models.numbers(1).getLabels();
    MultiDataSet both =
        new org.nd4j.linalg.dataset.MultiDataSet(
            new INDArray[] {kinds.getFeatures()}, new INDArray[] {kinds.getLabels(), sizes});
    graph.addListeners(
        listener
            .validation(new SingletonMultiDataSetIterator(both))
            .metrics(Metric.VALIDATION_LOSS, Metric.ACCURACY, Metric.MSE)
            .build());

    graph.fit(new SingletonMultiDataSetIterator(both), 2);

    INDArray[] outputs = graph.output(kinds.getFeatures());
    Evaluation kind = new Evaluation();
    kind.eval(kinds.getLabels(), outputs[0]);
    assertThat(reported.names()).containsExactly("loss", "val_loss", "kind_accuracy", "size_mse");
    assertReported(
        Map.of(
            "kind_accuracy",
            kind.accuracy(),
            "size_mse",
            outputs[1].squaredDistance(sizes) / 70,
            "val_loss",
            graph.score(both) - graph.calcRegularizationScore(true)));
  }

  @Test
  void sameDiff() {
    SameDiff graph = Models.sameDiff();
    graph.addListeners(listener.validation(batches(classes(3, 2))).build().forSameDiff("out"));

    var history = graph.fit(batches(classes(3, 1)), 3, batches(classes(3, 3)), 1);

    Evaluation own = new Evaluation();
    graph.evaluate(batches(classes(3, 2)), "out", own);
    assertThat(reported.values("loss"))
        .hasSize(3)
        .isSortedAccordingTo(Comparator.reverseOrder())
        .allMatch(loss -> loss > 0.1);
    assertReported(
        Map.of(
            "accuracy",
            own.accuracy(),
            "loss",
            (double) history.lossCurve().lastMeanLoss("error"),
            "val_loss",
            graph.output(classes(3, 2), "error").get("error").getDouble(0)));
  }

  @Test
  void trainingLossIsAMeanOverExamples() {
    MultiLayerNetwork network = Models.classifier(3);
    CollectScoresListener own = new CollectScoresListener(1);
    try (KatibListener ours = listener.lossEvery(2).build()) {
      network.addListeners(own, ours);
      network.fit(batches(classes(3, 1)));
    }

    double[] scores = own.getListScore().toDoubleArray();
    assertThat(reported.values("iteration_loss"))
        .containsExactly(
            (scores[0] + scores[1]) / 2, (scores[2] + scores[3]) / 2, scores[4] * 6 / 6);
    assertReported(Map.of("loss", (16 * Arrays.stream(scores, 0, 4).sum() + 6 * scores[4]) / 70));
  }

  @Test
  void lossByTheClock() {
    MultiLayerNetwork network = Models.classifier(3);
    network.addListeners(
        listener.lossEvery(Duration.ofNanos(1)).build(),
        listener.lossEvery(Duration.ofHours(1)).rename(Metric.ITERATION_LOSS, "hourly").build());

    network.fit(batches(classes(3, 1)));

    assertThat(reported.values("iteration_loss")).hasSize(5);
    assertThat(reported.values("hourly")).isEmpty();
  }

  @Test
  void theWeightsAreTheSameWithoutTheListenerEvenIfItValidatesOnTheTrainingIterator() {
    MultiLayerNetwork plain = Models.classifier(3);
    plain.fit(batches(classes(3, 1)), 3);
    MultiLayerNetwork watched = Models.classifier(3);
    DataSetIterator shared = batches(classes(3, 1));
    watched.addListeners(
        listener
            .validation(shared)
            .function("draw", Model.class, model -> Nd4j.rand(1, 3).getDouble(0))
            .build());

    watched.fit(shared, 3);

    assertThat(watched.params().toFloatVector()).isEqualTo(plain.params().toFloatVector());
    assertThat(reported.values("accuracy")).hasSize(3);
  }

  @Test
  void maskedSequencesUnderTruncatedBackpropagation() {
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .seed(1)
                .list()
                .layer(new LSTM.Builder().nIn(2).nOut(3).build())
                .layer(
                    new RnnOutputLayer.Builder(LossFunction.MSE)
                        .nIn(3)
                        .nOut(1)
                        .activation(Activation.IDENTITY)
                        .build())
                .backpropType(org.deeplearning4j.nn.conf.BackpropType.TruncatedBPTT)
                .tBPTTLength(3)
                .build());
    network.init();
    INDArray mask = Nd4j.ones(20, 6).putScalar(0, 5, 0);
    DataSet data =
        new DataSet(Nd4j.rand(new int[] {20, 2, 6}), Nd4j.rand(new int[] {20, 1, 6}), mask, mask);
    network.addListeners(listener.validation(batches(data)).build());

    network.fit(batches(data), 2);

    assertReported(
        Map.of(
            "mse",
            network.doEvaluation(batches(data), new RegressionEvaluation())[0].meanSquaredError(0),
            "val_loss",
            new DataSetLossCalculator(batches(data), true).calculateScore(network)));
  }

  @Test
  void whatCouldNeverBeReportedIsRefused() {
    assertThatThrownBy(KatibListener.builder().metrics(Metric.F1)::build)
        .hasMessageContaining("validation(");
    assertThatThrownBy(
            KatibListener.builder().validation(classes(3, 1)).rename(Metric.F1, "loss")::build)
        .hasMessageContaining("Two metrics");
    assertThatThrownBy(listener.saveLowest("loss")::build).hasMessageContaining("saveTo");
  }
}
