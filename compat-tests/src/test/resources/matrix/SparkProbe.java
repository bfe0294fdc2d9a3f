import io.katib4j.Objective;
import io.katib4j.examples.TuneSpark;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import java.util.concurrent.CountDownLatch;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Runs the Spark example, stops a trial in the middle of a job, and tries to ship a Dataset. */
@SuppressWarnings("DefaultPackage")
public final class SparkProbe {
  private static final CountDownLatch STARTED = new CountDownLatch(1);
  private static final CountDownLatch CANCELLED = new CountDownLatch(1);

  private SparkProbe() {}

  public static void main(String[] args) throws InterruptedException {
    TuneSpark.main(new String[] {args[0], "8"});

    Dataset<Row> rows = TuneSpark.withFolds(TuneSpark.read(TuneSpark.session(), args[0]));
    Dataset<Row> endless = rows.filter((FilterFunction<Row>) SparkProbe::hang);
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment experiment =
          katib.tune(
              TuneSpark.spec().build(),
              Objective.scored(trial -> TuneSpark.validate(trial, endless)));
      STARTED.await();
      experiment.stop();
      CANCELLED.await();
      System.out.println("The job was cancelled.");
    }
    try (KatibClient katib = KatibClient.local()) {
      katib.tune(
          TuneSpark.spec().build(), Objective.scored(trial -> TuneSpark.validate(trial, rows)));
    } catch (IllegalArgumentException e) {
      System.out.println("Refused: " + e.getMessage());
    }
  }

  /** Only cancelling its job interrupts a task. */
  private static boolean hang(Row row) throws InterruptedException {
    try {
      STARTED.countDown();
      new CountDownLatch(1).await();
    } finally {
      CANCELLED.countDown();
    }
    return row.anyNull();
  }
}
