package io.katib4j.tune.internal.spec;

import java.util.Map;

/**
 * A trial of an earlier experiment, for the search to learn from.
 *
 * @param values the metrics that judge it; none if it failed
 * @param partial whether it was stopped early
 * @param same whether running its parameters again would only repeat it
 */
public record Prior(
    Map<String, String> parameters, Map<String, Double> values, boolean partial, boolean same) {}
