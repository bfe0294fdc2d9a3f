package io.katib4j.internal;

import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Checks names, and finds the one that was probably meant. */
public final class Names {
  /** What the names of Katib4j's own metrics start with. */
  public static final String RESERVED_PREFIX = "katib4j-";

  /** The width of the DB manager's name columns. */
  private static final int MAX_CHARACTERS = 255;

  private Names() {}

  /** Returns {@code name} if the DB manager would store it and give it back unchanged. */
  public static String checkStorable(String what, @Nullable String name) {
    if (name == null || name.isEmpty()) {
      throw new IllegalArgumentException("A " + what + " is " + (name == null ? "null" : "empty"));
    }
    String problem = null;
    if (name.codePointCount(0, name.length()) > MAX_CHARACTERS) {
      problem = "has more than " + MAX_CHARACTERS + " characters";
    } else if (name.strip().length() != name.length()) {
      problem = "starts or ends with white space";
    }
    for (int i = 0; i < name.length(); i += Character.charCount(name.codePointAt(i))) {
      int type = Character.getType(name.codePointAt(i));
      if (type == Character.CONTROL || type == Character.SURROGATE) {
        problem = "has a control character or half a surrogate pair at index " + i;
      }
    }
    if (problem != null) {
      throw new IllegalArgumentException("The " + what + " " + quote(name) + " " + problem);
    }
    return name;
  }

  /** Returns {@code name} if a user's metric can have it. */
  public static String checkMetric(@Nullable String name) {
    String checked = checkStorable("metric name", name);
    if (isReserved(checked)) {
      throw new IllegalArgumentException(
          "The metric name "
              + quote(checked)
              + " is reserved: those that start with "
              + RESERVED_PREFIX
              + " tell how a trial went. Rename it.");
    }
    return checked;
  }

  /** Returns whether a metric could pass for a mark. Katib on MySQL ignores case. */
  public static boolean isReserved(String metric) {
    return metric.regionMatches(true, 0, RESERVED_PREFIX, 0, RESERVED_PREFIX.length());
  }

  /** Quotes text for a message: on one line, and cut if long. */
  public static String quote(String text) {
    return quote(text, 80);
  }

  public static String quote(String text, int longest) {
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < Math.min(text.length(), longest); i++) {
      char c = text.charAt(i);
      if (Character.isISOControl(c)) {
        quoted.append(c == '\n' ? "\\n" : String.format(Locale.ROOT, "\\u%04x", (int) c));
      } else {
        quoted.append(c);
      }
    }
    return quoted.append(text.length() > longest ? "...\"" : "\"").toString();
  }

  /** Returns a sentence with a leading space that offers the nearest known name, or nothing. */
  public static String suggestion(String name, Collection<String> known) {
    String nearest = nearest(name, known);
    return nearest == null ? "" : " Did you mean " + quote(nearest) + "?";
  }

  /** Returns the known name nearest to {@code name}, if one is near enough to be a slip. */
  public static @Nullable String nearest(String name, Collection<String> known) {
    String wanted = name.toLowerCase(Locale.ROOT);
    String best = null;
    int bestDistance = Integer.MAX_VALUE;
    for (String candidate : known) {
      String other = candidate.toLowerCase(Locale.ROOT);
      if (Math.max(wanted.length(), other.length()) > MAX_CHARACTERS) {
        continue;
      }
      int distance = distance(wanted, other);
      int shorter = Math.min(wanted.length(), other.length());
      boolean near =
          (distance <= Math.max(2, shorter / 3) && distance <= (shorter + 1) / 2)
              || (shorter >= 3 && (wanted.contains(other) || other.contains(wanted)));
      if (near && distance < bestDistance) {
        best = candidate;
        bestDistance = distance;
      }
    }
    return best;
  }

  private static int distance(String a, String b) {
    int[] row = new int[b.length() + 1];
    Arrays.setAll(row, j -> j);
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
