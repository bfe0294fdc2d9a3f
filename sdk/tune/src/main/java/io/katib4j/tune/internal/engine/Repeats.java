package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.trial.Draw;
import io.katib4j.tune.internal.spec.Study;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Which trials ran the same point. Trials are put in the order of their numbers, and again later.
 */
public final class Repeats {
  private final boolean repeated;
  private final Map<Map<String, String>, NavigableMap<Integer, TrialRecord>> byPoint =
      new LinkedHashMap<>();
  private int trials;

  public Repeats(Study study, List<TrialRecord> trials) {
    this.repeated = study.protocol().repeats() > 1;
    trials.forEach(this::put);
  }

  /** Returns the seed of one repeat, which is the same for every point. */
  public static long seed(Study study, int repeat) {
    return Draw.of(study.seed(), repeat).seed;
  }

  /** Returns how many trials of the same point came before a trial. */
  public int of(TrialRecord trial) {
    NavigableMap<Integer, TrialRecord> same = byPoint.get(trial.parameters());
    return same == null ? 0 : same.headMap(trial.number()).size();
  }

  void put(TrialRecord trial) {
    if (repeated
        && byPoint
                .computeIfAbsent(trial.parameters(), point -> new TreeMap<>())
                .put(trial.number(), trial)
            == null) {
      trials++;
    }
  }

  /** Returns the trials of a point. Without repeats it keeps none. */
  List<TrialRecord> trials(Map<String, String> point) {
    return List.copyOf(requireNonNull(byPoint.get(point)).values());
  }

  List<List<TrialRecord>> byPoint() {
    return byPoint.keySet().stream().map(this::trials).toList();
  }

  int points() {
    return byPoint.size();
  }

  /** Returns how many trials are not the first of their point. */
  int count() {
    return trials - points();
  }
}
