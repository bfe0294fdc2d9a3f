package io.katib4j.tune.internal.search;

/**
 * Where a stopped or running trial would end.
 *
 * @param loss of the first objective
 * @param progress the share of a full training that it has had, from 0 to 1
 */
public record Forecast(double loss, double progress) {}
