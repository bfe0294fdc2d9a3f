package io.katib4j.tune.internal.spec;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.trial.ParameterCodec;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One searched parameter. A range uses {@code min}, {@code max}, {@code step} and {@code log}; a
 * list uses {@code choices}.
 *
 * @param when the values that each of its parents must have for it to be active
 */
public record Dimension(
    String name,
    Kind kind,
    double min,
    double max,
    @Nullable Double step,
    boolean log,
    List<String> choices,
    Map<String, List<String>> when) {

  public Dimension(
      String name,
      Kind kind,
      double min,
      double max,
      @Nullable Double step,
      boolean log,
      List<String> choices) {
    this(name, kind, min, max, step, log, choices, Map.of());
  }

  /** Katib's parameter types. */
  public enum Kind {
    DOUBLE,
    INT,
    /** A list of numbers. */
    DISCRETE,
    CATEGORICAL
  }

  public static Dimension choice(String name, List<String> choices, boolean numbers) {
    return new Dimension(
        name, numbers ? Kind.DISCRETE : Kind.CATEGORICAL, 0, 0, null, false, choices);
  }

  /** Reads a parameter of an Experiment. A bound that is not a number becomes NaN. */
  public static Dimension fromKatib(JsonNode parameter) {
    String name = parameter.path("name").asText();
    String type = parameter.path("parameterType").asText();
    JsonNode space = parameter.path("feasibleSpace");
    if (!type.equals("int") && !type.equals("double")) {
      return choice(
          name,
          space.path("list").valueStream().map(JsonNode::asText).toList(),
          type.equals("discrete"));
    }
    Double step =
        space.path("step").asText().isEmpty() ? null : space.path("step").asDouble(Double.NaN);
    return new Dimension(
        name,
        type.equals("int") ? Kind.INT : Kind.DOUBLE,
        space.path("min").asDouble(Double.NaN),
        space.path("max").asDouble(Double.NaN),
        step == null && type.equals("int") ? Double.valueOf(1) : step,
        space.path("distribution").asText().startsWith("log"),
        List.of());
  }

  /** Returns the number of combinations, or Long.MAX_VALUE if there are that many or no end. */
  public static long points(List<Dimension> dimensions) {
    return new Combinations(dimensions).count();
  }

  /** Writes a number as people do: with no exponent and no trailing zero. */
  public static String plain(double number) {
    return Double.isFinite(number)
        ? BigDecimal.valueOf(number).stripTrailingZeros().toPlainString()
        : Double.toString(number);
  }

  public Dimension when(Map<String, List<String>> parents) {
    return new Dimension(name, kind, min, max, step, log, choices, parents);
  }

  /** Returns a value's position in a list or a stepped range, or -1 if it has none. */
  public long positionOf(String text) {
    String value = size() == Long.MAX_VALUE ? null : canonical(text);
    if (value == null) {
      return -1;
    }
    return isChoice()
        ? choices.indexOf(value)
        : step == null ? 0 : Math.round((Double.parseDouble(value) - min) / step);
  }

  public boolean isChoice() {
    return kind == Kind.DISCRETE || kind == Kind.CATEGORICAL;
  }

  /** Returns the number of values, or Long.MAX_VALUE for a range with no step or a faulty one. */
  public long size() {
    if (isChoice()) {
      return choices.size();
    }
    if (min == max) {
      return 1;
    }
    if (step == null || !(step > 0 && min < max && Double.isFinite(max - min + step))) {
      return Long.MAX_VALUE;
    }
    return ParameterCodec.lastStep(
            BigDecimal.valueOf(min), BigDecimal.valueOf(max), BigDecimal.valueOf(step))
        + 1;
  }

  /** Returns a value of a list or a stepped range, by its position. */
  public String valueAt(long index) {
    return isChoice()
        ? choices.get((int) index)
        : ParameterCodec.onStep(
            BigDecimal.valueOf(min),
            BigDecimal.valueOf(max),
            BigDecimal.valueOf(requireNonNullElse(step, 0.0)),
            index);
  }

  /** Returns {@code text} as this dimension writes that value, or null if it has no such value. */
  public @Nullable String canonical(String text) {
    if (choices.contains(text)) {
      return text;
    }
    try {
      double number = new BigDecimal(text).doubleValue();
      if (isChoice()) {
        return kind == Kind.CATEGORICAL
            ? null
            : choices.stream()
                .filter(each -> Double.parseDouble(each) == number)
                .findFirst()
                .orElse(null);
      }
      if (step == null) {
        return number < min || number > max ? null : Double.toString(number);
      }
      String nearest =
          valueAt(Math.max(0, Math.min(size() - 1, Math.round((number - min) / step))));
      double slack =
          ParameterCodec.slack(
              BigDecimal.valueOf(min), BigDecimal.valueOf(max), BigDecimal.valueOf(step));
      double allowed = kind == Kind.INT ? 0 : Math.max(slack, step * 1e-6);
      return Math.abs(Double.parseDouble(nearest) - number) <= allowed ? nearest : null;
    } catch (NumberFormatException e) {
      return null;
    }
  }

  /** Does as {@link #canonical}, but takes a number between two steps to the nearer one. */
  public @Nullable String nearest(String text) {
    String inside = new Dimension(name, kind, min, max, null, log, choices).canonical(text);
    return inside == null || step == null
        ? canonical(text)
        : valueAt(Math.min(size() - 1, Math.round((Double.parseDouble(inside) - min) / step)));
  }

  /** Returns whether text is a value that an objective could read as it reads this one's. */
  public boolean isOfItsType(String text) {
    return switch (kind) {
      case INT -> text.matches("-?\\d+");
      case DOUBLE, DISCRETE -> text.matches("-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?");
      case CATEGORICAL -> true;
    };
  }

  /** Returns it so that a value can be carried unchanged, in its range or not. */
  public Dimension admitting(@Nullable String value) {
    if (value == null || canonical(value) != null) {
      return this;
    }
    List<String> more =
        isChoice() ? Stream.concat(choices.stream(), Stream.of(value)).toList() : choices;
    return new Dimension(name, kind, min, max, null, log, more, when);
  }

  /** Describes the values, for a message. */
  public String describe() {
    return isChoice()
        ? choices.toString()
        : plain(min) + " to " + plain(max) + (step == null ? "" : " in steps of " + plain(step));
  }
}
