package io.katib4j.dl4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.testing.InMemoryReporter;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.deeplearning4j.datasets.iterator.ExistingDataSetIterator;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.layers.AutoEncoder;
import org.deeplearning4j.nn.conf.layers.CenterLossOutputLayer;
import org.deeplearning4j.nn.conf.layers.Cnn3DLossLayer;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.Convolution3D;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.conf.layers.objdetect.Yolo2OutputLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.conf.layers.variational.VariationalAutoencoder;
import org.deeplearning4j.nn.conf.ocnn.OCNNOutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.transferlearning.TransferLearningHelper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.iter.NdIndexIterator;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Each kind of output, format and label against a count that is made here, cell by cell. */
class OutputKindsTest {
  private final InMemoryReporter reported = new InMemoryReporter();
  private final KatibListener.Builder listener = KatibListener.builder().reporter(reported);
  private final Random random = new Random(1);

  enum Format {
    DENSE(1, 12, 3),
    NCW(1, 6, 3, 5),
    NWC(2, 6, 5, 3),
    LOSS_NCW(1, 6, 3, 5),
    // DL4J trains this one only on as many steps as columns.
    LOSS_NWC(2, 10, 3, 3),
    NCHW(1, 4, 3, 2, 5),
    // DL4J masks this one only with as many rows as channels.
    NHWC(3, 4, 3, 5, 3),
    NCDHW(1, 4, 3, 2, 4, 2),
    NDHWC(4, 4, 2, 4, 2, 3);

    final int axis;

    @SuppressWarnings("ImmutableEnumChecker")
    final long[] shape;

    Format(int axis, long... shape) {
      this.axis = axis;
      this.shape = shape;
    }

    MultiLayerNetwork network(LossFunction loss, Activation activation) {
      RNNFormat rnn = axis == 1 ? RNNFormat.NCW : RNNFormat.NWC;
      CNN2DFormat cnn = axis == 1 ? CNN2DFormat.NCHW : CNN2DFormat.NHWC;
      var volume = axis == 1 ? Convolution3D.DataFormat.NCDHW : Convolution3D.DataFormat.NDHWC;
      Layer recurrent = new SimpleRnn.Builder().nIn(3).nOut(3).dataFormat(rnn).build();
      return switch (this) {
        case DENSE ->
            start(
                dense(3),
                new OutputLayer.Builder(loss).activation(activation).nIn(3).nOut(3).build());
        case NCW, NWC ->
            start(
                recurrent,
                new RnnOutputLayer.Builder(loss)
                    .activation(activation)
                    .nIn(3)
                    .nOut(3)
                    .dataFormat(rnn)
                    .build());
        case LOSS_NCW, LOSS_NWC ->
            start(
                recurrent,
                new RnnLossLayer.Builder(loss).activation(activation).dataFormat(rnn).build());
        case NCHW, NHWC ->
            start(
                new ConvolutionLayer.Builder(1, 1).nIn(3).nOut(3).dataFormat(cnn).build(),
                new CnnLossLayer.Builder(loss).activation(activation).format(cnn).build());
        case NCDHW, NDHWC ->
            start(
                new Convolution3D.Builder()
                    .kernelSize(1, 1, 1)
                    .nIn(3)
                    .nOut(3)
                    .dataFormat(volume)
                    .build(),
                new Cnn3DLossLayer.Builder(volume)
                    .lossFunction(loss)
                    .activation(activation)
                    .build());
      };
    }
  }

  private static Layer dense(int width) {
    return new DenseLayer.Builder().nIn(3).nOut(width).build();
  }

  private static NeuralNetConfiguration.Builder settings() {
    return new NeuralNetConfiguration.Builder()
        .seed(1)
        .activation(Activation.TANH)
        .updater(new Sgd(0.01));
  }

  private static MultiLayerNetwork start(Layer... layers) {
    MultiLayerNetwork network = new MultiLayerNetwork(settings().list(layers).build());
    network.init();
    return network;
  }

  private static DataSetIterator once(DataSet... data) {
    return new ExistingDataSetIterator(List.of(data));
  }

  private INDArray fill(long[] shape, ToDoubleFunction<long[]> value) {
    INDArray array = Nd4j.zeros(DataType.FLOAT, shape);
    new NdIndexIterator(shape).forEachRemaining(at -> array.putScalar(at, value.applyAsDouble(at)));
    return array;
  }

  private INDArray noise(long... shape) {
    return fill(shape, at -> random.nextGaussian());
  }

