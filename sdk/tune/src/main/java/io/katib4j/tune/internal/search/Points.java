package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The distinct trials that a study can have. */
public final class Points {
  private final List<Dimension> declared;
  private final List<Dimension> searched;
  private final Map<List<String>, Map<String, String>> queued = new LinkedHashMap<>();
  private final long capacity;

  public Points(Study study) {
    this.declared = study.dimensions();
    Dimension rungs = Rungs.of(study);
    this.searched =
        declared.stream()
            .map(each -> rungs != null && each.name().equals(rungs.name()) ? rungs : each)
            .toList();
    for (Map<String, String> given : study.queued()) {
      Map<String, String> values = canonical(declared, given);
      if (values != null) {
        queued.putIfAbsent(key(values), values);
      }
    }
    long betweenRungs = queued.values().stream().filter(values -> inSpace(values) == null).count();
    this.capacity =
        Math.min(Dimension.points(searched), Long.MAX_VALUE - betweenRungs) + betweenRungs;
  }

  /** Returns how many there are, or Long.MAX_VALUE if there is no end to them. */
  public long capacity() {
    return capacity;
  }

  /** Returns what is equal for two sets of values that are one point, however they are written. */
  public List<String> key(Map<String, String> values) {
    List<String> key = new ArrayList<>(declared.size());
    for (Dimension dimension : declared) {
      String text = values.getOrDefault(dimension.name(), "");
      String canonical = dimension.canonical(text);
      key.add(canonical == null || canonical.equals(text) ? text : canonical);
    }
    return key;
  }

  /** Returns whether values count towards the capacity. Those of another service may not. */
  public boolean holds(Map<String, String> values) {
    return inSpace(values) != null || queued.containsKey(key(values));
  }

  /** Returns the dimensions that the sampler moves in. */
  List<Dimension> searched() {
    return searched;
  }

  Collection<Map<String, String>> queued() {
    return queued.values();
  }

  /** Returns values as the sampler's space writes them, or null if they are not in it. */
  @Nullable Map<String, String> inSpace(Map<String, String> values) {
    return canonical(searched, values);
  }

  private static @Nullable Map<String, String> canonical(
      List<Dimension> dimensions, Map<String, String> given) {
    Map<String, String> values = new LinkedHashMap<>();
    for (Dimension dimension : dimensions) {
      String text = given.get(dimension.name());
      String value = text == null ? null : dimension.canonical(text);
      if (value == null) {
        return null;
      }
      values.put(dimension.name(), value.equals(text) ? text : value);
    }
    return values;
  }
}
