package io.katib4j;

import java.util.Map;

/**
 * Takes metrics. Both {@link Trial} and {@link MetricsReporter} are one, so training code that is
 * given a sink runs in a search and outside it.
 *
 * <p>Reporting is safe from any thread. A name has 1 to 255 characters, with no control character
 * and no space at either end, and a sink takes at most 1,000 names.
 */
public interface MetricSink {
  /**
   * Reports one value for each name. An empty map sends nothing.
   *
   * @throws IllegalArgumentException if a name or value is invalid; nothing is then recorded
   */
  void reportMetrics(Map<String, ? extends Number> metrics);

  /** Reports one value. NaN and infinities are counted, warned about and left out. */
  void reportMetric(String name, double value);

  /** Reports one value with the digits of a float: {@code 0.1f} is sent as {@code 0.1}. */
  void reportMetric(String name, float value);

  /** Reports one whole number exactly. */
  void reportMetric(String name, long value);

  /**
   * Reports one value for each name, all at one step.
   *
   * @throws IllegalArgumentException if the step is negative, or a name or value is invalid
   */
  void reportMetrics(Map<String, ? extends Number> metrics, long step);

  /**
   * Reports one value at a step, such as its epoch. Steps are 0 or more, and may skip. Without one,
   * a metric counts its own reports from 1. A {@code tune()} trial keeps the step; Katib's rows
   * have no field for it.
   */
  void reportMetric(String name, double value, long step);

  /** Reports one value at a step, with the digits of a float. */
  void reportMetric(String name, float value, long step);

  /** Reports one whole number at a step, exactly. */
  void reportMetric(String name, long value, long step);
}
