package io.katib4j.benchmarks;

import io.katib4j.Objective;
import io.katib4j.examples.TuneSpark;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.feature.PCA;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The Spark example beside CrossValidator, on the same ranges and folds, with a third of its fits.
 * The arguments are the digits' CSV file and the number of splits.
 */
public final class SparkBenchmarks {
  private SparkBenchmarks() {}

  public static void main(String[] args) {
    Dataset<Row> digits = TuneSpark.read(TuneSpark.session(), args[0]);
    System.out.println("| Split | Tuner | Fits | Held-out log loss | Held-out accuracy |");
    System.out.println("| --- | --- | --- | --- | --- |");
    for (int split = 1; split <= Integer.parseInt(args[1]); split++) {
      Dataset<Row>[] parts = digits.randomSplit(new double[] {3, 1}, split);
      Dataset<Row> train = TuneSpark.withFolds(parts[0]);
      CrossValidator grid = grid();
      int fits = grid.getEstimatorParamMaps().length * TuneSpark.FOLDS;
      row(split, "`CrossValidator`", fits, grid.fit(train), parts[1]);
      try (KatibClient katib = KatibClient.inProcess()) {
        TrialResult best =
            katib
                .tune(
                    TuneSpark.spec()
                        .algorithm(Algorithm.auto().seed(split))
                        .maxTrials(fits / 3)
                        .build(),
                    Objective.scored(trial -> TuneSpark.validate(trial, train)))
                .quiet()
                .await()
                .best();
        row(split, "Katib4j", fits / 3, TuneSpark.pipeline(best).fit(train), parts[1]);
      }
    }
  }

  private static CrossValidator grid() {
    PCA pca = new PCA().setInputCol("pixels").setOutputCol("features");
    LogisticRegression regression = new LogisticRegression().setMaxIter(25);
    ParamMap[] points =
        new ParamGridBuilder()
            .addGrid(pca.k(), new int[] {10, 30, 50})
            .addGrid(regression.regParam(), new double[] {1e-4, 1e-3, 1e-2, 1e-1})
            .addGrid(regression.elasticNetParam(), new double[] {0, 0.5, 1})
            .build();
    return new CrossValidator()
        .setEstimator(new Pipeline().setStages(new PipelineStage[] {pca, regression}))
        .setEstimatorParamMaps(points)
        .setEvaluator(TuneSpark.score("logLoss"))
        .setNumFolds(TuneSpark.FOLDS)
        .setFoldCol("fold");
  }

  private static void row(int split, String tuner, int fits, Transformer model, Dataset<Row> held) {
    Dataset<Row> predicted = model.transform(held);
    System.out.printf(
        "| %d | %s | %d | %.4f | %.4f |%n",
        split,
        tuner,
        fits,
        TuneSpark.score("logLoss").evaluate(predicted),
        TuneSpark.score("accuracy").evaluate(predicted));
  }
}
