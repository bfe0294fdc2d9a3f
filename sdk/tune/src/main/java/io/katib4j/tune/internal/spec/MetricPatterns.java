package io.katib4j.tune.internal.spec;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.program.Dialect;
import java.util.ArrayList;
import java.util.List;

/** The forms in which a command prints its metrics. RE2 never backtracks, so none can hang. */
public final class MetricPatterns {
  private static final int MAX_SIZE = 2_000;
  private static final long MAX_READ = 1 << 24;

  private MetricPatterns() {}

  static Dialect.Form form(String regex) {
    return new Compiled(Pattern.compile(regex));
  }

  private record Compiled(Pattern pattern) implements Dialect.Form {
    @Override
    public List<int[]> find(String line) {
      List<int[]> found = new ArrayList<>();
      // Each search is linear, but may read to the line's end, so their number is bounded too.
      long searches = Math.max(4, MAX_READ / (line.length() + 1L));
      for (Matcher each = pattern.matcher(line); searches-- > 0 && each.find(); ) {
        if (each.start(1) >= 0 && each.start(2) >= 0) {
          found.add(new int[] {each.start(1), each.end(1), each.start(2), each.end(2)});
        }
      }
      return found;
    }
  }

  /** Returns the pattern, or throws IllegalArgumentException if it cannot serve. */
  public static String checked(String regex) {
    String subject = "The metricPattern " + Names.quote(Checks.notNull("A metricPattern", regex));
    // RE2/J writes counted repeats out, so nested ones could fill the heap.
    double size = regex.length();
    for (var count = Pattern.compile("\\{(?:\\d*,)?(\\d+),?}").matcher(regex); count.find(); ) {
      size *= Math.max(1, Double.parseDouble(count.group(1)));
    }
    try {
      if (regex.length() > MAX_SIZE
          || size > 1e6
          || Pattern.compile(regex).programSize() > MAX_SIZE) {
        throw new IllegalArgumentException(
            subject + " is too large. Write + for counted repeats, or split it into several");
      }
      if (Pattern.compile(regex).groupCount() != 2) {
        throw new IllegalArgumentException(
            subject
                + " must have two groups, the name and then the value, as in (loss): (\\S+). Write"
                + " any other as (?:...)");
      }
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(
          subject
              + " cannot be read: "
              + e.getDescription()
              + ". Use RE2's syntax, which matches in linear time, and so has no lookaround and no"
              + " backreference",
          e);
    }
    return regex;
  }
}
