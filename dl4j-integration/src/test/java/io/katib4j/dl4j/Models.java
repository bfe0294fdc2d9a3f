package io.katib4j.dl4j;

import java.util.Random;
import java.util.stream.IntStream;
import org.deeplearning4j.datasets.iterator.utilty.ListDataSetIterator;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.adapter.MultiDataSetIteratorAdapter;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Small seeded data and models. Their dropout makes the weights depend on every random draw. */
final class Models {
  private Models() {}

  /** Returns 70 examples whose class is their largest feature among the first {@code classes}. */
  static DataSet classes(int classes, long seed) {
    INDArray features = features(seed);
    INDArray labels = Nd4j.zeros(70, classes);
    INDArray largest = features.getColumns(IntStream.range(0, classes).toArray()).argMax(1);
    IntStream.range(0, 70).forEach(row -> labels.putScalar(row, largest.getInt(row), 1));
    return new DataSet(features, labels);
  }

  static DataSet numbers(long seed) {
    return new DataSet(features(seed), features(seed).sum(true, 1));
  }

  /** The last minibatch is short. */
  static DataSetIterator batches(DataSet data) {
    return new ListDataSetIterator<>(data.asList(), 16);
  }

  static MultiDataSetIterator multi(DataSet data) {
    return new MultiDataSetIteratorAdapter(batches(data));
  }

  static MultiLayerNetwork classifier(int classes) {
    return network(0.1, softmax(classes));
  }

  static MultiLayerNetwork regressor(double rate) {
    return network(rate, linear());
  }

  static ComputationGraph graph(boolean twoOutputs) {
    var graph =
        settings(0.1)
            .graphBuilder()
            .addInputs("in")
            .addLayer("hidden", hidden(), "in")
            .addLayer("kind", softmax(3), "hidden");
    ComputationGraph model =
        new ComputationGraph(
            (twoOutputs
                    ? graph.addLayer("size", linear(), "hidden").setOutputs("kind", "size")
                    : graph.setOutputs("kind"))
                .build());
    model.init();
    return model;
  }

  static SameDiff sameDiff() {
    SameDiff graph = SameDiff.create();
    SDVariable logits =
        graph.placeHolder("in", DataType.FLOAT, -1, 4).mmul(graph.var("w", Nd4j.zeros(4, 3)));
    graph.nn().softmax("out", logits);
    graph
        .loss()
        .softmaxCrossEntropy(
            "error", graph.placeHolder("label", DataType.FLOAT, -1, 3), logits, null);
    graph.setTrainingConfig(
        TrainingConfig.builder()
            .updater(new Adam(0.05))
            .dataSetFeatureMapping("in")
            .dataSetLabelMapping("label")
            .build());
    return graph;
  }

  private static INDArray features(long seed) {
    return Nd4j.create(new Random(seed).doubles(280, -1, 1).toArray(), 70, 4)
        .castTo(DataType.FLOAT);
  }

  private static MultiLayerNetwork network(double rate, OutputLayer output) {
    MultiLayerNetwork network =
        new MultiLayerNetwork(settings(rate).list().layer(hidden()).layer(output).build());
    network.init();
    return network;
  }

  private static NeuralNetConfiguration.Builder settings(double rate) {
    return new NeuralNetConfiguration.Builder().seed(1).l2(1e-3).updater(new Sgd(rate));
  }

  private static DenseLayer hidden() {
    return new DenseLayer.Builder()
        .nIn(4)
        .nOut(8)
        .dropOut(0.9)
        .activation(Activation.LEAKYRELU)
        .build();
  }

  private static OutputLayer softmax(int classes) {
    return new OutputLayer.Builder(LossFunction.MCXENT)
        .nIn(8)
        .nOut(classes)
        .activation(Activation.SOFTMAX)
        .build();
  }

  private static OutputLayer linear() {
    return new OutputLayer.Builder(LossFunction.MSE)
        .nIn(8)
        .nOut(1)
        .activation(Activation.IDENTITY)
        .build();
  }
}
