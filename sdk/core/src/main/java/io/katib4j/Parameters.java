package io.katib4j;

import io.katib4j.internal.Checks;
import io.katib4j.internal.Conversions;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.Optional;

/**
 * The values of one point of a search: of a running {@link Trial}, a trial's result or a proposal.
 *
 * <p>Each getter reads a parameter or a constant, and throws {@link IllegalArgumentException} if
 * there is none of that name, it is inactive, or its value is not of that type.
 */
public interface Parameters {
  /**
   * Returns the active parameters as text, in the order they were declared. A {@link Trial}'s are
   * followed by the constants.
   */
  Map<String, String> parameters();

  /** Returns any value as text. */
  String getString(String name);

  /**
   * Returns whether there is a parameter or constant. One whose condition does not hold is missing.
   */
  default boolean has(String name) {
    return parameters().containsKey(Checks.notNull("The parameter name", name));
  }

  /** Returns a number. */
  default double getDouble(String name) {
    return Conversions.toDouble(name, getString(name));
  }

  /** Returns a whole number. */
  default int getInt(String name) {
    return Conversions.toInt(name, getString(name));
  }

  /** Returns a whole number that may not fit an int. */
  default long getLong(String name) {
    return Conversions.toLong(name, getString(name));
  }

  /** Returns a boolean. */
  default boolean getBoolean(String name) {
    return Conversions.toBoolean(name, getString(name));
  }

  /** Returns a constant of the enum {@code type}. */
  default <E extends Enum<E>> E getEnum(String name, Class<E> type) {
    return Conversions.toEnum(name, getString(name), type);
  }

  /**
   * Returns a record whose components have the values of their names. A component is a {@code
   * double}, {@code float}, {@code int}, {@code long} or {@code boolean}, boxed or not, a string or
   * an enum. For a parameter that can be inactive, it is an {@code Optional} of one of these.
   *
   * @throws IllegalArgumentException if {@code type} is no record, or a component cannot be filled
   */
  default <R> R as(Class<R> type) {
    return Conversions.toRecord(Checks.notNull("type", type), this::component);
  }

  private Object component(String name, Type type) {
    if (type instanceof ParameterizedType
        && ((ParameterizedType) type).getRawType() == Optional.class) {
      return has(name)
          ? Optional.of(component(name, ((ParameterizedType) type).getActualTypeArguments()[0]))
          : Optional.empty();
    }
    if (type == double.class || type == Double.class) {
      return getDouble(name);
    } else if (type == float.class || type == Float.class) {
      return (float) getDouble(name);
    } else if (type == int.class || type == Integer.class) {
      return getInt(name);
    } else if (type == long.class || type == Long.class) {
      return getLong(name);
    } else if (type == boolean.class || type == Boolean.class) {
      return getBoolean(name);
    } else if (type == String.class) {
      return getString(name);
    } else if (type instanceof Class && ((Class<?>) type).isEnum()) {
      return Conversions.toEnum(name, getString(name), (Class<?>) type);
    }
    throw new IllegalArgumentException(
        "its component "
            + name
            + " is a "
            + type.getTypeName()
            + ". Use a double, float, int, long, boolean, String or enum, or an Optional of one.");
  }
}
