package io.katib4j.tune.internal.spec;

import java.util.Map;

/**
 * A trial of an earlier experiment, for the search to learn from.
 *
 * @param values the metrics that judge it; none if it failed
 * @param partial whether it was stopped early
 * @param same whether running its parameters again would only repeat it, unless the data has
 *     changed
 * @param task which of the earlier problems it is of, as each has its own scale; the latest is the
 *     highest
 */
public record Prior(
    Map<String, String> parameters,
    Map<String, Double> values,
    boolean partial,
    boolean same,
    int task) {
  /** Each proposal asks a model of each task, so only the latest are kept. */
  public static final int MAX_TASKS = 8;
}
