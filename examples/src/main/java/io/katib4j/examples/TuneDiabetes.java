package io.katib4j.examples;

import io.katib4j.Trial;
import io.katib4j.dl4j.BestModel;
import io.katib4j.dl4j.KatibListener;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.util.stream.IntStream;
import org.deeplearning4j.datasets.iterator.utilty.ListDataSetIterator;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerStandardize;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Tunes a regressor with early stopping, and loads the winning model. */
public final class TuneDiabetes {
  private static final int FEATURES = 10;

  private TuneDiabetes() {}

  public static void main(String[] args) {
    TuneSpec spec =
        TuneSpec.builder("diabetes")
            .parameter("lr", Search.logUniform(1e-3, 1e-1))
            .parameter("l2", Search.logUniform(1e-5, 1e-1))
            .parameter("hidden", Search.integer(4, 64))
            .maximize("r2")
            .additionalMetrics("rmse")
            .algorithm(Algorithm.tpe().seed(7))
            .earlyStopping(EarlyStopping.successiveHalving(3, 3))
            .maxTrials(6)
            .parallelTrials(2)
            .build();

    try (KatibClient katib = KatibClient.local()) {
      ExperimentResult result = katib.tune(spec, TuneDiabetes::train).await();
      System.out.println(result);

      MultiLayerNetwork winner = BestModel.multiLayerNetwork(result.best().outputDirectory());
      System.out.println(
          "The loaded model's R2: " + winner.evaluateRegression(patients(true)).averageRSquared());
    }
  }

  private static void train(Trial trial) {
    int hidden = trial.getInt("hidden");
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .seed(1)
                .updater(new Adam(trial.getDouble("lr")))
                .l2(trial.getDouble("l2"))
                .list()
                .layer(
                    new DenseLayer.Builder()
                        .nIn(FEATURES)
                        .nOut(hidden)
                        .activation(Activation.TANH)
                        .build())
                .layer(
                    new OutputLayer.Builder(LossFunction.MSE)
                        .nIn(hidden)
                        .nOut(1)
                        .activation(Activation.IDENTITY)
                        .build())
                .build());
    network.init();
    network.addListeners(
        KatibListener.builder().validation(patients(true)).saveHighest("r2").build());
    network.fit(patients(false), 27);
  }

  /** Returns the data of Efron and others, scaled by the training patients' mean and spread. */
  private static DataSetIterator patients(boolean heldOut) {
    NormalizerStandardize scale = new NormalizerStandardize();
    scale.fitLabel(true);
    scale.fit(load(false));
    DataSet data = load(heldOut);
    scale.transform(data);
    return new ListDataSetIterator<>(data.asList(), 32);
  }

  private static DataSet load(boolean heldOut) {
    INDArray all =
        Nd4j.create(Table.rows("diabetes.csv", heldOut).toArray(double[][]::new))
            .castTo(DataType.FLOAT);
    return new DataSet(
        all.getColumns(IntStream.range(0, FEATURES).toArray()), all.getColumns(FEATURES));
  }
}
