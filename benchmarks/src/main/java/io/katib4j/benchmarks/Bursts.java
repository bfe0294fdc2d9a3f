package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.CallerTime.BURST;

import com.sun.management.ThreadMXBean;
import io.katib4j.Katib;
import io.katib4j.MetricsReporter;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.util.Arrays;

/**
 * A whole process that prints the nanoseconds and bytes that a {@code reportMetric} takes from its
 * caller. Its arguments are {@code reporter}, {@code local} or {@code inProcess}; a folder; and
 * whether to give steps. As in {@link CallerTime}, which cannot run in a trial, calls come in
 * bursts with a flush between them, off the clock.
 */
public final class Bursts {
  /** A reporting call, which may leave the step out. */
  interface Call {
    void report(String name, double value, long step);
  }

  private static final int BURSTS = 80;

  /** So many of a metric's first bursts are too few to be thinned. */
  private static final int WHOLE = 20;

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private Bursts() {}

  public static void main(String[] args) throws Exception {
    boolean steps = Boolean.parseBoolean(args[2]);
    if (args[0].equals("reporter")) {
      try (MetricsReporter reporter = Measure.reporter().build()) {
        Call call =
            steps
                ? Stepped.of(reporter)
                : (name, value, step) -> reporter.reportMetric(name, value);
        System.out.println(measure(call, reporter::flush));
      }
      return;
    }
    try (KatibClient katib = OneExperiment.client(args[0], args[1])) {
      TrialResult result =
          OneExperiment.oneTrial(
              katib,
              trial -> {
                Call call =
                    steps
                        ? Stepped.of(trial)
                        : (name, value, step) -> trial.reportMetric(name, value);
                String figures = measure(call, Katib::flush);
                Files.writeString(trial.outputDirectory().resolve("figures"), figures);
              });
      System.out.println(Files.readString(result.outputDirectory().resolve("figures")));
    }
  }

  private static String measure(Call call, Runnable flush) throws InterruptedException {
    // The objective is reported from the start, so that the compiler has seen both kinds of name.
    call.report("loss", 0.5, 1);
    call.report("warm", 0.5, 1);
    series(call, "warm", flush);
    return series(call, "loss", flush);
  }

  private static String series(Call call, String name, Runnable flush) throws InterruptedException {
    double[] nanos = new double[BURSTS];
    long[] bytes = new long[BURSTS];
    for (int i = 0; i < BURSTS; i++) {
      flush.run();
      // Where a flush waits for nothing, the series would end before it is compiled.
      Thread.sleep(5);
      long allocated = THREADS.getCurrentThreadAllocatedBytes();
      long start = System.nanoTime();
      burst(call, name, 2 + (long) i * BURST);
      nanos[i] = (double) (System.nanoTime() - start) / BURST;
      bytes[i] = THREADS.getCurrentThreadAllocatedBytes() - allocated;
    }
    // The worst burst is left out, since one prints the warning that thinning has begun.
    double allocation = Arrays.stream(bytes).sorted().limit(BURSTS - 1).average().orElseThrow();
    double cost = (lowerQuartile(nanos, 0, WHOLE) + lowerQuartile(nanos, WHOLE, BURSTS)) / 2;
    return cost + " " + allocation / BURST;
  }

  private static void burst(Call call, String name, long firstStep) {
    for (int i = 0; i < BURST; i++) {
      call.report(name, 1.0 / (double) (firstStep + i), firstStep + i);
    }
  }

  /** Other threads and processes only ever add to a burst's time. */
  private static double lowerQuartile(double[] values, int from, int to) {
    return Arrays.stream(values, from, to).sorted().toArray()[(to - from) / 4];
  }
}
