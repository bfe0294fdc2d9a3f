package io.katib4j.tune.internal.spec;

import java.util.stream.LongStream;

/**
 * An early-stopping rule.
 *
 * @param number the fewest other trials for a median, or the reduction factor of halving
 */
public record Stopping(Rule rule, int firstStep, int number) {
  /** Returns the steps at which trials are compared. They grow apart, so a long run has few. */
  public long[] rungs() {
    return LongStream.iterate(
            Math.max(1, firstStep),
            step -> step <= Long.MAX_VALUE / 2 / number,
            step -> rule == Rule.MEDIAN ? step + (step + 1) / 2 : step * number)
        .toArray();
  }

  /** The rules there are. */
  public enum Rule {
    MEDIAN,
    HALVING
  }
}
