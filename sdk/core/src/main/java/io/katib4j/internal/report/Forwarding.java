package io.katib4j.internal.report;

import io.katib4j.MetricSink;
import io.katib4j.MetricsReporter;
import java.util.Map;

/** Passes each report on. */
public abstract class Forwarding implements MetricSink {
  /** Returns the reporter for a call of this thread. */
  protected abstract MetricsReporter target();

  @Override
  public void reportMetrics(Map<String, ? extends Number> metrics) {
    target().reportMetrics(metrics);
  }

  @Override
  public void reportMetric(String name, double value) {
    target().reportMetric(name, value);
  }

  @Override
  public void reportMetric(String name, float value) {
    target().reportMetric(name, value);
  }

  @Override
  public void reportMetric(String name, long value) {
    target().reportMetric(name, value);
  }

  @Override
  public void reportMetrics(Map<String, ? extends Number> metrics, long step) {
    target().reportMetrics(metrics, step);
  }

  @Override
  public void reportMetric(String name, double value, long step) {
    target().reportMetric(name, value, step);
  }

  @Override
  public void reportMetric(String name, float value, long step) {
    target().reportMetric(name, value, step);
  }

  @Override
  public void reportMetric(String name, long value, long step) {
    target().reportMetric(name, value, step);
  }

  public void reportProgress(long done, long total) {
    target().reportProgress(done, total);
  }
}
