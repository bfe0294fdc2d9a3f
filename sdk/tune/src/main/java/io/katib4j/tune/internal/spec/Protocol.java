package io.katib4j.tune.internal.spec;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a search is conducted, beyond its space and its algorithm.
 *
 * @param repeats how often one point may run
 * @param baseline the user's present settings, or none
 * @param rules the text of the {@link Rules}
 * @param patience how many new points in a row may bring no gain
 * @param startedFrom the names of the experiments that it learns from
 * @param metricPatterns the text of the {@link MetricPatterns}
 * @param guesses by parameter, a value of it near which the user expects good ones
 * @param cost the metric that says what a trial has cost
 */
public record Protocol(
    int repeats,
    Map<String, String> baseline,
    List<String> rules,
    @Nullable Integer patience,
    List<String> startedFrom,
    List<String> metricPatterns,
    Map<String, String> guesses,
    @Nullable String cost) {
  public static final int MAX_REPEATS = 100;

  /** The parameter that carries a trial's repeat through Katib. */
  public static final String REPEAT_PARAMETER = "katib4j-repeat";

  /** Each point runs once, until the budget is used. */
  public static final Protocol PLAIN =
      new Protocol(1, Map.of(), List.of(), null, List.of(), List.of(), Map.of(), null);

  public Protocol from(List<String> experiments) {
    return new Protocol(
        repeats, baseline, rules, patience, experiments, metricPatterns, guesses, cost);
  }

  public boolean isBaseline(Map<String, String> parameters) {
    return !baseline.isEmpty() && baseline.equals(parameters);
  }
}
