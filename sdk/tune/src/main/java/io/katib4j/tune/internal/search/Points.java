package io.katib4j.tune.internal.search;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.trial.Conditions;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Rules;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The distinct trials that a study can have. */
public final class Points {
  private final List<Dimension> declared;
  private final List<Dimension> searched;
  private final Conditions conditions;
  private final @Nullable Rules rules;

  /** The whole points among those to try first. */
  private final Map<List<String>, Map<String, String>> queued = new LinkedHashMap<>();

  private final long capacity;

  public Points(Study study) {
    this.declared = study.dimensions();
    this.conditions = study.conditions();
    this.searched = searched(study);
    this.rules = study.protocol().rules().isEmpty() ? null : new Rules(study);
    Map<String, String> baseline = study.protocol().baseline();
    if (!baseline.isEmpty()) {
      queued.put(key(baseline), baseline);
    }
    for (Map<String, String> given : study.queued()) {
      Map<String, String> values = canonical(declared, given);
      if (values != null) {
        queued.putIfAbsent(key(values), values);
      }
    }
    // Between hyperband's rungs, or a baseline anywhere.
    long beside = queued.values().stream().filter(values -> inSpace(values) == null).count();

    this.capacity =
        Math.min(AllowedShare.points(study, searched), Long.MAX_VALUE - beside) + beside;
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
    return inSpace(values) != null || isQueued(key(values));
  }

  boolean isQueued(List<String> key) {
    return queued.containsKey(key);
  }

  /** Returns the dimensions that the sampler moves in. */
  List<Dimension> searched() {
    return searched;
  }

  static List<Dimension> searched(Study study) {
    Dimension rungs = Rungs.of(study);
    return study.dimensions().stream()
        .map(each -> rungs != null && each.name().equals(rungs.name()) ? rungs : each)
        .toList();
  }

  /** Returns those of the values that name parameters, as these write them. */
  Map<String, String> written(Map<String, String> values) {
    Map<String, String> written = new LinkedHashMap<>();
    for (Dimension each : declared) {
      String text = values.get(each.name());
      if (text != null) {
        written.put(each.name(), requireNonNullElse(each.canonical(text), text));
      }
    }
    return written;
  }

  Conditions conditions() {
    return conditions;
  }

  /** Returns values as the sampler's space writes them, or null if they are not in it. */
  @Nullable Map<String, String> inSpace(Map<String, String> values) {
    Map<String, String> written = canonical(searched, values);
    return written != null && isLawful(written) ? written : null;
  }

  boolean hasRules() {
    return rules != null;
  }

  boolean isLawful(Map<String, String> values) {
    return rules == null || rules.brokenBy(values) == null;
  }

  private @Nullable Map<String, String> canonical(
      List<Dimension> dimensions, Map<String, String> given) {
    Map<String, String> values = new LinkedHashMap<>();
    for (Dimension dimension : dimensions) {
      String text = given.get(dimension.name());
      String value = text == null ? null : dimension.canonical(text);
      if (value != null) {
        values.put(dimension.name(), value.equals(text) ? text : value);
      }
    }
    Predicate<String> active = conditions.activity(values::get);
    return dimensions.stream()
            .allMatch(each -> values.containsKey(each.name()) || !active.test(each.name()))
        ? conditions.active(values::get)
        : null;
  }
}
