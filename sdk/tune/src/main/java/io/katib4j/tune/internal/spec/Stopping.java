package io.katib4j.tune.internal.spec;

import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/**
 * An early-stopping rule.
 *
 * @param number the fewest other trials for a median, or the reduction factor of halving
 */
public record Stopping(Rule rule, int firstStep, int number) {
  /** The rule that has no settings. */
  public static final Stopping AUTO = new Stopping(Rule.AUTO, 1, 2);

  /** Returns whether its rungs count reports, so that the numbering of steps cannot matter. */
  public boolean countsReports() {
    return rule == Rule.AUTO;
  }

  /** Returns where trials are compared. The rungs grow apart, so a long run has few. */
  public long[] rungs() {
    long first = Math.max(1, firstStep);
    long last = Long.MAX_VALUE / 2 / number;
    return switch (rule) {
      case AUTO -> LongStream.iterate(first, n -> n <= last, n -> n + Math.max(1, n / 4)).toArray();
      case HALVING -> LongStream.iterate(first, n -> n <= last, n -> n * number).toArray();
      // Rounded only once, so that they scale with the first.
      case MEDIAN ->
          DoubleStream.iterate((double) first, n -> n <= (double) last, n -> n * 1.5)
              .mapToLong(n -> (long) Math.ceil(n))
              .toArray();
    };
  }

  /** The rules there are. */
  public enum Rule {
    AUTO,
    MEDIAN,
    HALVING
  }
}
