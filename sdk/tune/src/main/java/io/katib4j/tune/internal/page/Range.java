package io.katib4j.tune.internal.page;

import java.util.Arrays;
import java.util.stream.DoubleStream;

/** The values that an axis shows at first. Those that are not finite never count. */
record Range(double low, double high) {
  static final Range EMPTY = new Range(Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY);

  static Range of(DoubleStream values) {
    var all = values.filter(Double::isFinite).summaryStatistics();
    return new Range(all.getMin(), all.getMax());
  }

  /**
   * Spans the values that are at most four times as far from the best as the median is. Where most
   * are hopeless, the last one before a wide gap stands in for the median.
   */
  static Range competitive(DoubleStream values, boolean maximize) {
    double sign = maximize ? -1 : 1;
    double[] losses = values.filter(Double::isFinite).map(each -> sign * each).sorted().toArray();
    if (losses.length == 0) {
      return EMPTY;
    }
    double[] behind = Arrays.stream(losses).map(each -> each / 2 - losses[0] / 2).toArray();
    int median = behind.length / 2;
    int typical = Math.min(median, Math.max(2, behind.length / 5));
    while (typical + 1 < behind.length
        && (behind[typical] == 0
            || (typical < median && behind[typical + 1] <= 20 * behind[typical]))) {
      typical++;
    }
    double limit = 4 * behind[typical];
    return of(
        Arrays.stream(losses)
            .filter(each -> each / 2 - losses[0] / 2 <= limit)
            .map(each -> sign * each));
  }

  /** Spans values of which no end is known to be better, without those far from the rest. */
  static Range bulk(DoubleStream values) {
    double[] sorted = values.filter(Double::isFinite).sorted().toArray();
    if (sorted.length == 0) {
      return EMPTY;
    }
    double low = sorted[sorted.length / 5];
    double high = sorted[sorted.length - 1 - sorted.length / 5];
    double reach = high > low ? 4 * (high - low) : Double.POSITIVE_INFINITY;
    return of(Arrays.stream(sorted).filter(each -> each >= low - reach && each <= high + reach));
  }

  Range and(Range other) {
    return new Range(Math.min(low, other.low), Math.max(high, other.high));
  }

  Range and(double value) {
    return and(of(DoubleStream.of(value)));
  }
}
