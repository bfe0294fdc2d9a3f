package io.katib4j.tune.internal.manifest;

import io.katib4j.internal.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks that a collector of text can read the names of the metrics. */
final class FilterRules {
  private static final String DEFAULT_NAME = "[\\w|-]+";

  private FilterRules() {}

  /** Checks against formats that are known to compile, or against Katib's own if there is none. */
  static void check(Value objective, List<Value> formats, Problems problems) {
    List<com.google.re2j.Pattern> names =
        (formats.isEmpty()
                ? Stream.of(DEFAULT_NAME)
                : formats.stream().map(format -> firstGroup(format.text())))
            .map(FilterRules::compile)
            .toList();
    String cause =
        formats.isEmpty()
            ? "the collector's default filter reads only letters, digits, _, - and | in a name"
            : "the first group of no metricsFormat matches that name";
    double cost = 100 + names.stream().mapToDouble(com.google.re2j.Pattern::programSize).sum();
    Value main = objective.get("objectiveMetricName");
    List<Value> metrics = new ArrayList<>(List.of(main));
    metrics.addAll(objective.get("additionalMetricNames").items());
    for (Value metric : metrics) {
      String name = metric.text();
      // The collector trims what the group has matched.
      List<String> forms = List.of(name, " " + name, name + " ", " " + name + " ");
      if (!name.isEmpty()
          && problems.affords(4 * cost * name.length())
          && names.stream().noneMatch(pattern -> forms.stream().anyMatch(pattern::matches))) {
        boolean isObjective = metric.path().equals(main.path());
        problems.add(
            metric.line(),
            isObjective,
            metric.path()
                + " is "
                + Names.quote(name)
                + ", but "
                + cause
                + ", so no trial would get "
                + (isObjective ? "an objective" : "this metric")
                + ". Rename it, give source.filter.metricsFormat a first group that matches it, or"
                + " use Push.");
      }
    }
  }

  /** A group that cannot stand alone is taken to match any name. */
  private static com.google.re2j.Pattern compile(String group) {
    try {
      return com.google.re2j.Pattern.compile(group);
    } catch (com.google.re2j.PatternSyntaxException e) {
      return com.google.re2j.Pattern.compile(".*");
    }
  }

  private static String firstGroup(String format) {
    // Escapes and classes may hold parentheses that open and close nothing.
    String bare =
        Pattern.compile("(?s)\\\\Q.*?\\\\E|\\\\.|\\[\\^?]?(?:\\[:\\^?\\w+:]|\\\\.|[^]])*+]")
            .matcher(format)
            .replaceAll(match -> "_".repeat(match.group().length()));
    Matcher open = Pattern.compile("\\((?!\\?)|\\(\\?P?<").matcher(bare);
    if (open.find()) {
      String flags = Pattern.compile("\\(\\?\\w*i").matcher(bare).find() ? "(?i)" : "";
      int depth = 0;
      for (int i = open.start(); i < bare.length(); i++) {
        if (bare.charAt(i) == '(') {
          depth++;
        } else if (bare.charAt(i) == ')' && --depth == 0) {
          return flags + format.substring(open.start(), i + 1);
        }
      }
    }
    return ".*";
  }
}
