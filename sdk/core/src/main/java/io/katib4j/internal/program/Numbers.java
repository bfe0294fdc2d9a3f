package io.katib4j.internal.program;

import io.katib4j.internal.Names;
import io.katib4j.internal.trial.Failures;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a printed number whole, or not at all. */
final class Numbers {
  private static final String NUMBER =
      "[-+]?(?:(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?|(?i:nan|inf(?:inity)?)\\b)";
  private static final String WRAPPER =
      "(?:(?:np|numpy)\\.\\w++\\(|(?:tf\\.)?[tT]ensor\\(|[aA]rray\\()?+";

  /** What changes a number from beyond a space: a unit that has other sizes, or a digit group. */
  private static final String APART =
      "\\h(?:[nuµμm]?s|secs?|(?:milli)?seconds?|mins?|minutes?|h|hours?|[kKMGT]i?B|[kKM])\\b(?!\\h*+[=:])"
          + "|(?<![.\\d]\\d{3})(?<!\\.\\d{1,2})\\h\\d{3}(?![\\w/%:])";

  private static final Pattern WHOLE = Pattern.compile(NUMBER);
  private static final Pattern CLEAN =
      Pattern.compile(
          WRAPPER
              + "("
              + NUMBER
              + ")(?!"
              + APART
              + ")%?(?=$|[\\s;|)\\]}]|[,\"'](?!\\d)|[.:!]++(?:\\s|$))");
  private static final Pattern BEGUN =
      Pattern.compile(WRAPPER + "[-+−]?[.,]?\\d\\S{0,60}+(?:" + APART + ")?");

  private Numbers() {}

  /** Returns the number that starts there, or what only begins like one, or else null. */
  static @Nullable String at(String line, int start, int end) {
    Matcher clean = CLEAN.matcher(line).region(start, end);
    if (clean.lookingAt()) {
      return clean.group(1);
    }
    Matcher begun = BEGUN.matcher(line).region(start, end);
    return begun.lookingAt() ? begun.group() : null;
  }

  /** Returns the value of what {@link #at} has found, or fails the trial. */
  static double value(String name, String text) {
    if (!WHOLE.matcher(text).matches()) {
      throw new Failures.Told(
          "The command printed "
              + Names.quote(text)
              + " for "
              + Names.quote(name)
              + ", which is no plain number. Print it with a point, and with no unit or comma in"
              + " the number, as under LC_ALL=C. If its unit never changes, put that after the"
              + " value's group in a metricPattern.");
    }
    return Double.parseDouble(
        text.replaceFirst("(?i)inf(inity)?", "Infinity").replaceFirst("(?i)nan", "NaN"));
  }
}