  private static long[] with(long[] at, int axis, long value) {
    long[] copy = at.clone();
    copy[axis] = value;
    return copy;
  }

  private static int largest(INDArray array, long[] at, int axis) {
    return IntStream.range(0, (int) array.size(axis))
        .boxed()
        .max(Comparator.comparingDouble(i -> array.getDouble(with(at, axis, i))))
        .orElseThrow();
  }

  private static double mean(
      long[] shape, Predicate<long[]> counts, ToDoubleFunction<long[]> value) {
    List<long[]> all = new ArrayList<>();
    new NdIndexIterator(shape).forEachRemaining(at -> all.add(at.clone()));
    return all.stream().filter(counts).mapToDouble(value).average().orElseThrow();
  }

  private void assertReported(String name, double expected) {
    assertThat(reported.last(name)).as(name).isCloseTo(expected, within(1e-5));
  }

  private MultiLayerNetwork fit(MultiLayerNetwork network, DataSet data) {
    network.addListeners(listener.validation(data).build());
    network.fit(once(data));
    return network;
  }

  private static String warnings(Runnable work) {
    PrintStream err = System.err;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setErr(new PrintStream(printed, true, UTF_8));
    try {
      work.run();
    } finally {
      System.setErr(err);
    }
    return printed.toString(UTF_8);
  }

  @ParameterizedTest
  @EnumSource
  void everyKindOfLabelWithAndWithoutAMask(Format format) {
    int axis = format.axis;
    long[] shape = format.shape;
    long[] oneColumn = with(shape, axis, 1);
    INDArray x = noise(shape);
    INDArray truth = noise(shape);
    INDArray some = fill(oneColumn, at -> random.nextInt(3) > 0 ? 1 : 0);
    // DL4J refuses class indices in these layers.
    List<Boolean> sparseOrNot =
        shape.length == 4 || format == Format.LOSS_NWC ? List.of(false) : List.of(false, true);
    listener.evaluation("own", Evaluation::new, Evaluation::accuracy);
    for (boolean masked : List.of(false, true)) {
      INDArray given =
          shape.length == 3
              ? some.reshape(shape[0], -1)
              : format == Format.NHWC ? some.reshape(4, 1, 3, 5) : some;
      INDArray mask = masked ? given : null;
      Predicate<long[]> counts = at -> !masked || some.getDouble(with(at, axis, 0)) > 0;
      INDArray oneHot = fill(shape, at -> largest(truth, at, axis) == at[axis] ? 1 : 0);
      INDArray indices = fill(oneColumn, at -> largest(truth, at, axis));
      INDArray tags = truth.gt(0).castTo(DataType.FLOAT);
      BiFunction<MultiLayerNetwork, INDArray, INDArray> trained =
          (network, labels) -> fit(network, new DataSet(x, labels, null, mask)).output(x);

      for (boolean sparse : sparseOrNot) {
        INDArray out =
            trained.apply(
                format.network(
                    sparse ? LossFunction.SPARSE_MCXENT : LossFunction.MCXENT, Activation.SOFTMAX),
                sparse ? indices : oneHot);
        double accuracy =
            mean(
                oneColumn,
                counts,
                at -> largest(out, at, axis) == largest(truth, at, axis) ? 1 : 0);
        assertReported("accuracy", accuracy);
        assertReported("own", accuracy);
        double cells = (double) out.length() / (double) shape[0];
        assertThat(reported.last("val_loss"))
            .isCloseTo(
                cells
                    * mean(
                        shape,
                        at -> true,
                        at ->
                            counts.test(at)
                                ? -oneHot.getDouble(at) * Math.log(out.getDouble(at))
                                : 0),
                within(1e-3));
      }
      INDArray chances = trained.apply(format.network(LossFunction.XENT, Activation.SIGMOID), tags);
      assertReported(
          "accuracy",
          mean(
              shape,
              counts,
              at -> (chances.getDouble(at) > 0.5) == (truth.getDouble(at) > 0) ? 1 : 0));
      assertReported(
          "recall",
          IntStream.range(0, 3)
                  .mapToDouble(
                      i ->
                          mean(
                              shape,
                              counts.and(at -> at[axis] == i && truth.getDouble(at) > 0),
                              at -> chances.getDouble(at) > 0.5 ? 1 : 0))
                  .sum()
              / 3);
      INDArray errors =
          trained.apply(format.network(LossFunction.MSE, Activation.IDENTITY), truth).sub(truth);
      assertReported("mae", mean(shape, counts, at -> Math.abs(errors.getDouble(at))));
      assertReported(
          "rmse",
          IntStream.range(0, 3)
                  .mapToDouble(
                      i ->
                          Math.sqrt(
                              mean(
                                  shape,
                                  counts.and(at -> at[axis] == i),
                                  at -> Math.pow(errors.getDouble(at), 2))))
                  .sum()
              / 3);
    }
    assertThat(reported.values("val_loss")).hasSize(4 + 2 * sparseOrNot.size());
    assertThat(reported.values("accuracy")).hasSize(2 + 2 * sparseOrNot.size());
    assertThat(reported.values("mse")).hasSize(2);
  }

