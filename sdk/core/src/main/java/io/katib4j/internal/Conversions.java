package io.katib4j.internal;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.function.BiFunction;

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
  public static <R> R toRecord(Class<R> type, BiFunction<String, Type, Object> component) {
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
        arguments[i] = component.apply(accessor.getName(), accessor.getGenericReturnType());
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
