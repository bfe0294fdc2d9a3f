package io.katib4j.internal.trial;

import java.io.Serializable;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns what a suggestion service or a command line carried back into a parameter's value. The
 * trial and the results use the same codec, so they agree to the last digit.
 */
public final class ParameterCodec implements Serializable {
  private static final long serialVersionUID = 1L;

  private final ArrayList<String> choices;
  private final @Nullable BigDecimal min;
  private final @Nullable BigDecimal max;
  private final @Nullable BigDecimal step;
  private final Carried carried;

  private enum Carried {
    VALUE,
    INDEX,
    EXPONENT
  }

  private ParameterCodec(
      List<String> choices,
      @Nullable BigDecimal min,
      @Nullable BigDecimal max,
      @Nullable BigDecimal step,
      Carried carried) {
    this.choices = new ArrayList<>(choices);
    this.min = min;
    this.max = max;
    this.step = step;
    this.carried = carried;
  }

  /** The value itself is carried. */
  public static ParameterCodec plain() {
    return new ParameterCodec(List.of(), null, null, null, Carried.VALUE);
  }

  /** The value is carried, give or take a rounding error, and is put back on step. */
  public static ParameterCodec snapped(BigDecimal min, BigDecimal max, BigDecimal step) {
    return new ParameterCodec(List.of(), min, max, step, Carried.VALUE);
  }

  /** The position in {@code choices} is carried. */
  public static ParameterCodec choiceIndex(List<String> choices) {
    return new ParameterCodec(choices, null, null, null, Carried.INDEX);
  }

  /** The number of steps from {@code min} is carried. */
  public static ParameterCodec stepIndex(BigDecimal min, BigDecimal max, BigDecimal step) {
    return new ParameterCodec(List.of(), min, max, step, Carried.INDEX);
  }

  /** The logarithm to base 10 is carried. The value is kept in range and on step. */
  public static ParameterCodec exponent(BigDecimal min, BigDecimal max, @Nullable BigDecimal step) {
    return new ParameterCodec(List.of(), min, max, step, Carried.EXPONENT);
  }

  /** Returns {@code min + index * step} in decimal arithmetic: 0.3, not 0.30000000000000004. */
  public static String onStep(BigDecimal min, BigDecimal step, long index) {
    return min.add(step.multiply(BigDecimal.valueOf(index))).stripTrailingZeros().toPlainString();
  }

  public String decode(String text) {
    if (!choices.isEmpty()) {
      return choices.get(new BigDecimal(text).intValueExact());
    }
    if (min == null || max == null) {
      return text;
    }
    double number = Double.parseDouble(text);
    double value = carried == Carried.EXPONENT ? StrictMath.pow(10, number) : number;
    if (step == null) {
      // Double.toString picks different digits on different JDKs; BigDecimal does not.
      BigDecimal rounded = new BigDecimal(value).round(new MathContext(12));
      return rounded.max(min).min(max).stripTrailingZeros().toString();
    }
    long index =
        Math.round(
            carried == Carried.INDEX ? number : (value - min.doubleValue()) / step.doubleValue());
    long last = max.subtract(min).divideToIntegralValue(step).longValue();
    return onStep(min, step, Math.max(0, Math.min(last, index)));
  }
}
