package io.katib4j.internal.report;

import io.katib4j.MetricsReporter;
import java.util.Map;

/** Passes each report on. */
public abstract class Forwarding {
  /** Returns the reporter for a call of this thread. */
  protected abstract MetricsReporter target();

  public void reportMetrics(Map<String, ? extends Number> metrics) {
    target().reportMetrics(metrics);
  }

  public void reportMetric(String name, double value) {
    target().reportMetric(name, value);
  }

  public void reportMetric(String name, float value) {
    target().reportMetric(name, value);
  }

  public void reportMetric(String name, long value) {
    target().reportMetric(name, value);
  }

  public void reportMetrics(Map<String, ? extends Number> metrics, long step) {
    target().reportMetrics(metrics, step);
  }

  public void reportMetric(String name, double value, long step) {
    target().reportMetric(name, value, step);
  }

  public void reportMetric(String name, float value, long step) {
    target().reportMetric(name, value, step);
  }

  public void reportMetric(String name, long value, long step) {
    target().reportMetric(name, value, step);
  }

  public void reportProgress(long done, long total) {
    target().reportProgress(done, total);
  }
}
