package io.katib4j.internal.trial;

import io.katib4j.internal.Names;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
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

  /** One of {@code choices} is carried, as {@link #escape} writes it. */
  public static ParameterCodec escaped(List<String> choices) {
    return new ParameterCodec(choices, null, null, null, Carried.VALUE);
  }

  /**
   * Writes what Katib cannot carry as in a URL. It pastes values into JSON unescaped, Kubernetes
   * expands {@code $(NAME)} and {@code $$}, and its UI splits rows at commas.
   */
  public static String escape(String text) {
    StringBuilder escaped = new StringBuilder();
    for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
      int c = text.codePointAt(i);
      if (Character.getType(c) == Character.SURROGATE) {
        escaped.append(String.format(Locale.ROOT, "%%u%04X", c));
      } else if (Character.isISOControl(c)
          || "\"\\,".indexOf(c) >= 0
          || (c == '$' && text.substring(i).matches("(?s).[({$].*"))
          || (c == '%' && text.substring(i).matches("(?s).u?[0-9A-F]{2}.*"))) {
        escaped.append(String.format(Locale.ROOT, "%%%02X", c));
      } else {
        escaped.appendCodePoint(c);
      }
    }
    return escaped.toString();
  }

  /** The number of steps from {@code min} is carried. */
  public static ParameterCodec stepIndex(BigDecimal min, BigDecimal max, BigDecimal step) {
    return new ParameterCodec(List.of(), min, max, step, Carried.INDEX);
  }

  /** The logarithm to base 10 is carried. The value is kept in range and on step. */
  public static ParameterCodec exponent(BigDecimal min, BigDecimal max, @Nullable BigDecimal step) {
    return new ParameterCodec(List.of(), min, max, step, Carried.EXPONENT);
  }

  /**
   * Returns {@code min + index * step} in decimal arithmetic: 0.3, not 0.30000000000000004. A step
   * that only rounding keeps from {@code max} is {@code max}.
   */
  public static String onStep(BigDecimal min, BigDecimal max, BigDecimal step, long index) {
    BigDecimal value = min.add(step.multiply(BigDecimal.valueOf(index)));
    boolean top = index > 0 && value.subtract(max).abs().doubleValue() <= slack(min, max, step);
    return (top ? max : value).stripTrailingZeros().toPlainString();
  }

  /** Returns the index of a range's last value, which is at most {@code Long.MAX_VALUE - 1}. */
  public static long lastStep(BigDecimal min, BigDecimal max, BigDecimal step) {
    return max.subtract(min)
        .add(new BigDecimal(slack(min, max, step)))
        .divideToIntegralValue(step)
        .min(BigDecimal.valueOf(Long.MAX_VALUE - 1))
        .longValue();
  }

  /** Returns how far rounding may have moved a range's steps, as with 1.0 / 11 or 0.1f. */
  public static double slack(BigDecimal min, BigDecimal max, BigDecimal step) {
    double drift =
        Math.abs(min.doubleValue()) * relativeError(min)
            + Math.abs(max.doubleValue()) * relativeError(max)
            + max.subtract(min).doubleValue() * relativeError(step);
    return Math.min(drift, step.doubleValue() / 10);
  }

  /** A fraction that fits a float, with more digits than a float is written with, was a float. */
  private static double relativeError(BigDecimal number) {
    double value = number.doubleValue();
    boolean widened =
        (double) (float) value == value && value != Math.rint(value) && number.precision() > 7;
    return widened ? 2.5e-7 : 1e-13;
  }

  public String decode(String text) {
    if (!choices.isEmpty()) {
      return carried == Carried.INDEX
          ? choices.get(new BigDecimal(text).intValueExact())
          : unescape(text);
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
    return onStep(min, max, step, Math.max(0, Math.min(lastStep(min, max, step), index)));
  }

  private String unescape(String text) {
    for (String choice : choices) {
      if (escape(choice).equals(text)) {
        return choice;
      }
    }
    throw new IllegalArgumentException(
        "The value "
            + Names.quote(text)
            + " is none of the parameter's choices. If it is one with its letters garbled, use a"
            + " base image that has the locale C.UTF-8.");
  }
}
