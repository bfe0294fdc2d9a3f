package io.katib4j.internal.program;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Names;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Looks for the line that was meant to report a metric, and says how it could be read. */
final class Advice {
  private static final int LONGEST = 2_000;

  private final String metric;
  private final Pattern near;
  private int rank;
  private String line = "";
  private String pattern = "";

  Advice(String metric) {
    this.metric = metric;
    this.near =
        Pattern.compile(
            "("
                + MetricLines.QUALIFIER
                + ")?(?<![\\w./-])([\\w./-]{0,40}?)((?i:"
                + Pattern.quote(metric)
                + "))([^\\d\\n]{1,20}?)(?=[-+]?\\.?\\d|np\\.|tensor\\()");
  }

  void note(String printed, boolean errors) {
    String text = MetricLines.plain(printed.substring(0, Math.min(printed.length(), LONGEST)));
    int base = errors ? 1 : 2;
    if (!text.isEmpty() && base >= rank) {
      rank = base;
      line = text;
    }
    for (Matcher found = near.matcher(text); found.find(); ) {
      int own = base + (found.group(2).isEmpty() ? 4 : 2);
      if (own >= rank) {
        rank = own;
        line = text;
        pattern =
            "\\b"
                + escaped(requireNonNullElse(found.group(1), "") + found.group(2))
                + ("(" + escaped(found.group(3)) + ")")
                + escaped(found.group(4)).replaceAll("\\s{2,}|\\t", "\\\\s+")
                + "(\\S+)";
      }
    }
  }

  String text(boolean hasPatterns) {
    return "The command never reported the metric "
        + Names.quote(metric)
        + (hasPatterns
            ? ". No metricPattern found it, and with patterns nothing else is read."
            : ". Print a line such as " + metric + "=0.5; a progress bar does not count.")
        + (line.isEmpty()
            ? " It printed no line."
            : pattern.isEmpty()
                ? " Its last line is " + Names.quote(line, 200) + "."
                : " Its nearest line is "
                    + Names.quote(line, 200)
                    + ". To read such lines, add this metricPattern: "
                    + pattern);
  }

  private static String escaped(String text) {
    return text.replaceAll("[\\\\^$.|?*+()\\[{]", "\\\\$0");
  }
}
