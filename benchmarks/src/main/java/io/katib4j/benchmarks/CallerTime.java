package io.katib4j.benchmarks;

import io.katib4j.MetricsReporter;
import java.util.Map;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * The time that a reporting call takes from its caller. No database keeps up with a bare loop, so
 * calls come in bursts, and stored points are flushed between them, off the clock.
 */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class CallerTime {
  static final int BURST = 2_000;

  @Param({"stored", "thinned"})
  public String points;

  private MetricsReporter reporter;

  @Setup
  public void open() {
    reporter =
        MetricsReporter.builder().trialName("jmh").thinning(points.equals("thinned")).build();
    for (int i = 0; points.equals("thinned") && i < 2_000_000; i++) {
      reporter.reportMetrics(Map.of("loss", 0.5, "accuracy", 0.5));
    }
    reporter.flush();
  }

  @Setup(Level.Invocation)
  public void drain() {
    if (points.equals("stored")) {
      reporter.flush();
    }
  }

  @TearDown
  public void close() {
    reporter.close();
  }

  @Benchmark
  @OperationsPerInvocation(BURST)
  public void twoMetrics() {
    for (int i = 0; i < BURST; i++) {
      reporter.reportMetrics(Map.of("loss", 1.0 / (i + 3), "accuracy", i / 7.0));
    }
  }

  @Benchmark
  @OperationsPerInvocation(BURST)
  public void oneMetric() {
    for (int i = 0; i < BURST; i++) {
      reporter.reportMetric("loss", 1.0 / (i + 3));
    }
  }
}
