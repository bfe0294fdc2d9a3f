package io.katib4j.benchmarks;

import io.katib4j.MetricsReporter;
import io.katib4j.Trial;

/** The calls with a step. The released jars lack them, and never load this class. */
final class Stepped {
  private Stepped() {}

  static Bursts.Call of(MetricsReporter reporter) {
    return (name, value, step) -> reporter.reportMetric(name, value, step);
  }

  static Bursts.Call of(Trial trial) {
    return (name, value, step) -> trial.reportMetric(name, value, step);
  }
}