  @Test
  void aSequenceLossLayerFollowsTheMaskOfItsFeatures() {
    INDArray x = noise(6, 3, 5);
    INDArray y = noise(6, 3, 5);
    INDArray mask = fill(new long[] {6, 5}, at -> at[1] < 3 ? 1 : 0);
    MultiLayerNetwork network =
        fit(
            Format.LOSS_NCW.network(LossFunction.MSE, Activation.IDENTITY),
            new DataSet(x, y, mask, null));
    INDArray errors = network.output(x).sub(y);
    double mse = mean(y.shape(), at -> at[2] < 3, at -> Math.pow(errors.getDouble(at), 2));
    assertReported("mse", mse);
    assertReported("val_loss", 3 * mse);
  }

  @ParameterizedTest
  @CsvSource({"XENT, SIGMOID, 0, 0.5", "HINGE, IDENTITY, -1, 0", "MSE, SIGMOID, 0, 0.5"})
  void oneColumnOfYesOrNo(LossFunction loss, Activation activation, double no, double threshold) {
    INDArray x = noise(30, 3);
    INDArray y = fill(new long[] {30, 1}, at -> random.nextBoolean() ? 1 : no);
    listener.metrics(Metric.PRECISION, Metric.AUC);
    INDArray out =
        fit(
                start(
                    dense(3),
                    new OutputLayer.Builder(loss).activation(activation).nIn(3).nOut(1).build()),
                new DataSet(x, y))
            .output(x);
    assertReported(
        "precision",
        mean(y.shape(), at -> out.getDouble(at) > threshold, at -> y.getDouble(at) == 1 ? 1 : 0));
    assertReported(
        "auc",
        mean(
            new long[] {30, 30},
            at -> y.getDouble(at[0]) > y.getDouble(at[1]),
            at -> out.getDouble(at[0]) > out.getDouble(at[1]) ? 1 : 0));
  }

  @Test
  void theFirstMinibatchDoesNotChooseTheMetrics() {
    DataSet looksOneHot = new DataSet(noise(3, 3), Nd4j.eye(3));
    DataSet numbers = new DataSet(noise(3, 3), noise(3, 3));
    MultiLayerNetwork network = Format.DENSE.network(LossFunction.MSE, Activation.IDENTITY);
    network.addListeners(listener.validation(once(looksOneHot, numbers)).build());
    network.fit(once(numbers));
    assertThat(reported.names()).containsExactly("loss", "val_loss", "mse", "mae", "rmse", "r2");
  }

  @Test
  void detectorsAndOneClassNetworksHaveOnlyALoss() {
    INDArray boxes = Nd4j.zeros(1, 6, 4, 4);
    double[] box = {1, 1, 2, 2, 1, 0};
    IntStream.range(0, 6).forEach(i -> boxes.putScalar(new int[] {0, i, 1, 1}, box[i]));
    DataSet images = new DataSet(noise(1, 3, 4, 4), boxes);
    DataSet normal = new DataSet(noise(8, 3), Nd4j.zeros(8, 2));
    String printed =
        warnings(
            () -> {
              MultiLayerNetwork detector =
                  fit(
                      start(
                          new ConvolutionLayer.Builder(1, 1).nIn(3).nOut(7).build(),
                          new Yolo2OutputLayer.Builder()
                              .boundingBoxPriors(Nd4j.ones(1, 2))
                              .build()),
                      images);
              assertReported("val_loss", detector.score(images));
              MultiLayerNetwork oneClass =
                  fit(
                      start(
                          dense(3),
                          new OCNNOutputLayer.Builder().nIn(3).hiddenLayerSize(2).build()),
                      normal);
              assertReported("val_loss", oneClass.score(normal));
            });
    assertThat(reported.names()).containsExactly("loss", "val_loss");
    assertThat(printed).doesNotContain("Cannot measure");
  }

