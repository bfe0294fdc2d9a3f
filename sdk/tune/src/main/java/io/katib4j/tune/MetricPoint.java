package io.katib4j.tune;

import java.time.Instant;

/**
 * One reported value of a metric.
 *
 * @param time when it was reported
 * @param value what was reported
 */
public record MetricPoint(Instant time, double value) {}
