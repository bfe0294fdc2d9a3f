package io.katib4j.dl4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.testing.InMemoryReporter;
import java.util.Map;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.CenterLossOutputLayer;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.conf.layers.objdetect.Yolo2OutputLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.conf.layers.samediff.SDLayerParams;
import org.deeplearning4j.nn.conf.layers.samediff.SameDiffOutputLayer;
import org.deeplearning4j.nn.conf.ocnn.OCNNOutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** With every parameter 2, an input of 1 leaves one layer as 4, and a second as 10. */
class PenaltyTest {
  private final InMemoryReporter reported = new InMemoryReporter();

  private static NeuralNetConfiguration.Builder plain() {
    return new NeuralNetConfiguration.Builder().activation(Activation.IDENTITY);
  }

  private static Stream<NeuralNetConfiguration.Builder> penalized() {
    return Stream.of(plain().l1(0.5), plain().l2(0.5).l2Bias(0.5), plain().weightDecay(0.5));
  }

  private static Layer dense() {
    return new DenseLayer.Builder().nIn(1).nOut(1).build();
  }

  private static Layer convolution(int channels) {
    return new ConvolutionLayer.Builder(1, 1).nIn(1).nOut(channels).build();
  }

  private static Layer output() {
    return new OutputLayer.Builder(LossFunction.MSE)
        .activation(Activation.IDENTITY)
        .nIn(1)
        .nOut(1)
        .build();
  }

  private static MultiLayerNetwork network(
      NeuralNetConfiguration.Builder settings, Layer... layers) {
    return new MultiLayerNetwork(settings.list(layers).build());
  }

  private KatibListener listener(DataSet data) {
    return KatibListener.builder()
        .validation(data)
        .metrics(Metric.VALIDATION_LOSS)
        .reporter(reported)
        .build();
  }

  private double validationLoss(Model model, DataSet data) {
    model.init();
    model.params().assign(2);
    listener(data).onEpochEnd(model);
    return reported.last("val_loss");
  }

  /** The squared errors against a label of 1 are 81 and 9. */
  enum Head {
    OUTPUT(81),
    FROZEN(81),
    CENTER_LOSS(81),
    LOSS(9),
    SAME_DIFF(9),
    RNN(81),
    RNN_LOSS(9),
    CNN_LOSS(9);

    final double loss;

    Head(double loss) {
      this.loss = loss;
    }

    Layer[] layers() {
      Layer recurrent = new SimpleRnn.Builder().nIn(1).nOut(1).build();
      return switch (this) {
        case OUTPUT -> new Layer[] {dense(), output()};
        case FROZEN -> new Layer[] {dense(), new FrozenLayerWithBackprop(output())};
        case CENTER_LOSS ->
            new Layer[] {
              dense(),
              new CenterLossOutputLayer.Builder(LossFunction.MSE)
                  .activation(Activation.IDENTITY)
                  .lambda(0)
                  .nIn(1)
                  .nOut(1)
                  .build()
            };
        case LOSS ->
            new Layer[] {
              dense(),
              new LossLayer.Builder(LossFunction.MSE).activation(Activation.IDENTITY).build()
            };
        case SAME_DIFF -> new Layer[] {dense(), new SquaredError()};
        case RNN ->
            new Layer[] {
              recurrent,
              new RnnOutputLayer.Builder(LossFunction.MSE)
                  .activation(Activation.IDENTITY)
                  .nIn(1)
                  .nOut(1)
                  .build()
            };
        case RNN_LOSS ->
            new Layer[] {
              recurrent,
              new RnnLossLayer.Builder(LossFunction.MSE).activation(Activation.IDENTITY).build()
            };
        default ->
            new Layer[] {
              convolution(1),
              new CnnLossLayer.Builder(LossFunction.MSE).activation(Activation.IDENTITY).build()
            };
      };
    }

