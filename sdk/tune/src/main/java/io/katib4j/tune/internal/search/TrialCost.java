package io.katib4j.tune.internal.search;

/**
 * What a finished trial took.
 *
 * @param cost the value of the spec's cost metric, or NaN
 */
public record TrialCost(double cost, long millis) {}
