package io.katib4j.internal.program;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds metrics in a line of a command's output. */
final class MetricLines {
  static final String STEP = "step";

  /** Matches before a name what makes it another, as in "train loss". A log's level does not. */
  static final String QUALIFIER =
      "(?<![^\\s\\[(,|:])(?<!="
          + " )(?!(?i:trace|debug|info|warn|warning|error|final|result|done|finished|completed|with)"
          + " )\\p{L}++ ++";

  private static final Pattern COLOUR = Pattern.compile("\\e\\[[\\d;?]*+[a-zA-Z]");

  /** The end of a tqdm bar, with its times, its rate and its postfix. */
  private static final Pattern BAR =
      Pattern.compile(
          "\\[\\d++:[\\d:]++(?:<[\\d:?]++)?, [^,\\[\\]/]*+/(?:[^\\[\\]]++|\\[[^\\[\\]]*+])*+]");

  /** Python prints its settings so, as in Namespace(lr=0.1, loss=0). */
  private static final Pattern SETTINGS = Pattern.compile("\\b\\p{Lu}\\w*+\\(\\w++=.*+");

  private static final Pattern JSON_TOKEN =
      Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"?|[{}\\[\\]:,]|[^\\s\"{}\\[\\]:,]++");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|(.))");
  private static final Pattern MORE_DIGITS = Pattern.compile("(?:[.,:]|[eEdD][-+]?)?\\d");

  private final List<String> names;
  private final List<Dialect.Form> forms;
  private final Pattern pair;

  /** Reads these names; or with none, any word. Forms take the place of the two usual ones. */
  MetricLines(List<String> names, List<Dialect.Form> forms) {
    this.names = names;
    this.forms = forms;
    String name =
        names.isEmpty()
            ? "[\\w./-]++"
            : Stream.concat(names.stream(), Stream.of(STEP))
                .map(Pattern::quote)
                .collect(joining("|"));
    // So val/loss and val_loss are not taken for loss, nor --loss for a result.
    this.pair =
        Pattern.compile("(" + QUALIFIER + ")??(?<![\\p{L}\\p{N}_./@-])(" + name + ")\\s*+=\\s*+");
  }

  static String plain(String printed) {
    return COLOUR.matcher(printed).replaceAll("").strip();
  }

  /**
   * Returns the texts of a line's numbers by name, in its order. Its step is among them.
   *
   * @param covered the text that this line was drawn over, if any
   */
  Map<String, String> read(String printed, String covered) {
    String line = plain(printed);
    int start = 0;
    for (Matcher bar = BAR.matcher(line); bar.find(); ) {
      start = bar.end();
    }
    line = line.substring(start).strip();
    Map<String, String> values = new LinkedHashMap<>();
    if (forms.isEmpty() && line.startsWith("{") && line.endsWith("}")) {
      json(line, values);
    }
    if (values.isEmpty()) {
      pairs(SETTINGS.matcher(line).replaceFirst(""), values);
    }
    if (!forms.isEmpty()) {
      values.keySet().retainAll(List.of(STEP));
      for (Dialect.Form form : forms) {
        for (int[] match : form.find(line)) {
          matched(line, match, values);
        }
      }
    } else if (!covered.isEmpty() && read(covered, "").keySet().equals(values.keySet())) {
      // The last frame of a status line.
      values.clear();
    }
    if (!names.isEmpty()) {
      values.keySet().removeIf(name -> !name.equals(STEP) && !names.contains(name));
    }
    return values;
  }

  private void pairs(String line, Map<String, String> values) {
    for (Matcher found = pair.matcher(line); found.find(); ) {
      String name = found.group(2);
      String text = Numbers.at(line, found.end(), line.length());
      if (text != null && name.equals(STEP)) {
        text = text.replaceFirst("^(\\d++)/\\d++\\W*+$", "$1");
      }
      if (found.group(1) == null || (name.equals(STEP) && text != null && text.matches("\\d++"))) {
        put(values, name, text);
      }
    }
  }

  private void matched(String line, int[] match, Map<String, String> values) {
    String found = line.substring(match[0], match[1]).strip();
    String name =
        Stream.concat(names.stream(), Stream.of(STEP))
            .filter(found::equalsIgnoreCase)
            .findFirst()
            .orElse(found);
    int start = match[3] - line.substring(match[2], match[3]).stripLeading().length();
    // A group such as [\d.]+ must not cut 1.5e-3 short.
    boolean cut = MORE_DIGITS.matcher(line).region(match[3], line.length()).lookingAt();
    put(values, name, Numbers.at(line, start, cut ? line.length() : match[3]));
  }

  /** Two values of one name make a text that is no number, since either may be meant. */
  private static void put(Map<String, String> values, String name, @Nullable String text) {
    if (text != null) {
      values.merge(name, text, (a, b) -> a.equals(b) || a.contains(" and ") ? a : a + " and " + b);
    }
  }

  /** Reads an object's own fields, quoted or not. This module has no JSON library. */
  private static void json(String line, Map<String, String> values) {
    int depth = 0;
    String key = "";
    String previous = "";
    for (Matcher token = JSON_TOKEN.matcher(line); token.find(); previous = token.group()) {
      String text = requireNonNullElse(token.group(1), token.group());
      if (token.group(1) == null && "{[}]".contains(text)) {
        depth += "{[".contains(text) ? 1 : -1;
      } else if (depth == 1 && previous.equals(":")) {
        put(
            values,
            key,
            token.group(1) == null
                ? Numbers.at(line, token.start(), line.length())
                : Numbers.at(text, 0, text.length()));
      } else if (token.group(1) != null) {
        key = unescaped(text);
      }
    }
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
}
