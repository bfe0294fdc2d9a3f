package io.katib4j.examples;

import io.katib4j.Objective;
import io.katib4j.Parameters;
import io.katib4j.Trial;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.feature.PCA;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * Tunes a Spark ML pipeline on one shared session, with folds as repeats. The arguments are the
 * digits' CSV file and the number of trials.
 */
public final class TuneSpark {
  public static final int FOLDS = 3;

  private TuneSpark() {}

  public static void main(String[] args) {
    SparkSession spark = session();
    Dataset<Row>[] parts = read(spark, args[0]).randomSplit(new double[] {3, 1}, 1);
    Dataset<Row> train = withFolds(parts[0]);

    try (KatibClient katib = KatibClient.inProcess(Path.of(".katib4j"))) {
      ExperimentResult result =
          katib
              .tune(
                  spec().maxTrials(Integer.parseInt(args[1])).build(),
                  Objective.scored(trial -> validate(trial, train)))
              .await();
      System.out.println(result);

      PipelineModel best = pipeline(result.best()).fit(train);
      System.out.println(
          "Held-out accuracy: " + score("accuracy").evaluate(best.transform(parts[1])));
    }
  }

  public static TuneSpec.Builder spec() {
    return TuneSpec.builder("spark")
        .parameter("components", Search.integer(10, 50))
        .parameter("regParam", Search.logUniform(1e-4, 1e-1))
        .parameter("elasticNet", Search.uniform(0, 1))
        .minimize("logLoss")
        .repeats(FOLDS);
  }

  /** Fits all folds but the repeat's, and returns the loss on that one. */
  public static double validate(Trial trial, Dataset<Row> train) {
    SparkContext context = train.sparkSession().sparkContext();
    context.setJobGroup(trial.name(), trial.parameters().toString(), /* interruptOnCancel= */ true);
    trial.onStop(() -> context.cancelJobGroup(trial.name()));

    PipelineModel model =
        pipeline(trial).fit(train.where(train.col("fold").notEqual(trial.repeat())));
    return score("logLoss")
        .evaluate(model.transform(train.where(train.col("fold").equalTo(trial.repeat()))));
  }

  public static Pipeline pipeline(Parameters values) {
    return new Pipeline()
        .setStages(
            new PipelineStage[] {
              new PCA()
                  .setInputCol("pixels")
                  .setOutputCol("features")
                  .setK(values.getInt("components")),
              new LogisticRegression()
                  .setMaxIter(25)
                  .setRegParam(values.getDouble("regParam"))
                  .setElasticNetParam(values.getDouble("elasticNet"))
            });
  }

  public static MulticlassClassificationEvaluator score(String metric) {
    return new MulticlassClassificationEvaluator().setMetricName(metric);
  }

  public static Dataset<Row> withFolds(Dataset<Row> rows) {
    return rows.withColumn("fold", functions.rand(1).multiply(FOLDS).cast("int")).cache();
  }

  public static Dataset<Row> read(SparkSession spark, String file) {
    Dataset<Row> table = spark.read().option("inferSchema", true).csv(file);
    String[] columns = table.columns();
    return new VectorAssembler()
        .setInputCols(Arrays.copyOf(columns, columns.length - 1))
        .setOutputCol("pixels")
        .transform(table.withColumnRenamed(columns[columns.length - 1], "label"))
        .select("pixels", "label")
        .cache();
  }

  public static SparkSession session() {
    return SparkSession.builder()
        .master(System.getProperty("spark.master", "local[*]"))
        .config("spark.ui.enabled", false)
        .config("spark.log.level", "ERROR")
        .getOrCreate();
  }
}
