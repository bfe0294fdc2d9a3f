package io.katib4j.tune.internal.file;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.manifest.Value;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * What a value looks like. Scalars are read from their text by what the key needs, and not by
 * YAML's types, so {@code no} and {@code 010} stay what was typed.
 *
 * @param label its name in the help, or nothing if no flag can give it
 * @param schema its JSON Schema
 */
public record Form<T>(String label, Map<String, ?> schema, Function<Value, T> reader) {
  private static final String A_TIME = "[1-9]\\d{0,11}(ms|s|m|h)?";

  static final Form<String> TEXT =
      new Form<>("TEXT", Map.of("type", List.of("string", "number", "boolean")), Form::text);
  static final Form<Double> NUMBER =
      scalar(
          "NUMBER",
          "number",
          "[-+]?(\\d[\\d_]*(\\.\\d*)?|\\.\\d+)([eE][-+]?\\d+)?",
          "a number, like 0.5 or 1e-4",
          text -> Double.valueOf(text.replace("_", "")));
  static final Form<Long> LONG =
      scalar(
          "N",
          "integer",
          "[-+]?\\d[\\d_]{0,30}(\\.0)?([eE]\\+?\\d)?",
          "a whole number",
          text -> new BigDecimal(text.replace("_", "")).longValueExact());
  static final Form<Integer> WHOLE = LONG.map(Math::toIntExact);
  static final Form<Boolean> SWITCH =
      scalar(
          "true|false",
          "boolean",
          "[Tt]rue|TRUE|[Ff]alse|FALSE|yes|no|on|off",
          "true or false",
          text -> text.matches("(?i)true|yes|on"));
  static final Form<Duration> TIME =
      scalar("TIME", "integer", A_TIME, "a time like 90s, 15m or 2h", Form::time);

  /** Reads a time such as 90s, 15m or 2h. A bare number counts seconds. */
  public static Duration time(String text) {
    if (!text.matches(A_TIME)) {
      throw new IllegalArgumentException(Names.quote(text) + " is not a time like 90s, 15m or 2h");
    }
    return text.endsWith("ms")
        ? Duration.ofMillis(Long.parseLong(text.replace("ms", "")))
        : Duration.parse("PT" + text.replaceFirst("\\d$", "$0s"));
  }

  static Form<String> oneOf(String... words) {
    return new Form<>(
        String.join("|", words),
        Map.of("enum", List.of(words)),
        at -> {
          String text = text(at);
          require(
              List.of(words).contains(text),
              at,
              "one of " + List.of(words) + "." + Names.suggestion(text, List.of(words)));
          return text;
        });
  }

  /** Returns the schema of a mapping with some of these keys, and no other. */
  static Map<String, ?> fields(Map<String, ?> keys) {
    return Map.of("type", "object", "additionalProperties", false, "properties", keys);
  }

  static Map<String, ?> either(Object one, Object other) {
    return Map.of("anyOf", List.of(one, other));
  }

  static void requireKnown(String key, Value at, Collection<String> known) {
    if (!known.contains(key)) {
      String nearest = Names.suggestion(key, known);
      throw new Mistake(
          at, "is not a key." + (nearest.isEmpty() ? " The keys are " + known + "." : nearest));
    }
  }

  static void require(boolean holds, Value at, String wanted) {
    if (!holds) {
      String found =
          at.json().isArray()
              ? "a list"
              : at.json().isObject()
                  ? "a mapping"
                  : at.source().isEmpty() ? "empty" : Names.quote(at.source());
      throw new Mistake(at, "is " + found + ", but must be " + wanted);
    }
  }

  T read(Value at) {
    try {
      return reader.apply(at);
    } catch (ArithmeticException e) {
      throw new Mistake(at, "is too large. Lower it.");
    }
  }

  <R> Form<R> map(Function<T, R> change) {
    return new Form<>(label, schema, reader.andThen(change));
  }

  Form<T> labelled(String other) {
    return new Form<>(other, schema, reader);
  }

  Form<List<T>> list() {
    return new Form<>(
        "",
        Map.of("type", "array", "items", schema),
        at -> {
          require(at.json().isArray(), at, "a list, as in [a, b].");
          return at.items().stream().map(this::read).toList();
        });
  }

  /** Returns a list in which one item needs no brackets. */
  Form<List<T>> some() {
    return new Form<>(
        "",
        either(schema, list().schema),
        at -> at.json().isArray() ? list().read(at) : List.of(read(at)));
  }

  Form<Map<String, T>> byName() {
    return new Form<>(
        "",
        Map.of("type", "object", "additionalProperties", schema),
        at -> {
          require(at.json().isObject(), at, "a mapping, as in {name: value}.");
          Map<String, T> values = new LinkedHashMap<>();
          at.keys().forEach((name, value) -> values.put(name, read(value)));
          return values;
        });
  }

  private static String text(Value at) {
    require(!at.json().isContainerNode(), at, "one value. Quote it if it is text.");
    require(at.exists() || !at.source().isEmpty(), at, "given a value, or left out.");
    return at.source();
  }

  /** Editors take some numbers for text, so the schema allows text of the same pattern. */
  private static <T> Form<T> scalar(
      String label, String type, String pattern, String wanted, Function<String, T> parse) {
    return new Form<>(
        label,
        Map.of("type", List.of(type, "string"), "pattern", "^(" + pattern + ")$"),
        at -> {
          require(at.source().matches(pattern), at, wanted + ".");
          return parse.apply(at.source());
        });
  }

  /** A wrong value, with a message that goes on from its path. */
  static final class Mistake extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;
    final int line;

    Mistake(Value at, String rest) {
      super(at.path() + " " + rest);
      line = at.line();
    }
  }
}
