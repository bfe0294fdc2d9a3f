package io.katib4j.internal.program;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.katib4j.internal.Names;
import io.katib4j.internal.trial.Failures;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds metrics in a line of a command's output. */
final class MetricLines {
  static final String STEP = "step";

  private static final String NUMBER =
      "[-+]?(?:(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?|(?i:nan|inf(?:inity)?)\\b)";
  private static final Pattern COLOUR = Pattern.compile("\\e\\[[\\d;]*+[a-zA-Z]");
  private static final Pattern JSON_TOKEN =
      Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"|[{}\\[\\]:,]|[^\\s\"{}\\[\\]:,]++");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|(.))");
  private static final Pattern WHOLE = Pattern.compile(NUMBER);

  /** Matches a pair, with the digits of a decimal comma after it. */
  private final Pattern pair;

  /** Reads these names from text; or with none, any word. */
  MetricLines(List<String> names) {
    String name =
        names.isEmpty()
            ? "[\\w./-]++"
            : Stream.concat(names.stream(), Stream.of(STEP))
                .map(Pattern::quote)
                .collect(joining("|"));
    // So val/loss and val_loss are not taken for loss, nor --loss for a result.
    this.pair =
        Pattern.compile(
            "(?<![\\p{L}\\p{N}_./@-])("
                + name
                + ")\\s*+=\\s*+("
                + NUMBER
                + ")(,\\d++(?![\\w./-]))?");
  }

  /** Returns the numbers of a line by name, in its order. Its step is among them. */
  Map<String, Double> read(String printed) {
    String line = COLOUR.matcher(printed).replaceAll("").strip();
    Map<String, Double> values =
        line.startsWith("{") && line.endsWith("}") ? json(line) : new LinkedHashMap<>();
    if (values.isEmpty()) {
      for (Matcher found = pair.matcher(line); found.find(); ) {
        if (found.group(3) != null
            && !found.group(2).contains(".")
            && !found.group(1).equals(STEP)) {
          throw new Failures.Told(
              "The command printed "
                  + Names.quote(found.group())
                  + ", with a comma in the number. Print numbers with a point and no grouping, as"
                  + " under LC_ALL=C.");
        }
        values.put(found.group(1), number(found.group(2)));
      }
    }
    return values;
  }

  /**
   * Reads an object's own fields that are numbers, quoted or not. This module has no JSON library.
   */
  private static Map<String, Double> json(String line) {
    Map<String, Double> values = new LinkedHashMap<>();
    int depth = 0;
    String key = "";
    String previous = "";
    for (Matcher token = JSON_TOKEN.matcher(line); token.find(); previous = token.group()) {
      String text = requireNonNullElse(token.group(1), token.group());
      if (token.group(1) == null && "{[}]".contains(text)) {
        depth += "{[".contains(text) ? 1 : -1;
      } else if (depth == 1 && previous.equals(":") && WHOLE.matcher(text).matches()) {
        values.put(key, number(text));
      } else if (token.group(1) != null) {
        key = unescaped(text);
      }
    }
    return values;
  }

  private static String unescaped(String text) {
    return ESCAPE
        .matcher(text)
        .replaceAll(
            each ->
                Matcher.quoteReplacement(
                    each.group(1) == null
                        ? each.group(2)
                        : Character.toString((char) Integer.parseInt(each.group(1), 16))));
  }

  private static double number(String text) {
    return Double.parseDouble(
        text.replaceFirst("(?i)inf(inity)?", "Infinity").replaceFirst("(?i)nan", "NaN"));
  }
}
