package io.katib4j.internal.trial;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which parameters a trial has. One is active if each of its parents is active and has one of the
 * listed values. Conditions must have no cycle.
 */
public final class Conditions implements Serializable {
  /** What is carried in the place of an inactive parameter's value. It is never read. */
  public static final String INACTIVE = "-";

  private static final long serialVersionUID = 1L;

  private final LinkedHashMap<String, Map<String, List<String>>> byParameter =
      new LinkedHashMap<>();

  /** Adds a parameter, with the values that each of its parents must have. */
  public void add(String name, Map<String, List<String>> parents) {
    Map<String, List<String>> copy = new LinkedHashMap<>();
    parents.forEach((parent, values) -> copy.put(parent, new ArrayList<>(values)));
    byParameter.put(name, copy);
  }

  /**
   * Returns the active parameters, in order.
   *
   * @param valueOf gives a value, or null if there is none; asked only about active parameters
   */
  public Map<String, String> active(Function<String, @Nullable String> valueOf) {
    Map<String, String> values = new LinkedHashMap<>();
    Predicate<String> active = activity(valueOf);
    for (String name : byParameter.keySet()) {
      String value = active.test(name) ? valueOf.apply(name) : null;
      if (value != null) {
        values.put(name, value);
      }
    }
    return values;
  }

  /**
   * Returns a test of whether a parameter is active among these values. It works each answer out
   * once.
   */
  public Predicate<String> activity(Function<String, @Nullable String> valueOf) {
    Map<String, Boolean> known = new HashMap<>();
    return name -> isActive(name, valueOf, known);
  }

  private boolean isActive(
      String name, Function<String, @Nullable String> valueOf, Map<String, Boolean> known) {
    Boolean active = known.get(name);
    if (active == null) {
      active = true;
      for (Map.Entry<String, List<String>> parent : parentsOf(name).entrySet()) {
        if (!isActive(parent.getKey(), valueOf, known)
            || !parent.getValue().contains(valueOf.apply(parent.getKey()))) {
          active = false;
          break;
        }
      }
      known.put(name, active);
    }
    return active;
  }

  /**
   * Returns a clause such as {@code booster is gbtree or dart}, or nothing if it has no condition.
   */
  public String describe(String name) {
    return parentsOf(name).entrySet().stream()
        .map(parent -> parent.getKey() + " is " + String.join(" or ", parent.getValue()))
        .collect(joining(" and "));
  }

  private Map<String, List<String>> parentsOf(String name) {
    return byParameter.getOrDefault(name, Map.of());
  }
}
