package io.katib4j.examples;

import static java.util.Objects.requireNonNull;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import ml.dmlc.xgboost4j.java.Booster;
import ml.dmlc.xgboost4j.java.DMatrix;
import ml.dmlc.xgboost4j.java.XGBoost;
import ml.dmlc.xgboost4j.java.XGBoostError;

/**
 * Tunes XGBoost on the diabetes data for a low cross-validated error and a small model, and loads a
 * model from the Pareto front. XGBoost needs OpenMP: libgomp on Linux, also in a pod's base image.
 */
public final class TuneXgboost {
  private static final int FEATURES = 10;
  private static final String MODEL = "model.ubj";

  private TuneXgboost() {}

  public static void main(String[] args) throws XGBoostError {
    TuneSpec spec =
        TuneSpec.builder("diabetes")
            .parameter("booster", Search.choice("gbtree", "gblinear"))
            .parameter("rounds", Search.integer(10, 150))
            .parameter("eta", Search.logUniform(0.03, 0.5))
            .parameter("max_depth", Search.integer(1, 6).when("booster", "gbtree"))
            .parameter("subsample", Search.uniform(0.5, 1).when("booster", "gbtree"))
            .parameter("lambda", Search.logUniform(1e-4, 1).when("booster", "gblinear"))
            .constant("folds", 5)
            .minimize("rmse")
            .minimize("bytes")
            .algorithm(Algorithm.auto().seed(7))
            .maxTrials(10)
            .parallelTrials(2)
            .reuseJvms(true)
            .build();

    try (KatibClient katib = KatibClient.local()) {
      ExperimentResult result = katib.tune(spec, Objective.scored(TuneXgboost::train)).await();
      System.out.println(result);

      // The smallest model whose error is within 2% of the lowest.
      double enough = 1.02 * result.best().objective();
      TrialResult chosen =
          result.paretoFront().stream()
              .filter(trial -> trial.objective() <= enough)
              .min(Comparator.comparing(trial -> requireNonNull(trial.metrics().get("bytes"))))
              .orElseThrow();
      Booster model = XGBoost.loadModel(chosen.outputDirectory().resolve(MODEL).toString());
      System.out.println(
          "Loaded trial "
              + chosen.number()
              + ". Its RMSE on unseen patients: "
              + Math.sqrt(squaredError(model, Table.rows("diabetes.csv", true))));
    }
  }

  /** Returns the cross-validated error, and saves a model of all the training patients. */
  private static double train(Trial trial) throws XGBoostError, IOException {
    List<double[]> patients = Table.rows("diabetes.csv", false);
    int folds = trial.getInt("folds");
    double error = 0;
    for (int fold = 0; fold < folds; fold++) {
      List<double[]> training = new ArrayList<>();
      List<double[]> validation = new ArrayList<>();
      for (int i = 0; i < patients.size(); i++) {
        (i % folds == fold ? validation : training).add(patients.get(i));
      }
      error += squaredError(fit(trial, training), validation) / folds;
    }
    Path file = trial.outputDirectory().resolve(MODEL);
    fit(trial, patients).saveModel(file.toString());
    trial.reportMetric("bytes", Files.size(file));
    return Math.sqrt(error);
  }

  private static Booster fit(Trial trial, List<double[]> rows) throws XGBoostError {
    Map<String, Object> settings = new HashMap<>(Map.of("nthread", 1));
    for (String name : List.of("booster", "eta", "max_depth", "subsample", "lambda")) {
      if (trial.has(name)) {
        settings.put(name, trial.getString(name));
      }
    }
    return XGBoost.train(matrix(rows), settings, trial.getInt("rounds"), Map.of(), null, null);
  }

  static double squaredError(Booster model, List<double[]> rows) throws XGBoostError {
    float[][] predicted = model.predict(matrix(rows));
    return IntStream.range(0, rows.size())
        .mapToDouble(i -> Math.pow(predicted[i][0] - rows.get(i)[FEATURES], 2))
        .average()
        .orElseThrow();
  }

  static DMatrix matrix(List<double[]> rows) throws XGBoostError {
    float[] features = new float[rows.size() * FEATURES];
    float[] labels = new float[rows.size()];
    for (int i = 0; i < rows.size(); i++) {
      for (int j = 0; j < FEATURES; j++) {
        features[i * FEATURES + j] = (float) rows.get(i)[j];
      }
      labels[i] = (float) rows.get(i)[FEATURES];
    }
    DMatrix matrix = new DMatrix(features, rows.size(), FEATURES, Float.NaN);
    matrix.setLabel(labels);
    return matrix;
  }
}
