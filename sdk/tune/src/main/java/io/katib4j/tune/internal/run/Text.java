package io.katib4j.tune.internal.run;

import static java.util.stream.Collectors.joining;

import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Goal;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Short forms of numbers, times and trials. */
public final class Text {
  private static final Pattern DECIMAL = Pattern.compile("-?\\d+\\.\\d+(E-?\\d+)?");
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

  private Text() {}

  /** Rounds a finite value. Exact arithmetic is slow, so that is left for those near a tie. */
  public static BigDecimal rounded(double value, int digits) {
    int scale = digits - 1 - (int) Math.floor(Math.log10(Math.abs(value)));
    double scaled = value * Math.pow(10, scale);
    boolean clear = digits < 10 && Math.abs(scaled - Math.rint(scaled)) < 0.499;
    return (clear && value != 0
            ? BigDecimal.valueOf(Math.round(scaled), scale)
            : new BigDecimal(value).round(new MathContext(digits)))
        .stripTrailingZeros();
  }

  /** Returns up to five significant digits, with an exponent only for the very small and large. */
  public static String number(double value) {
    if (!Double.isFinite(value)) {
      return Double.isNaN(value) ? "" : Double.toString(value);
    }
    double size = Math.abs(value);
    BigDecimal rounded = rounded(value, size >= 1e5 && size < 1e9 ? 9 : 5);
    return size == 0 || (size >= 1e-4 && size < 1e9)
        ? rounded.toPlainString()
        : String.format(Locale.ROOT, "%.4e", value).replaceFirst("\\.?0*e", "e");
  }

  public static String bytes(long bytes) {
    return bytes < 1e6
        ? (bytes + 999) / 1000 + " kB"
        : String.format(Locale.ROOT, "%.1f MB", (double) bytes / 1e6);
  }

  public static String duration(Duration duration) {
    long millis = duration.toMillis();
    if (millis < 10_000) {
      return String.format(Locale.ROOT, "%.1f s", (double) millis / 1000);
    }
    long seconds = millis / 1000;
    if (seconds < 120) {
      return seconds + " s";
    }
    return seconds < 7200
        ? seconds / 60 + " min"
        : seconds / 3600 + " h " + seconds / 60 % 60 + " min";
  }

  /** Returns a trial on one line. */
  public static String trial(TrialRecord trial, Goal goal) {
    double objective = trial.objective(goal);
    return trial.name()
        + " "
        + trial.state()
        + (Double.isNaN(objective) ? "" : " " + line(goal.metric(), 60) + "=" + number(objective))
        + " ("
        + parameters(trial)
        + ")"
        + (trial.message().isEmpty() ? "" : " " + firstLine(trial.message(), 300));
  }

  public static String stepsSaved(long steps) {
    return "Early stopping saved " + steps + (steps == 1 ? " step." : " steps.");
  }

  public static String noBest(Goal goal) {
    return "No trial has an objective"
        + (goal.constraints().isEmpty() ? "" : " and meets " + constraints(goal.constraints()));
  }

  /** Names constraints with their limits. */
  public static String constraints(List<Goal.Constraint> some) {
    return some.stream()
        .map(each -> line(each.metric(), 40) + " " + each.describe())
        .collect(joining(", ", some.size() == 1 ? "the constraint (" : "the constraints (", ")"));
  }

  public static String parameters(TrialRecord trial) {
    return trial.parameters().entrySet().stream()
        .map(each -> line(each.getKey(), 40) + "=" + value(each.getValue()))
        .collect(joining(", "));
  }

  /** Shortens a parameter's value: a long decimal to a few digits, and text to one line. */
  public static String value(String text) {
    return text.length() > 8 && DECIMAL.matcher(text).matches()
        ? number(Double.parseDouble(text))
        : line(text, 40);
  }

  public static String firstLine(String text, int width) {
    return line(text.lines().findFirst().orElse(""), width);
  }

  /** Returns text of at most this many characters, with none that steers a terminal. */
  public static String line(String text, int width) {
    String flat = CONTROL.matcher(text).replaceAll(" ");
    return flat.codePointCount(0, flat.length()) <= width
        ? flat
        : flat.substring(0, flat.offsetByCodePoints(0, width - 3)) + "...";
  }
}
