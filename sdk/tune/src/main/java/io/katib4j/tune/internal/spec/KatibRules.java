package io.katib4j.tune.internal.spec;

import io.katib4j.internal.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What Katib refuses or cannot run, for specs and manifests alike. Each rule returns its problems
 * as sentences that hold the cause and the fix.
 */
public final class KatibRules {
  public static final String API_VERSION = "kubeflow.org/v1beta1";

  /** The suggestion Service is called NAME-ALGORITHM, and must fit 63 characters. */
  public static final int MAX_NAME_LENGTH = 40;

  private static final Pattern NAME = Pattern.compile("[a-z]([-a-z0-9]*[a-z0-9])?");

  private KatibRules() {}

  public static List<String> name(String name) {
    List<String> problems = new ArrayList<>();
    if (name.length() > MAX_NAME_LENGTH) {
      problems.add(
          "The name "
              + Names.quote(name)
              + " has "
              + name.length()
              + " characters, and an experiment's holds "
              + MAX_NAME_LENGTH
              + " at most. Shorten it.");
    }
    if (!NAME.matcher(name).matches()) {
      problems.add(
          "The name "
              + Names.quote(name)
              + " must start with a lowercase letter, end with a letter or digit,"
              + " and hold only lowercase letters, digits and hyphens.");
    }
    return problems;
  }

  /**
   * Checks one of the three trial counts.
   *
   * @param max the total, if this count must stay within it
   */
  public static List<String> count(
      String field, long value, int least, String maxField, @Nullable Integer max) {
    if (value < least) {
      return List.of(field + " is " + value + ", but must be at least " + least + ".");
    }
    if (max != null && max > 0 && value > max) {
      return List.of(
          field + " is " + value + ", but must be at most " + maxField + ", which is " + max + ".");
    }
    return List.of();
  }

  public static List<String> additionalMetrics(String objective, List<String> additional) {
    return additional.contains(objective)
        ? List.of(
            "The objective metric "
                + Names.quote(objective)
                + " is also an additional metric. Remove it there.")
        : List.of();
  }

  public static List<String> uniqueParameter(String name, Set<String> seen) {
    return seen.add(name)
        ? List.of()
        : List.of(
            "The parameter " + Names.quote(name) + " is declared twice. Rename or remove one.");
  }

  public static List<String> dimension(Dimension dimension) {
    String subject = "The parameter " + Names.quote(dimension.name());
    if (dimension.isChoice()) {
      return dimension.choices().isEmpty()
          ? List.of(subject + " has no value to choose from. List at least one.")
          : List.of();
    }
    double min = dimension.min();
    double max = dimension.max();
    if (!Double.isFinite(max - min)) {
      return List.of(subject + " runs from " + min + " to " + max + ". Give it a finite range.");
    }
    List<String> problems = new ArrayList<>();
    if (min > max) {
      problems.add(
          subject
              + " has min "
              + Dimension.plain(min)
              + " above max "
              + Dimension.plain(max)
              + ". Swap them.");
    }
    if (dimension.log() && min <= 0) {
      problems.add(
          subject
              + " is on a log scale, so its min must be above 0, but is "
              + Dimension.plain(min)
              + ".");
    }
    Double step = dimension.step();
    if (step != null && !(step > 0 && Double.isFinite(step))) {
      problems.add(
          subject + " has step " + Dimension.plain(step) + ", but a step must be above 0.");
    }
    return problems;
  }
}
