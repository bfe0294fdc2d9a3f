package io.katib4j.proto;

import java.util.List;

/**
 * The database behind an {@link EmbeddedDbManager}. Whatever a method throws reaches the client as
 * a server error, so a wrapper can imitate a slow or broken database. Called from many threads.
 */
public interface ObservationStore {
  /** Returns an empty store that keeps its rows on the heap. */
  static ObservationStore inMemory() {
    return new MemoryStore();
  }

  /** Adds rows that the server has checked, all or none. */
  void insert(String trialName, List<Observation> rows);

  /** Returns a trial's rows in the order they were inserted. */
  List<Observation> select(String trialName);

  /** Removes a trial's rows. */
  void delete(String trialName);

  /** Answers the health check: throws if the database is down. */
  default void ping() {}
}
