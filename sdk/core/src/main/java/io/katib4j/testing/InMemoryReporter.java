package io.katib4j.testing;

import io.katib4j.MetricsReporter;
import io.katib4j.ReportCounters;
import io.katib4j.internal.Current;
import io.katib4j.internal.Names;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.report.TrialReporter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A reporter that keeps what it is given, for assertions. It checks names and leaves out values
 * that are not finite, as a real one does.
 *
 * <pre>{@code
 * InMemoryReporter reporter = new InMemoryReporter();
 * reporter.capture(() -> train());   // train() calls Katib.reportMetric
 * assertEquals(List.of(0.9, 0.5), reporter.values("loss"));
 * }</pre>
 */
public final class InMemoryReporter implements MetricsReporter {
  final TrialReporter memory = new TrialReporter();
  private final Map<String, List<Point>> points = new LinkedHashMap<>();
  private final PointLog.Reader reader = new PointLog.Reader(memory.journal().log());

  /** Makes an empty reporter. */
  public InMemoryReporter() {}

  /** Runs {@code code} with its calls to {@code Katib}, and its threads' calls, sent here. */
  public void capture(Runnable code) {
    Current.Binding binding = Current.bindThread(this, null, new Current.Family(false));
    try (binding) {
      code.run();
    }
  }

  /** Returns the names that have been reported, in order of first use. */
  public synchronized List<String> names() {
    return List.copyOf(read().keySet());
  }

  /** Returns a metric's values in the order they were reported; none if it was not. */
  public List<Double> values(String name) {
    return finite(name).stream().map(Point::value).collect(Collectors.toUnmodifiableList());
  }

  /** Returns the steps of those {@link #values}. */
  public List<Long> steps(String name) {
    return finite(name).stream().map(point -> point.step).collect(Collectors.toUnmodifiableList());
  }

  /**
   * Returns a metric's latest value.
   *
   * @throws IllegalArgumentException if it has none
   */
  public double last(String name) {
    List<Double> values = values(name);
    if (values.isEmpty()) {
      throw new IllegalArgumentException(
          "No finite value of "
              + Names.quote(name)
              + " was reported. The metrics are "
              + names()
              + ".");
    }
    return values.get(values.size() - 1);
  }

  @Override
  public void reportMetrics(Map<String, ? extends Number> metrics) {
    memory.reportMetrics(metrics);
  }

  @Override
  public void reportMetric(String name, double value) {
    memory.reportMetric(name, value);
  }

  @Override
  public void reportMetric(String name, float value) {
    memory.reportMetric(name, value);
  }

  @Override
  public void reportMetric(String name, long value) {
    memory.reportMetric(name, value);
  }

  @Override
  public void reportMetrics(Map<String, ? extends Number> metrics, long step) {
    memory.reportMetrics(metrics, step);
  }

  @Override
  public void reportMetric(String name, double value, long step) {
    memory.reportMetric(name, value, step);
  }

  @Override
  public void reportMetric(String name, float value, long step) {
    memory.reportMetric(name, value, step);
  }

  @Override
  public void reportMetric(String name, long value, long step) {
    memory.reportMetric(name, value, step);
  }

  @Override
  public void flush() {
    memory.flush();
  }

  @Override
  public ReportCounters counters() {
    return memory.counters();
  }

  @Override
  public void close() {
    memory.close();
  }

  synchronized int reports(String name) {
    return read().getOrDefault(name, List.of()).size();
  }

  private synchronized List<Point> finite(String name) {
    return read().getOrDefault(name, List.of()).stream()
        .filter(point -> Double.isFinite(point.value()))
        .collect(Collectors.toList());
  }

  private Map<String, List<Point>> read() {
    synchronized (memory.journal()) {
      try {
        reader.advance(
            Long.MAX_VALUE,
            point -> points.computeIfAbsent(point.name, name -> new ArrayList<>()).add(point));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return points;
  }
}