  @Test
  void aGraphWithACenterLossAndAFrozenOutput() {
    INDArray x = noise(9, 3);
    INDArray y = fill(x.shape(), at -> at[0] % 3 == at[1] ? 1 : 0);
    Layer head =
        new OutputLayer.Builder(LossFunction.MCXENT)
            .activation(Activation.SOFTMAX)
            .nIn(3)
            .nOut(3)
            .build();
    ComputationGraph graph =
        new ComputationGraph(
            settings()
                .graphBuilder()
                .addInputs("in")
                .addLayer("hidden", dense(3), "in")
                .addLayer(
                    "center",
                    new CenterLossOutputLayer.Builder(LossFunction.MCXENT)
                        .lambda(0)
                        .activation(Activation.SOFTMAX)
                        .nIn(3)
                        .nOut(3)
                        .build(),
                    "hidden")
                .addLayer("frozen", new FrozenLayerWithBackprop(head), "hidden")
                .setOutputs("center", "frozen")
                .build());
    graph.init();
    var data = new MultiDataSet(new INDArray[] {x}, new INDArray[] {y, y});
    graph.addListeners(listener.validation(new SingletonMultiDataSetIterator(data)).build());
    graph.fit(new SingletonMultiDataSetIterator(data), 2);
    INDArray[] out = graph.output(x);
    Predicate<long[]> label = at -> y.getDouble(at) == 1;
    assertReported(
        "center_accuracy", mean(y.shape(), label, at -> largest(out[0], at, 1) == at[1] ? 1 : 0));
    assertReported(
        "frozen_accuracy", mean(y.shape(), label, at -> largest(out[1], at, 1) == at[1] ? 1 : 0));
    assertReported(
        "val_loss",
        mean(y.shape(), label, at -> -Math.log(out[0].getDouble(at) * out[1].getDouble(at))));
  }

  @ParameterizedTest
  @EnumSource
  void theTrainingLossIsThatOfTheWeightsBeforeTheStep(Format format) {
    long[] shape = format.shape;
    INDArray x = noise(shape);
    INDArray truth = noise(shape);
    INDArray y = fill(shape, at -> largest(truth, at, format.axis) == at[format.axis] ? 1 : 0);
    INDArray some = fill(with(shape, format.axis, 1), at -> random.nextInt(3) > 0 ? 1 : 0);
    INDArray given =
        shape.length == 3
            ? some.reshape(shape[0], -1)
            : format == Format.NHWC ? some.reshape(4, 1, 3, 5) : some;
    Map<LossFunction, Activation> kinds =
        Map.of(
            LossFunction.MCXENT,
            Activation.SOFTMAX,
            LossFunction.XENT,
            Activation.SIGMOID,
            LossFunction.MSE,
            Activation.IDENTITY);
    for (boolean masked : List.of(false, true)) {
      kinds.forEach(
          (loss, activation) -> {
            MultiLayerNetwork network = format.network(loss, activation);
            INDArray out = network.output(x);
            double ofCell =
                mean(
                    shape,
                    at -> true,
                    at ->
                        masked && some.getDouble(with(at, format.axis, 0)) == 0
                            ? 0
                            : cellLoss(loss, y.getDouble(at), out.getDouble(at)));
            network.addListeners(listener.build());
            network.fit(once(new DataSet(x, y, null, masked ? given : null)));
            assertThat(reported.last("loss"))
                .as("%s, masked: %s", loss, masked)
                .isCloseTo(ofCell * (double) out.length() / (double) shape[0], within(1e-3));
          });
    }
  }

  /** Returns one cell's part in the loss of a row of three. */
  private static double cellLoss(LossFunction loss, double label, double prediction) {
    return switch (loss) {
      case MCXENT -> -label * Math.log(prediction);
      case XENT -> -Math.log(label == 1 ? prediction : 1 - prediction);
      default -> Math.pow(prediction - label, 2) / 3;
    };
  }

