package io.katib4j.internal.log;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** One reported value, finite or not. */
public final class Point {
  public final String name;
  public final long step;

  /** Whether the report had no step, so that its metric counted. */
  public final boolean counted;

  public final long micros;
  public final int kind;
  public final long bits;

  public Point(String name, long step, boolean counted, long micros, int kind, long bits) {
    this.name = name;
    this.step = step;
    this.counted = counted;
    this.micros = micros;
    this.kind = kind;
    this.bits = bits;
  }

  /** Returns a double that has its step. */
  public static Point of(String name, long step, long micros, double value) {
    return new Point(name, step, false, micros, Points.DOUBLE, Double.doubleToRawLongBits(value));
  }

  /** Returns the value as Katib reads it: 0.1f is 0.1. */
  public double value() {
    return kind == Points.FLOAT
        ? Double.parseDouble(Points.text(kind, bits))
        : Points.toDouble(kind, bits);
  }

  public Instant time() {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }
}
