package io.katib4j.tune.internal.search;

import java.util.List;
import java.util.function.DoublePredicate;
import java.util.function.Predicate;

/** The values that one of an algorithm's settings takes. */
record Setting(String expected, Predicate<String> accepts) {
  static final Setting SEED = whole(0, (1L << 32) - 1);
  static final Setting COUNT = whole(1, Integer.MAX_VALUE);
  static final Setting COUNT_OR_ZERO = whole(0, Integer.MAX_VALUE);
  static final Setting NUMBER = number("a number", Double::isFinite);
  static final Setting POSITIVE = number("a number above 0", x -> x > 0);
  static final Setting FRACTION = number("a number from 0 to 1", x -> x >= 0 && x <= 1);
  static final Setting TEXT = new Setting("any text", text -> true);

  static Setting whole(long least, long most) {
    return new Setting(
        "a whole number from " + least + " to " + most,
        text ->
            text.matches("\\d{1,18}")
                && Long.parseLong(text) >= least
                && Long.parseLong(text) <= most);
  }

  static Setting number(String expected, DoublePredicate range) {
    return new Setting(
        expected,
        text ->
            text.matches("[+-]?(\\d++\\.?\\d*+|\\.\\d+)([eE][+-]?\\d+)?")
                && range.test(Double.parseDouble(text)));
  }

  static Setting oneOf(String... values) {
    return new Setting("one of " + List.of(values), List.of(values)::contains);
  }
}
