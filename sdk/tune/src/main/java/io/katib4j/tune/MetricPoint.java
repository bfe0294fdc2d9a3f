package io.katib4j.tune;

import java.time.Instant;

/**
 * One reported value of a metric.
 *
 * @param time when it was reported
 * @param value what was reported
 * @param step the step that it was reported with, or else its number among the metric's reports,
 *     from 1
 */
public record MetricPoint(Instant time, double value, long step) {}
