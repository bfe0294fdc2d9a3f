package io.katib4j.internal;

import io.katib4j.Parameters;
import io.katib4j.internal.trial.Conditions;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A trial's values, which travel as text. */
public final class Values implements Parameters {
  private final Map<String, String> values;

  private final Conditions conditions;

  public Values(Map<String, String> values) {
    this(values, new Conditions());
  }

  /** With {@code conditions}, reading an inactive parameter names its condition. */
  public Values(Map<String, String> values, Conditions conditions) {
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

  @Override
  public Map<String, String> parameters() {
    return values;
  }

  @Override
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
              + ") first, or make it an Optional in a record.");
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
}
