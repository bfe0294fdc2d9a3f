package io.katib4j.internal;

import io.katib4j.Parameters;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Optional;

/** Reads a parameter's text as a type. */
public final class Conversions {
  private Conversions() {}

  public static double toDouble(String name, String text) {
    try {
      return new BigDecimal(text).doubleValue();
    } catch (NumberFormatException e) {
      throw notA("a number", name, text);
    }
  }

  public static long toLong(String name, String text) {
    try {
      return new BigDecimal(text).longValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw notA("a whole number", name, text);
    }
  }

  public static int toInt(String name, String text) {
    long value = toLong(name, text);
    if (value != (int) value) {
      throw notA("small enough for an int; use getLong", name, text);
    }
    return (int) value;
  }

  public static boolean toBoolean(String name, String text) {
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw notA("true or false", name, text);
    }
    return Boolean.parseBoolean(text);
  }

  public static <E> E toEnum(String name, String text, Class<E> type) {
    for (E constant : type.getEnumConstants()) {
      if (((Enum<?>) constant).name().equals(text)) {
        return constant;
      }
    }
    throw notA("one of " + Arrays.toString(type.getEnumConstants()), name, text);
  }

  /** Fills a record. By reflection, since this module also runs on a Java that has none. */
  public static <R> R toRecord(Parameters values, Class<R> type) {
    String action = "Cannot read the parameters as " + type.getName() + ": ";
    if (type.getSuperclass() == null
        || !type.getSuperclass().getName().equals("java.lang.Record")) {
      throw new IllegalArgumentException(action + "it is not a record.");
    }
    try {
      Object[] components = (Object[]) Class.class.getMethod("getRecordComponents").invoke(type);
      Class<?>[] types = new Class<?>[components.length];
      Object[] arguments = new Object[components.length];
      for (int i = 0; i < components.length; i++) {
        Method accessor =
            (Method) components[i].getClass().getMethod("getAccessor").invoke(components[i]);
        types[i] = accessor.getReturnType();
        arguments[i] = component(values, accessor.getName(), accessor.getGenericReturnType());
      }
      Constructor<R> constructor = type.getDeclaredConstructor(types);
      if (!constructor.trySetAccessible()) {
        throw new IllegalArgumentException(
            "its module does not open it. Make it public, in a package that is exported.");
      }
      return constructor.newInstance(arguments);
    } catch (InvocationTargetException e) {
      throw new IllegalArgumentException(
          action + "its constructor threw " + e.getCause(), e.getCause());
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw new IllegalArgumentException(action + e.getMessage(), e);
    }
  }

  private static Object component(Parameters values, String name, Type type) {
    if (type instanceof ParameterizedType
        && ((ParameterizedType) type).getRawType() == Optional.class) {
      return values.has(name)
          ? Optional.of(
              component(values, name, ((ParameterizedType) type).getActualTypeArguments()[0]))
          : Optional.empty();
    }
    if (type == double.class || type == Double.class) {
      return values.getDouble(name);
    } else if (type == float.class || type == Float.class) {
      return (float) values.getDouble(name);
    } else if (type == int.class || type == Integer.class) {
      return values.getInt(name);
    } else if (type == long.class || type == Long.class) {
      return values.getLong(name);
    } else if (type == boolean.class || type == Boolean.class) {
      return values.getBoolean(name);
    } else if (type == String.class) {
      return values.getString(name);
    } else if (type instanceof Class && ((Class<?>) type).isEnum()) {
      return toEnum(name, values.getString(name), (Class<?>) type);
    }
    throw new IllegalArgumentException(
        "its component "
            + name
            + " is a "
            + type.getTypeName()
            + ". Use a double, float, int, long, boolean, String or enum, or an Optional of one.");
  }

  private static IllegalArgumentException notA(String expected, String name, String text) {
    return new IllegalArgumentException(
        "The parameter "
            + Names.quote(name)
            + " is "
            + Names.quote(text)
            + ", which is not "
            + expected);
  }
}
