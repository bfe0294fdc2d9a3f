package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;
import static io.katib4j.benchmarks.StoredPoints.POINTS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.internal.Address;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.Observation;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The reporter beside the Python SDK's {@code report_metrics}, against Katib's own DB manager. */
public final class ReportingBenchmarks {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final String AS_TRIAL = "-Dkatib.trial.name=cold";

  private ReportingBenchmarks() {}

  public static void main(String[] args) throws Exception {
    // Waits for the DB manager to start, and warms this JVM.
    StoredPoints.byReporter();
    Measure.header();
    throughput();
    callerTime(Double.parseDouble(Measure.python("report.py", 2_000)) * 1e9);
    wholeProcess();
    double heap =
        Double.parseDouble(
                Measure.java(
                    List.of(AS_TRIAL, "-Xmx64m", "-Dkatib.db.manager.address=127.0.0.1:1"),
                    ColdStart.class,
                    "outage"))
            / 1e6;
    Measure.row(
        "Ten million calls, server down, `-Xmx64m`", digits(heap) + " MB in use at the end");
  }

  private static void callerTime(double pythonNanos) throws RunnerException {
    Runner runner =
        new Runner(
            new OptionsBuilder()
                .include(CallerTime.class.getName())
                .mode(Mode.AverageTime)
                .timeUnit(NANOSECONDS)
                .forks(1)
                .warmupIterations(2)
                .warmupTime(TimeValue.seconds(2))
                .measurementIterations(4)
                .measurementTime(TimeValue.seconds(1))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
    for (RunResult result : runner.run()) {
      double nanos = result.getPrimaryResult().getScore();
      String how = ", " + result.getParams().getParam("points");
      if (result.getParams().getBenchmark().endsWith("twoMetrics")) {
        Measure.row(
            "Two-metric call" + how,
            digits(nanos)
                + " ns, "
                + digits(pythonNanos / nanos)
                + " times less than Python's "
                + digits(pythonNanos / 1e6)
                + " ms");
      } else {
        Measure.row("`reportMetric`" + how, digits(nanos) + " ns");
      }
    }
  }

  private static void throughput() throws Exception {
    double[] rates =
        Measure.medians(
            5,
            List.of(
                StoredPoints::byReporter,
                ReportingBenchmarks::prebuiltPerSecond,
                () -> 2 / Double.parseDouble(Measure.python("report.py", 500))));
    Measure.row(
        "Points stored a second, thinning off",
        digits(rates[0])
            + ", "
            + digits(rates[0] / rates[2])
            + " times Python's "
            + digits(rates[2]));
    Measure.row(
        "The same beside prebuilt batches",
        digits(100 * rates[0] / rates[1]) + "% of " + digits(rates[1]));
  }

  private static double prebuiltPerSecond() throws Exception {
    List<Observation> batch =
        IntStream.range(0, 1_000)
            .mapToObj(
                i ->
                    new Observation(
                        Instant.now().truncatedTo(ChronoUnit.MICROS).toString(),
                        "loss",
                        "" + 1.0 / (i + 3)))
            .toList();
    Address address = Address.configured();
    try (DbManagerClient client = DbManagerClient.connect(address.host(), address.port())) {
      client.checkHealth(TIMEOUT);
      return POINTS
          / Measure.seconds(
              () -> {
                for (int sent = 0; sent < POINTS; sent += batch.size()) {
                  client.report("rate", batch, TIMEOUT);
                }
                return client;
              });
    }
  }

  private static void wholeProcess() throws Exception {
    double[] seconds =
        Measure.medians(
            9,
            List.of(
                () ->
                    Measure.seconds(() -> Measure.java(List.of(AS_TRIAL), ColdStart.class, "once")),
                () -> Measure.seconds(() -> Measure.python("report.py", 1))));
    Measure.row(
        "Whole process: start, report once, exit",
        digits(seconds[0]) + " s beside Python's " + digits(seconds[1]) + " s");
    List<Double> calls = new ArrayList<>();
    List<Double> acknowledgements = new ArrayList<>();
    for (int i = 0; i < 9; i++) {
      String[] nanos =
          Measure.java(List.of(AS_TRIAL), ColdStart.class, "acknowledged").split(" ", -1);
      calls.add(Double.parseDouble(nanos[0]) / 1e6);
      acknowledgements.add(Double.parseDouble(nanos[1]) / 1e6);
    }
    double ratio = Measure.median(acknowledgements) / Measure.median(calls);
    Measure.row(
        "First call, cold",
        digits(Measure.median(calls))
            + " ms, "
            + digits(ratio)
            + " times less than the first acknowledgement");
  }
}
