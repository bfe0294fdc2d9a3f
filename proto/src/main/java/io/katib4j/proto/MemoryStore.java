package io.katib4j.proto;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Rows on the heap. Like MySQL, it ignores case in trial names. */
final class MemoryStore implements ObservationStore {
  private final Map<String, List<Observation>> trials =
      new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  @Override
  public synchronized void insert(String trialName, List<Observation> rows) {
    trials.computeIfAbsent(trialName, name -> new ArrayList<>()).addAll(rows);
  }

  @Override
  public synchronized List<Observation> select(String trialName) {
    return new ArrayList<>(trials.getOrDefault(trialName, List.of()));
  }

  @Override
  public synchronized void delete(String trialName) {
    trials.remove(trialName);
  }
}
