package io.katib4j.examples;

import java.util.ArrayList;
import java.util.List;
import org.deeplearning4j.datasets.iterator.utilty.ListDataSetIterator;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** The UCI optical digits, by E. Alpaydin and C. Kaynak, and a small network for them. */
public final class Digits {
  private static final int PIXELS = 64;
  private static final int CLASSES = 10;

  // Read once in a JVM, however many trials it runs. Each minibatch is a copy.
  private static final List<DataSet> TRAINING = load(false);
  private static final List<DataSet> VALIDATION = load(true);

  private Digits() {}

  /** Returns four images in five, in minibatches. */
  public static DataSetIterator training() {
    return new ListDataSetIterator<>(TRAINING, 32);
  }

  /** Returns every fifth image, which training never sees. */
  public static DataSetIterator validation() {
    return new ListDataSetIterator<>(VALIDATION, 512);
  }

  /** Returns an untrained network with one hidden layer. */
  public static MultiLayerNetwork network(double learningRate, int hidden, String activation) {
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .seed(1)
                .updater(new Adam(learningRate))
                .list()
                .layer(
                    new DenseLayer.Builder()
                        .nIn(PIXELS)
                        .nOut(hidden)
                        .activation(Activation.fromString(activation))
                        .build())
                .layer(
                    new OutputLayer.Builder(LossFunction.MCXENT)
                        .nIn(hidden)
                        .nOut(CLASSES)
                        .activation(Activation.SOFTMAX)
                        .build())
                .build());
    network.init();
    return network;
  }

  private static List<DataSet> load(boolean heldOut) {
    List<DataSet> images = new ArrayList<>();
    for (double[] row : Table.rows("digits.csv", heldOut)) {
      float[][] pixels = new float[1][PIXELS];
      for (int p = 0; p < PIXELS; p++) {
        pixels[0][p] = (float) row[p] / 16;
      }
      float[][] label = new float[1][CLASSES];
      label[0][(int) row[PIXELS]] = 1;
      images.add(new DataSet(Nd4j.create(pixels), Nd4j.create(label)));
    }
    return images;
  }
}
