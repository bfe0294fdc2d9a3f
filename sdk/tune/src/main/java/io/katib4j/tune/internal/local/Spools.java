package io.katib4j.tune.internal.local;

import io.katib4j.proto.Observation;
import io.katib4j.proto.ObservationStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The database behind a launcher's DB manager. Only rows that are no trial's, such as rungs, stay
 * on the heap.
 */
final class Spools implements ObservationStore {
  private static final int HEAP_ROWS = 8_192;

  private final Map<String, Spool> trials = new ConcurrentHashMap<>();
  private final ObservationStore others = ObservationStore.inMemory();

  /** Starts an attempt with no rows. Watchers find them in the file {@code shown}. */
  Spool open(String trial, Path folder, Path shown) {
    Spool earlier = trials.get(trial);
    if (earlier != null) {
      earlier.discard();
    }
    Spool spool = new Spool(folder, HEAP_ROWS, new LivePoints(shown));
    trials.put(trial, spool);
    return spool;
  }

  @Nullable Double latest(String trial, String metric) {
    Spool spool = trials.get(trial);
    return spool == null ? null : spool.latest(metric);
  }

  @Nullable List<Observation> live(String trial, Predicate<Observation> wanted) throws IOException {
    Spool spool = trials.get(trial);
    return spool == null ? null : spool.live(wanted);
  }

  void discardAll() {
    trials.values().forEach(Spool::discard);
  }

  @Override
  public void insert(String trialName, List<Observation> rows) {
    Spool spool = trials.get(trialName);
    if (spool == null) {
      others.insert(trialName, rows);
      return;
    }
    try {
      spool.add(rows);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public List<Observation> select(String trialName) {
    try {
      List<Observation> rows = live(trialName, row -> true);
      return rows != null ? rows : others.select(trialName);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void delete(String trialName) {
    others.delete(trialName);
  }
}
