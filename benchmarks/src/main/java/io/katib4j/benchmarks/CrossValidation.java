package io.katib4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.katib4j.Objective;
import io.katib4j.Trial;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import ml.dmlc.xgboost4j.java.Booster;
import ml.dmlc.xgboost4j.java.DMatrix;
import ml.dmlc.xgboost4j.java.XGBoost;
import ml.dmlc.xgboost4j.java.XGBoostError;

/** Five folds of XGBoost on the examples' diabetes data, with only the released API. */
final class CrossValidation implements Objective {
  private static final long serialVersionUID = 1;
  private static final int FEATURES = 10;
  private static final int FOLDS = 5;
  private static final int ROUNDS = 100;

  @Override
  public void run(Trial trial) throws IOException, XGBoostError {
    Map<String, Object> settings =
        Map.of("nthread", 1, "max_depth", trial.getInt("max_depth"), "eta", trial.getDouble("eta"));
    DMatrix patients = patients();
    int count = (int) patients.rowNum();
    double squares = 0;
    for (int fold = 0; fold < FOLDS; fold++) {
      int heldOut = fold;
      DMatrix training =
          patients.slice(IntStream.range(0, count).filter(i -> i % FOLDS != heldOut).toArray());
      DMatrix validation =
          patients.slice(IntStream.range(0, count).filter(i -> i % FOLDS == heldOut).toArray());
      Booster model = XGBoost.train(training, settings, ROUNDS, Map.of(), null, null);
      float[][] predicted = model.predict(validation);
      float[] labels = validation.getLabel();
      for (int i = 0; i < labels.length; i++) {
        squares += Math.pow(predicted[i][0] - labels[i], 2);
      }
    }
    trial.reportMetric("loss", Math.sqrt(squares / count));
  }

  private static DMatrix patients() throws IOException, XGBoostError {
    List<String> lines;
    try (InputStream in =
        requireNonNull(
            CrossValidation.class.getResourceAsStream("/io/katib4j/examples/diabetes.csv"))) {
      lines = new String(in.readAllBytes(), UTF_8).lines().toList();
    }
    float[] features = new float[lines.size() * FEATURES];
    float[] labels = new float[lines.size()];
    for (int i = 0; i < labels.length; i++) {
      String[] fields = lines.get(i).split(",", -1);
      for (int j = 0; j < FEATURES; j++) {
        features[i * FEATURES + j] = Float.parseFloat(fields[j]);
      }
      labels[i] = Float.parseFloat(fields[FEATURES]);
    }
    DMatrix matrix = new DMatrix(features, labels.length, FEATURES, Float.NaN);
    matrix.setLabel(labels);
    return matrix;
  }
}
