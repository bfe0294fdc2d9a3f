package io.katib4j.internal.trial;

import io.katib4j.internal.Names;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Text with a trial's values in it, as in {@code --lr=${trialParameters.lr}}. */
public final class Placeholders {
  public static final String PARAMETERS = "trialParameters.";

  /** The placeholders of JVM options and variables. */
  public static final Placeholders OF_JVM = new Placeholders("trialParameters");

  public static final Placeholders OF_COMMAND =
      new Placeholders("trialParameters|trialFiles|trial");

  private final Pattern pattern;

  private Placeholders(String kinds) {
    this.pattern = Pattern.compile("\\$\\{((?:" + kinds + ")\\.[^}]*)(}?)");
  }

  /** Returns parameters by their names in a placeholder. */
  public static Map<String, String> of(Map<String, String> parameters) {
    Map<String, String> values = new LinkedHashMap<>();
    parameters.forEach((name, value) -> values.put(PARAMETERS + name, plain(value)));
    return values;
  }

  /** Many programs cannot read Java's exponents, and argparse takes -5.0E-4 for an option. */
  private static String plain(String value) {
    return value.matches("-?[1-9](?:\\.\\d++E[-+]?|E[-+])\\d{1,3}")
        ? new BigDecimal(value).stripTrailingZeros().toPlainString()
        : value;
  }

  public boolean areIn(String text) {
    return pattern.matcher(text).find();
  }

  /** Returns what is wrong with those in a text, as sentences about that subject. */
  public List<String> problems(String subject, String text, Collection<String> known) {
    List<String> problems = new ArrayList<>();
    for (Matcher each = pattern.matcher(text); each.find(); ) {
      if (each.group(2).isEmpty()) {
        problems.add(subject + " has a placeholder with no closing brace.");
      } else if (!known.contains(each.group(1))) {
        problems.add(
            subject
                + " has the placeholder "
                + Names.quote(each.group(1))
                + ", which is none of "
                + known
                + ".");
      }
    }
    return problems;
  }

  /** Returns the text filled in, or null if a value is missing. Values are not searched again. */
  public @Nullable String fill(String text, Map<String, String> values) {
    StringBuilder filled = new StringBuilder();
    Matcher each = pattern.matcher(text);
    while (each.find()) {
      String value = values.get(each.group(1));
      if (value == null) {
        return null;
      }
      each.appendReplacement(filled, Matcher.quoteReplacement(value));
    }
    return each.appendTail(filled).toString();
  }

  /** Fills each word, and leaves out those that lack a value. */
  public List<String> fill(List<String> words, Map<String, String> values) {
    return words.stream()
        .map(word -> fill(word, values))
        .filter(Objects::nonNull)
        .collect(Collectors.toList());
  }

  /** Does the same with the values of variables. */
  public Map<String, String> fill(Map<String, String> variables, Map<String, String> values) {
    Map<String, String> filled = new LinkedHashMap<>();
    variables.forEach((name, text) -> filled.compute(name, (key, none) -> fill(text, values)));
    return filled;
  }
}