    DataSet data() {
      INDArray ones =
          this == CNN_LOSS
              ? Nd4j.ones(3, 1, 1, 1)
              : name().startsWith("RNN") ? Nd4j.ones(3, 1, 1) : Nd4j.ones(3, 1);
      return new DataSet(ones, ones.dup());
    }
  }

  @ParameterizedTest
  @EnumSource
  void theValidationLossHasNoPenalty(Head head) {
    Stream.<Model>concat(
            penalized().map(settings -> network(settings, head.layers())),
            penalized()
                .map(
                    settings ->
                        new ComputationGraph(
                            settings
                                .graphBuilder()
                                .addInputs("in")
                                .addLayer("hidden", head.layers()[0], "in")
                                .addLayer("out", head.layers()[1], "hidden")
                                .setOutputs("out")
                                .build())))
        .forEach(
            model ->
                assertThat(validationLoss(model, head.data())).isCloseTo(head.loss, within(1e-4)));
  }

  @Test
  void detectorsAndOneClassNetworksHaveTheLossOfTheirUnpenalizedTwins() {
    INDArray box = Nd4j.createFromArray(0f, 0f, 1f, 1f, 1f, 0f).reshape(1, 6, 1, 1);
    DataSet images = new DataSet(Nd4j.ones(2, 1, 1, 1), Nd4j.concat(0, box, box));
    DataSet normal = new DataSet(Nd4j.ones(3, 1), Nd4j.zeros(3, 2));
    for (DataSet data : new DataSet[] {images, normal}) {
      assertThat(
              Stream.concat(Stream.of(plain()), penalized())
                  .map(
                      settings ->
                          data.getFeatures().rank() == 4
                              ? network(
                                  settings,
                                  convolution(7),
                                  new Yolo2OutputLayer.Builder()
                                      .boundingBoxPriors(Nd4j.ones(1, 2))
                                      .build())
                              : network(
                                  settings,
                                  dense(),
                                  new OCNNOutputLayer.Builder().nIn(1).hiddenLayerSize(2).build()))
                  .map(model -> (float) validationLoss(model, data))
                  .distinct())
          .hasSize(1);
    }
  }

  @Test
  void sameDiffHasNoneEither() {
    SameDiff graph = SameDiff.create();
    SDVariable out =
        graph
            .placeHolder("in", DataType.FLOAT, -1, 1)
            .mmul("out", graph.var("w", Nd4j.ones(1, 1).mul(4)));
    graph
        .loss()
        .meanSquaredError("error", graph.placeHolder("label", DataType.FLOAT, -1, 1), out, null);
    graph.setTrainingConfig(
        TrainingConfig.builder()
            .updater(new Sgd(1e-12))
            .l1(0.5)
            .l2(0.5)
            .weightDecay(0.5, true)
            .dataSetFeatureMapping("in")
            .dataSetLabelMapping("label")
            .build());
    DataSet data = Head.LOSS.data();
    graph.addListeners(listener(data).forSameDiff("out"));

    graph.fit(new SingletonMultiDataSetIterator(data.toMultiDataSet()), 1);

    assertThat(reported.last("val_loss")).isCloseTo(9, within(1e-4));
  }

  /** DL4J divides the penalty of such a layer by the size of the minibatch. */
  public static final class SquaredError extends SameDiffOutputLayer {
    private static final long serialVersionUID = 1L;

    @Override
    public SDVariable defineLayer(
        SameDiff graph, SDVariable input, SDVariable labels, Map<String, SDVariable> parameters) {
      return graph.math().squaredDifference(graph.identity("out", input), labels).sum();
    }

    @Override
    public String activationsVertexName() {
      return "out";
    }

    @Override
    public void defineParameters(SDLayerParams parameters) {}

    @Override
    public void initializeParameters(Map<String, INDArray> parameters) {}

    @Override
    public InputType getOutputType(int index, InputType input) {
      return input;
    }
  }
}
