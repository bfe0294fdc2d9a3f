package io.katib4j.tune.internal.spec;

import java.util.stream.LongStream;

/**
 * An early-stopping rule.
 *
 * @param number the fewest other trials for a median, or the reduction factor of halving
 */
public record Stopping(Rule rule, int firstStep, int number) {
  /** The rule that has no settings. */
  public static final Stopping AUTO = new Stopping(Rule.AUTO, 1, 2);

  /** Returns the steps at which trials are compared. They grow apart, so a long run has few. */
  public long[] rungs() {
    return LongStream.iterate(
            Math.max(1, firstStep),
            step -> step <= Long.MAX_VALUE / 2 / number,
            step ->
                switch (rule) {
                  case AUTO -> step + Math.max(1, step / 4);
                  case MEDIAN -> step + (step + 1) / 2;
                  case HALVING -> step * number;
                })
        .toArray();
  }

  /** The rules there are. */
  public enum Rule {
    AUTO,
    MEDIAN,
    HALVING
  }
}
