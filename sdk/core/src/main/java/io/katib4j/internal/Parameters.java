package io.katib4j.internal;

import io.katib4j.internal.trial.Conditions;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Typed access to a trial's values, which travel as text. */
public final class Parameters {
  private final Map<String, String> values;

  private final Conditions conditions;

  public Parameters(Map<String, String> values) {
    this(values, new Conditions());
  }

  /** With {@code conditions}, reading an inactive parameter names its condition. */
  public Parameters(Map<String, String> values, Conditions conditions) {
    this.conditions = conditions;
    this.values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
  }

  /** Returns the text that a choice or constant travels as. */
  public static String text(String what, @Nullable Object value) {
    if (value instanceof Enum) {
      return ((Enum<?>) value).name();
    }
    if (value instanceof Number) {
      if (!Double.isFinite(((Number) value).doubleValue())) {
        throw new IllegalArgumentException(what + " is " + value + ", but must be finite");
      }
      return value.toString();
    }
    if (value instanceof CharSequence || value instanceof Boolean || value instanceof Character) {
      return value.toString();
    }
    throw new IllegalArgumentException(
        what
            + " is "
            + (value == null ? "null" : "a " + value.getClass().getTypeName())
            + ", but must be a string, a number, a boolean or an enum");
  }

  public Map<String, String> asMap() {
    return values;
  }

  public boolean has(String name) {
    return values.containsKey(Checks.notNull("The parameter name", name));
  }

  public String getString(String name) {
    String value = values.get(Checks.notNull("The parameter name", name));
    if (value == null && !conditions.describe(name).isEmpty()) {
      throw new IllegalArgumentException(
          "The parameter "
              + Names.quote(name)
              + " is inactive in this trial: it exists only when "
              + conditions.describe(name)
              + ". Ask has("
              + Names.quote(name)
              + ") first.");
    }
    if (value == null) {
      throw new IllegalArgumentException(
          "There is no parameter "
              + Names.quote(name)
              + ". The parameters are "
              + values.keySet()
              + "."
              + Names.suggestion(name, values.keySet()));
    }
    return value;
  }

  public double getDouble(String name) {
    String text = getString(name);
    try {
      return new BigDecimal(text).doubleValue();
    } catch (NumberFormatException e) {
      throw notA("a number", name);
    }
  }

  public long getLong(String name) {
    String text = getString(name);
    try {
      return new BigDecimal(text).longValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw notA("a whole number", name);
    }
  }

  public int getInt(String name) {
    long value = getLong(name);
    if (value != (int) value) {
      throw notA("small enough for an int; use getLong", name);
    }
    return (int) value;
  }

  public boolean getBoolean(String name) {
    String text = getString(name);
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw notA("true or false", name);
    }
    return Boolean.parseBoolean(text);
  }

  public <E extends Enum<E>> E getEnum(String name, Class<E> type) {
    String text = getString(name);
    try {
      return Enum.valueOf(type, text);
    } catch (IllegalArgumentException e) {
      throw notA("one of " + Arrays.toString(type.getEnumConstants()), name);
    }
  }

  private IllegalArgumentException notA(String expected, String name) {
    return new IllegalArgumentException(
        "The parameter "
            + Names.quote(name)
            + " is "
            + Names.quote(getString(name))
            + ", which is not "
            + expected);
  }
}
