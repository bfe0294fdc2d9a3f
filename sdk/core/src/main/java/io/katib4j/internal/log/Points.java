package io.katib4j.internal.log;

/**
 * A point is two longs, so that queueing one allocates nothing: a stamp, which holds the time in
 * microseconds and the kind of number, and the value's bits.
 */
public final class Points {
  public static final int DOUBLE = 0;
  public static final int FLOAT = 1;
  public static final int LONG = 2;

  private Points() {}

  public static long stamp(long micros, int kind) {
    return micros << 2 | kind;
  }

  public static long micros(long stamp) {
    return stamp >> 2;
  }

  public static int kind(long stamp) {
    return (int) (stamp & 3);
  }

  public static int kindOf(Number value) {
    if (value instanceof Double) {
      return DOUBLE;
    }
    if (value instanceof Float) {
      return FLOAT;
    }
    boolean whole =
        value instanceof Long
            || value instanceof Integer
            || value instanceof Short
            || value instanceof Byte;
    return whole ? LONG : DOUBLE;
  }

  public static long bitsOf(int kind, Number value) {
    return kind == LONG ? value.longValue() : Double.doubleToRawLongBits(value.doubleValue());
  }

  public static double toDouble(int kind, long bits) {
    return kind == LONG ? (double) bits : Double.longBitsToDouble(bits);
  }

  /** Returns the value as it is sent: at most 24 characters, the same in every locale. */
  public static String text(int kind, long bits) {
    if (kind == LONG) {
      return Long.toString(bits);
    }
    double value = Double.longBitsToDouble(bits);
    return kind == FLOAT ? Float.toString((float) value) : Double.toString(value);
  }
}