  @Test
  void aGraphsTrainingLossHasEachOutputAndTheRegularization() {
    INDArray x = noise(4, 2, 5, 3);
    INDArray y = fill(x.shape(), at -> at[2] % 3 == at[3] ? 1 : 0);
    INDArray z = noise(x.shape());
    ComputationGraph graph =
        new ComputationGraph(
            settings()
                .l2(0.1)
                .graphBuilder()
                .addInputs("in")
                .addLayer(
                    "hidden",
                    new ConvolutionLayer.Builder(1, 1)
                        .nIn(3)
                        .nOut(3)
                        .dataFormat(CNN2DFormat.NHWC)
                        .build(),
                    "in")
                .addLayer(
                    "last",
                    new CnnLossLayer.Builder(LossFunction.MCXENT)
                        .activation(Activation.SOFTMAX)
                        .format(CNN2DFormat.NHWC)
                        .build(),
                    "hidden")
                .addLayer(
                    "first",
                    new CnnLossLayer.Builder(LossFunction.L2)
                        .activation(Activation.IDENTITY)
                        .build(),
                    "hidden")
                .setOutputs("last", "first")
                .build());
    graph.init();
    INDArray[] out = graph.output(x);
    double expected =
        graph.calcRegularizationScore(true)
            + 30
                * mean(
                    x.shape(),
                    at -> true,
                    at ->
                        -y.getDouble(at) * Math.log(out[0].getDouble(at))
                            + Math.pow(out[1].getDouble(at) - z.getDouble(at), 2));
    graph.addListeners(listener.build());
    graph.fit(
        new SingletonMultiDataSetIterator(
            new MultiDataSet(new INDArray[] {x}, new INDArray[] {y, z})));
    assertThat(reported.last("loss")).isCloseTo(expected, within(1e-3));
  }

