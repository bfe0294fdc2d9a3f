package io.katib4j.tune.internal.manifest;

import io.katib4j.internal.Names;
import io.katib4j.tune.ManifestProblem;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects what the rules find. */
public final class Problems {
  private static final int MAX_PROBLEMS = 1_000;

  private final Set<ManifestProblem> found = new LinkedHashSet<>();

  /** What is left of the steps that one file may spend on hints and regular expressions. */
  private double work = 1e8;

  /** Returns whether there is room for that many more steps, and takes them if so. */
  public boolean affords(double steps) {
    if (steps > work) {
      return false;
    }
    work -= steps;
    return true;
  }

  /** Returns the names to look through for a near one: all of them, while there is room. */
  Collection<String> candidates(String name, Collection<String> known) {
    return affords(256.0 * name.length() * known.size()) ? known : List.of();
  }

  public void add(int line, boolean isError, String message) {
    if (!isFull()) {
      found.add(new ManifestProblem(line, isError, message));
      if (isFull()) {
        found.add(
            new ManifestProblem(
                line,
                true,
                "The check ends after "
                    + MAX_PROBLEMS
                    + " problems. Mend these, and check again."));
      }
    }
  }

  public boolean isFull() {
    return found.size() >= MAX_PROBLEMS;
  }

  /** Adds an error whose message goes on from the value's path. */
  void error(Value at, String rest) {
    add(at.line(), true, at.path() + " " + rest);
  }

  void warning(Value at, String rest) {
    add(at.line(), false, at.path() + " " + rest);
  }

  /** Adds the sentences of a rule that specs share. */
  public void errors(Value at, List<String> sentences) {
    sentences.forEach(sentence -> add(at.line(), true, sentence));
  }

  /** Returns whether the value is there, and otherwise adds an error. */
  boolean require(Value value, String fix) {
    if (value.isBlank()) {
      error(value, "is missing. " + fix);
    }
    return !value.isBlank();
  }

  /** Adds an error if the value is there and is not one of these. */
  void oneOf(Value value, String... allowed) {
    List<String> names = List.of(allowed);
    if (!value.text().isEmpty() && !names.contains(value.text())) {
      error(
          value,
          "is "
              + Names.quote(value.text())
              + ", but must be one of "
              + names
              + "."
              + Names.suggestion(value.text(), names));
    }
  }

  void requireOneOf(Value value, String... allowed) {
    require(value, "Set it to one of " + List.of(allowed) + ".");
    oneOf(value, allowed);
  }

  public List<ManifestProblem> byLine() {
    return found.stream().sorted(Comparator.comparingInt(ManifestProblem::line)).toList();
  }
}
