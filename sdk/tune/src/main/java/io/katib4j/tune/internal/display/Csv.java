package io.katib4j.tune.internal.display;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Pattern;

/** Rows of RFC 4180. */
final class Csv {
  static final Pattern NUMBER = Pattern.compile("-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?");

  /** Apostrophes before one count too, so that loading can always take the first away. */
  private static final Pattern FORMULA =
      Pattern.compile("'*(?:[\\t\\r]|\\s*[-=+@\uff0d\uff1d\uff0b\uff20])");

  private Csv() {}

  static String row(List<String> cells) {
    return cells.stream().map(Csv::cell).collect(joining(",", "", "\r\n"));
  }

  /** An apostrophe keeps a spreadsheet from running text as a formula. */
  private static String cell(String text) {
    if (text.isEmpty() || NUMBER.matcher(text).matches()) {
      return text;
    }
    return "\""
        + (FORMULA.matcher(text).lookingAt() ? "'" : "")
        + text.replace("\"", "\"\"")
        + "\"";
  }
}
