package io.katib4j.benchmarks;

import io.katib4j.MetricsReporter;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A whole process that prints how many points it stores a second. Its arguments are {@code
 * reporter} or {@code local}, and a folder.
 */
public final class StoredPoints {
  static final int POINTS = 100_000;

  /** A trial shares its points among these, so that no history is long enough to be thinned. */
  private static final List<String> METRICS = List.of("loss", "accuracy");

  private static final int STEPS = 40_000;

  private StoredPoints() {}

  public static void main(String[] args) throws Exception {
    System.out.println(args[0].equals("reporter") ? byReporter() : byLocalTrial(args[1]));
  }

  /** Counts until the DB manager has acknowledged all. */
  static double byReporter() throws Exception {
    try (MetricsReporter reporter = Measure.reporter().thinning(false).build()) {
      reporter.reportMetric("loss", 1);
      reporter.flush();
      return POINTS
          / Measure.seconds(
              () -> {
                IntStream.range(0, POINTS)
                    .forEach(i -> reporter.reportMetric("loss", 1.0 / (i + 3)));
                reporter.flush();
                return reporter;
              });
    }
  }

  /** Counts from the first report to the experiment's end, when all is in its folder. */
  private static double byLocalTrial(String folder) throws Exception {
    try (KatibClient katib = OneExperiment.client("local", folder)) {
      TrialResult result =
          OneExperiment.oneTrial(
              katib,
              trial -> {
                Files.writeString(
                    trial.outputDirectory().resolve("start"), "" + System.currentTimeMillis());
                for (int i = 0; i < STEPS; i++) {
                  for (String metric : METRICS) {
                    trial.reportMetric(metric, 1.0 / (i + 3));
                  }
                }
              });
      long end = System.currentTimeMillis();
      long start = Long.parseLong(Files.readString(result.outputDirectory().resolve("start")));
      int stored = METRICS.stream().mapToInt(metric -> result.history(metric).size()).sum();
      if (stored != STEPS * METRICS.size()) {
        throw new IllegalStateException(stored + " of " + STEPS * METRICS.size() + " were stored.");
      }
      return stored * 1e3 / (double) (end - start);
    }
  }
}
