package io.katib4j.tune;

import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.Values;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.KatibRules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

  private final List<Map.Entry<String, List<?>>> conditions;

  private final @Nullable Object guess;

  private Search(Function<String, Dimension> dimension) {
    this(dimension, List.of(), null);
  }

  private Search(
      Function<String, Dimension> dimension,
      List<Map.Entry<String, List<?>>> conditions,
      @Nullable Object guess) {
    this.dimension = dimension;
    this.conditions = conditions;
    this.guess = guess;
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
    return when(parent, Arrays.asList(Checks.notNull("values", values)));
  }

  /** Does as {@link #when(String, Object...)}, with the values of a collection. */
  public Search when(String parent, Collection<?> values) {
    List<Map.Entry<String, List<?>>> all = new ArrayList<>(conditions);
    all.add(
        Map.entry(
            Checks.notNull("parent", parent), new ArrayList<>(Checks.notNull("values", values))));
    return new Search(dimension, all, guess);
  }

  /**
   * Returns a copy with a guess at a good value, in place of any earlier one. Every algorithm tries
   * the guesses first. {@link Algorithm#auto} also leans toward them, without closing off the rest.
   *
   * @param value one of the choices, or a number in the range, which goes to the nearest step
   */
  public Search near(Object value) {
    return new Search(dimension, conditions, Checks.notNull("near's value", value));
  }

  /** Returns its guess as a parameter made from it writes that value, or null if it has none. */
  @Nullable String guess(Dimension parameter) {
    if (guess == null || !KatibRules.dimension(parameter).isEmpty()) {
      return null;
    }
    String subject = "near's value for the parameter " + Names.quote(parameter.name());
    String text = Values.text(subject, guess);
    // A float's bound and its text differ by rounding, to either side.
    String value = parameter.nearest(text);
    if (value == null && guess instanceof Float single) {
      value = parameter.nearest(Double.toString(single.doubleValue()));
    }
    if (value == null) {
      throw new IllegalArgumentException(
          subject
              + " is "
              + Names.quote(text)
              + ", but it takes "
              + parameter.describe()
              + ". Give near one of those values, or widen the search");
    }
    return value;
  }

  Dimension named(String name) {
    return named(name, List.of());
  }

  /** Returns it as a parameter, with its conditions' values written as those of its parents are. */
  Dimension named(String name, List<Dimension> others) {
    Map<String, List<String>> parents = new LinkedHashMap<>();
    for (Map.Entry<String, List<?>> condition : conditions) {
      Optional<Dimension> parent =
          others.stream().filter(each -> each.name().equals(condition.getKey())).findFirst();
      List<String> values =
          condition.getValue().stream()
              .map(value -> Values.text("A value in the condition of " + Names.quote(name), value))
              .map(
                  text ->
                      parent
                          .filter(each -> each.positionOf(text) >= 0)
                          .map(each -> each.valueAt(each.positionOf(text)))
                          .orElse(text))
              .distinct()
              .toList();
      parents.merge(
          condition.getKey(),
          values,
          (some, more) -> some.stream().filter(more::contains).toList());
    }
    return dimension.apply(name).when(parents);
  }

  private static Search range(
      Dimension.Kind kind, double min, double max, @Nullable Double step, boolean log) {
    return new Search(name -> new Dimension(name, kind, min, max, step, log, List.of()));
  }
}
