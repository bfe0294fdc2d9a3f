package io.katib4j.tune.internal.search;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Checks a space's conditions, and the points that are to be tried first under them. */
public final class ConditionCheck {
  private final Map<String, Dimension> byName = new LinkedHashMap<>();

  public ConditionCheck(List<Dimension> dimensions) {
    dimensions.forEach(each -> byName.putIfAbsent(each.name(), each));
  }

  public List<String> problems() {
    List<String> problems = new ArrayList<>();
    for (Dimension each : byName.values()) {
      each.when().forEach((parent, values) -> condition(each, parent, values, problems));
      if (ancestors(each).contains(each.name())) {
        problems.add(
            subject(each)
                + " depends on itself, by way of "
                + ancestors(each)
                + ". Remove one of those conditions.");
      }
    }
    if (problems.isEmpty()) {
      for (Dimension each : byName.values()) {
        needs(Set.of(each.name()))
            .forEach(
                (parent, values) -> {
                  if (values.isEmpty()) {
                    problems.add(
                        subject(each)
                            + " can never be active: no value of "
                            + Names.quote(parent)
                            + " meets all the conditions that it depends on.");
                  }
                });
      }
    }
    return problems;
  }

  /** Returns the values that other parameters may have if all of these are to be active. */
  Map<String, List<String>> needs(Set<String> given) {
    Map<String, List<String>> needs = new LinkedHashMap<>();
    given.stream()
        .filter(byName::containsKey)
        .flatMap(
            name ->
                Stream.concat(
                    Stream.of(name), ancestors(requireNonNull(byName.get(name))).stream()))
        .distinct()
        .forEach(
            name ->
                requireNonNull(byName.get(name))
                    .when()
                    .forEach(
                        (parent, values) ->
                            needs.merge(
                                parent,
                                values,
                                (some, others) ->
                                    some.stream().filter(others::contains).toList())));
    return needs;
  }

  private void condition(Dimension child, String name, List<String> values, List<String> problems) {
    Dimension parent = byName.get(name);
    String subject = subject(child) + " depends on " + Names.quote(name);
    if (parent == null) {
      problems.add(
          subject + ", which is not a parameter." + Names.suggestion(name, byName.keySet()));
    } else if (parent.size() == Long.MAX_VALUE) {
      problems.add(subject + ", which is continuous. Give that a step, or list its values.");
    } else if (values.isEmpty()) {
      problems.add(subject + ", but allows no value of it. List at least one.");
    } else {
      values.stream()
          .filter(value -> parent.canonical(value) == null)
          .forEach(
              value ->
                  problems.add(
                      subject
                          + " being "
                          + Names.quote(value)
                          + ", but that takes "
                          + parent.describe()
                          + "."
                          + Names.suggestion(value, parent.choices())));
    }
  }

  private Set<String> ancestors(Dimension dimension) {
    Set<String> found = new LinkedHashSet<>();
    for (Deque<String> next = new ArrayDeque<>(dimension.when().keySet()); !next.isEmpty(); ) {
      Dimension parent = byName.get(next.remove());
      if (parent != null && found.add(parent.name())) {
        next.addAll(parent.when().keySet());
      }
    }
    return found;
  }

  private static String subject(Dimension dimension) {
    return "The parameter " + Names.quote(dimension.name());
  }
}
