package io.katib4j.tune;

import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.Values;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The values that a parameter may take. Ranges include both ends. A stepped range holds {@code
 * min}, {@code min + step} and so on, up to {@code max}. A step that misses {@code max} only by
 * rounding, as {@code 1.0 / 11} and {@code 0.1f} do, ends on it. Faults are reported when the spec
 * is built.
 */
public final class Search {
  private final Function<String, Dimension> dimension;

  private Search(Function<String, Dimension> dimension) {
    this.dimension = dimension;
  }

  /** Any number in a range. */
  public static Search uniform(double min, double max) {
    return range(Dimension.Kind.DOUBLE, min, max, null, false);
  }

  /** Evenly spaced numbers in a range. */
  public static Search uniform(double min, double max, double step) {
    return range(Dimension.Kind.DOUBLE, min, max, step, false);
  }

  /** Any number in a positive range, with each order of magnitude as likely as the next. */
  public static Search logUniform(double min, double max) {
    return range(Dimension.Kind.DOUBLE, min, max, null, true);
  }

  /** Evenly spaced numbers in a positive range, drawn on a log scale. */
  public static Search logUniform(double min, double max, double step) {
    return range(Dimension.Kind.DOUBLE, min, max, step, true);
  }

  /** Any whole number in a range. */
  public static Search integer(int min, int max) {
    return integer(min, max, 1);
  }

  /** Evenly spaced whole numbers in a range. */
  public static Search integer(int min, int max, int step) {
    return range(Dimension.Kind.INT, min, max, (double) step, false);
  }

  /** Any whole number in a positive range, drawn on a log scale. */
  public static Search logInteger(int min, int max) {
    return range(Dimension.Kind.INT, min, max, 1.0, true);
  }

  /** One of these strings, numbers, booleans or enum constants. */
  public static Search choice(Object... values) {
    return choice(Arrays.asList(Checks.notNull("values", values)));
  }

  /** One of these strings, numbers, booleans or enum constants. */
  public static Search choice(Collection<?> values) {
    List<?> copy = new ArrayList<>(Checks.notNull("values", values));
    return new Search(
        name ->
            Dimension.choice(
                name,
                copy.stream()
                    .map(value -> Values.text("A choice of " + Names.quote(name), value))
                    .toList(),
                copy.stream().allMatch(Number.class::isInstance)));
  }

  /**
   * Returns a copy that is searched only when another parameter is active and has one of these
   * values. Otherwise a trial does not have it: see {@code trial.has(name)}. After several calls,
   * all must hold.
   *
   * @param parent a parameter with a list of values or a stepped range
   */
  public Search when(String parent, Object... values) {
    Checks.notNull("parent", parent);
    List<Object> copy = new ArrayList<>(Arrays.asList(Checks.notNull("values", values)));
    return new Search(
        name -> {
          Dimension plain = named(name);
          Map<String, List<String>> parents = new LinkedHashMap<>(plain.when());
          parents.merge(
              parent,
              copy.stream()
                  .map(
                      value ->
                          Values.text("A value in the condition of " + Names.quote(name), value))
                  .toList(),
              (some, others) -> some.stream().filter(others::contains).toList());
          return plain.when(parents);
        });
  }

  Dimension named(String name) {
    return dimension.apply(name);
  }

  private static Search range(
      Dimension.Kind kind, double min, double max, @Nullable Double step, boolean log) {
    return new Search(name -> new Dimension(name, kind, min, max, step, log, List.of()));
  }
}