  @Test
  void aGraphPretrainsAnAutoEncoder() {
    ComputationGraph graph =
        new ComputationGraph(
            settings()
                .graphBuilder()
                .addInputs("in")
                .addLayer("code", new AutoEncoder.Builder().nIn(3).nOut(2).build(), "in")
                .setOutputs("code")
                .build());
    graph.init();
    try (KatibListener ours = listener.build()) {
      graph.addListeners(ours);
      graph.pretrain(once(new DataSet(noise(4, 3), noise(4, 3))));
    }
    assertReported("loss", graph.getLayer("code").score());
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LOSS_NWC")
  void aMaskByCellHidesWhatItHidesFromTheLoss(Format format) {
    long[] shape = format.shape;
    INDArray x = noise(shape);
    INDArray y = noise(shape);
    INDArray mask = fill(shape, at -> random.nextBoolean() ? 1 : 0);
    INDArray given =
        switch (format) {
          case NWC -> mask.permute(0, 2, 1).dup();
          case NHWC -> mask.permute(0, 3, 1, 2).dup();
          default -> mask;
        };
    INDArray errors =
        fit(format.network(LossFunction.MSE, Activation.IDENTITY), new DataSet(x, y, null, given))
            .output(x)
            .sub(y);
    assertReported(
        "mse",
        IntStream.range(0, 3)
                .mapToDouble(
                    i ->
                        mean(
                            shape,
                            at -> at[format.axis] == i && mask.getDouble(at) > 0,
                            at -> Math.pow(errors.getDouble(at), 2)))
                .sum()
            / 3);
    double masked = errors.mul(mask).mul(errors).sumNumber().doubleValue();
    assertThat(reported.last("val_loss")).isCloseTo(masked / 3 / (double) shape[0], within(1e-3));
  }

  @Test
  void aFrozenOutputKeepsItsFormat() {
    INDArray x = noise(6, 5, 3);
    INDArray y = fill(x.shape(), at -> at[1] % 3 == at[2] ? 1 : 0);
    INDArray out =
        fit(
                start(
                    new SimpleRnn.Builder().nIn(3).nOut(3).dataFormat(RNNFormat.NWC).build(),
                    new FrozenLayerWithBackprop(
                        new RnnOutputLayer.Builder(LossFunction.MCXENT)
                            .activation(Activation.SOFTMAX)
                            .nIn(3)
                            .nOut(3)
                            .dataFormat(RNNFormat.NWC)
                            .build())),
                new DataSet(x, y))
            .output(x);
    assertReported(
        "accuracy",
        mean(y.shape(), at -> y.getDouble(at) == 1, at -> largest(out, at, 2) == at[2] ? 1 : 0));
  }

  @ParameterizedTest
  @CsvSource({"sparse, logits", "sparse, out", "tags, logits", "tags, out", "sequence, out"})
  void sameDiff(String kind, String output) {
    long[] shape = kind.equals("sequence") ? new long[] {6, 5, 3} : new long[] {20, 3};
    int axis = shape.length - 1;
    INDArray x = noise(shape);
    INDArray truth = noise(shape);
    SameDiff graph = SameDiff.create();
    SDVariable logits =
        graph.placeHolder("in", DataType.FLOAT, shape).mul("logits", graph.var("w", Nd4j.ones(3)));
    INDArray y;
    if (kind.equals("tags")) {
      y = truth.gt(0).castTo(DataType.FLOAT);
      graph.nn().sigmoid("out", logits);
      graph
          .loss()
          .sigmoidCrossEntropy(
              "error", graph.placeHolder("y", DataType.FLOAT, shape), logits, null);
    } else if (kind.equals("sparse")) {
      y = truth.argMax(1).castTo(DataType.INT32);
      graph.nn().softmax("out", logits);
      graph
          .loss()
          .sparseSoftmaxCrossEntropy("error", logits, graph.placeHolder("y", DataType.INT32, 20));
    } else {
      y = fill(shape, at -> largest(truth, at, axis) == at[axis] ? 1 : 0);
      graph
          .loss()
          .logLoss(
              "error",
              graph.placeHolder("y", DataType.FLOAT, shape),
              graph.nn().softmax("out", logits));
    }
    graph.setLossVariables("error");
    graph.setTrainingConfig(
        TrainingConfig.builder()
            .updater(new Sgd(0.01))
            .dataSetFeatureMapping("in")
            .dataSetLabelMapping("y")
            .build());
    var data = new SingletonMultiDataSetIterator(new MultiDataSet(x, y));
    graph.fit(data, 1, listener.validation(data).build().forSameDiff(output));
    INDArray out = graph.outputSingle(Map.of("in", x), "out");
    assertReported(
        "accuracy",
        mean(
            shape,
            at -> true,
            at ->
                (kind.equals("tags")
                        ? (out.getDouble(at) > 0.5) == (truth.getDouble(at) > 0)
                        : largest(out, at, axis) == largest(truth, at, axis))
                    ? 1
                    : 0));
    if (kind.equals("sparse")) {
      assertReported(
          "val_loss",
          mean(shape, at -> largest(truth, at, 1) == at[1], at -> -Math.log(out.getDouble(at))));
    }
  }

  @Test
  void validationThatFailsWarnsOnceAndLeavesTrainingAlone(@TempDir Path folder) {
    DataSet data = Models.classes(3, 1);
    MultiLayerNetwork plain = Models.classifier(3);
    plain.fit(once(data), 2);
    for (DataSetIterator bad :
        List.of(
            once(),
            once(data, new DataSet(noise(5, 9), noise(5, 3))),
            once(new DataSet(noise(5, 4), noise(5, 7))))) {
      MultiLayerNetwork network = Models.classifier(3);
      network.addListeners(
          listener
              .validation(bad)
              .metrics(Metric.ACCURACY)
              .saveHighest("accuracy")
              .saveTo(folder)
              .build());
      assertThat(warnings(() -> network.fit(once(data), 2))).containsOnlyOnce("Cannot measure");
      assertThat(network.params().toFloatVector()).isEqualTo(plain.params().toFloatVector());
    }
    assertThat(reported.names()).containsExactly("loss");
  }

  @Test
  void pretrainingAndFeaturizedTrainingReportAsTheAdviceSays() {
    assertThat(warnings(() -> listener.build().close()))
        .contains("pretrain needs it added with setListeners", "unfrozenMLN()");
    DataSet data = new DataSet(noise(3, 3), Nd4j.eye(3));
    MultiLayerNetwork network =
        start(
            new VariationalAutoencoder.Builder()
                .nIn(3)
                .nOut(2)
                .encoderLayerSizes(4)
                .decoderLayerSizes(4)
                .build(),
            new OutputLayer.Builder(LossFunction.MCXENT)
                .activation(Activation.SOFTMAX)
                .nIn(2)
                .nOut(3)
                .build());
    KatibListener ours = listener.validation(data).build();
    network.setListeners(ours);
    network.pretrain(once(data));
    assertThat(warnings(ours::endEpoch)).contains("pretrain");
    assertReported("loss", network.getLayer(0).score());

    network.pretrain(once(data));
    double ofLayer = network.getLayer(0).score();
    double ofNetwork = network.score(data);
    network.fit(once(data));
    assertReported("pretrain_loss", ofLayer);
    assertReported("loss", ofNetwork);

    TransferLearningHelper helper =
        new TransferLearningHelper(
            Format.DENSE.network(LossFunction.MCXENT, Activation.SOFTMAX), 0);
    DataSet features = helper.featurize(data);
    helper.unfrozenMLN().addListeners(listener.validation(features).build());
    helper.fitFeaturized(once(features));
    assertReported("val_loss", helper.unfrozenMLN().score(features));
  }
}
