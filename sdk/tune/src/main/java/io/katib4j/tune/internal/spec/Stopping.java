package io.katib4j.tune.internal.spec;

/**
 * An early-stopping rule.
 *
 * @param number the fewest other trials for a median, or the reduction factor of halving
 */
public record Stopping(Rule rule, int firstStep, int number) {
  /** The rules there are. */
  public enum Rule {
    MEDIAN,
    HALVING
  }
}
