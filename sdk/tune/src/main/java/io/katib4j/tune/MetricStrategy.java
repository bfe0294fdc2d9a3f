package io.katib4j.tune;

/** Which of a metric's values stands for a trial. */
public enum MetricStrategy {
  /** The lowest. */
  MIN,
  /** The highest. */
  MAX,
  /** The last. */
  LATEST
}
