package io.katib4j.internal.trial;

import io.katib4j.Objective;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

/**
 * An objective with the state of the program that it relies on, serialized as one graph. Fields are
 * written in the order of their names, which is also the order in which they must be read.
 */
public final class ShippedObjective implements Serializable {
  private static final long serialVersionUID = 2L;

  @SuppressWarnings("UnusedVariable") // Reading it does its work.
  private final Defaults defaults;

  @SuppressWarnings("UnusedVariable") // Only its place in the stream matters.
  private final Object[] holders;

  private final Objective objective;

  /** The steps to take; or, as formats 1 and 2 stored it, a map of the values to set. */
  private final Object statics;

  /**
   * Wraps an objective.
   *
   * @param holders captured objects, which must be read before the lambdas that they hold
   */
  public ShippedObjective(
      Defaults defaults, List<Object> holders, Objective objective, ShippedStatics statics) {
    this.defaults = defaults;
    this.holders = holders.toArray();
    this.objective = objective;
    this.statics = statics;
  }

  /** Sets the static fields in this JVM, and returns the objective. */
  @SuppressWarnings("unchecked")
  public Objective install() throws ReflectiveOperationException {
    if (statics instanceof ShippedStatics) {
      ((ShippedStatics) statics).install();
    } else {
      ShippedStatics.set((Map<String, @Nullable Object>) statics);
    }
    return objective;
  }

  /** A JVM's locale and time zone. They apply as they are read, before any user's class starts. */
  public static final class Defaults implements Serializable {
    private static final long serialVersionUID = 1L;

    private final @Nullable Locale locale;
    private final Locale display = Locale.getDefault(Locale.Category.DISPLAY);
    private final Locale format = Locale.getDefault(Locale.Category.FORMAT);
    private final @Nullable TimeZone zone;

    /** Takes this JVM's locale, its zone, both or neither. */
    public Defaults(boolean withLocale, boolean withZone) {
      this.locale = withLocale ? Locale.getDefault() : null;
      this.zone = withZone ? TimeZone.getDefault() : null;
    }

    private Object readResolve() {
      if (locale != null) {
        Locale.setDefault(locale);
        Locale.setDefault(Locale.Category.DISPLAY, display);
        Locale.setDefault(Locale.Category.FORMAT, format);
      }
      if (zone != null) {
        TimeZone.setDefault(zone);
      }
      return this;
    }
  }
}
