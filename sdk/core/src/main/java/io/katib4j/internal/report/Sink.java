package io.katib4j.internal.report;

import io.katib4j.proto.Observation;
import java.util.List;

/** Where batches go. Only the delivery thread calls it, but for {@link #history}. */
interface Sink {
  /** Names the destination in messages. */
  String destination();

  /** Prepares for the first batch. */
  default void connect() {}

  /** Stores a batch exactly once, as far as that can be known, or throws. */
  void send(Batch batch) throws Failure;

  /** Returns whether earlier processes may have stored points here. */
  default boolean keepsHistory() {
    return false;
  }

  /** Reads a metric's stored points. It may be slow, and runs beside {@link #send}. */
  default List<Observation> history(String metric) throws Failure {
    return List.of();
  }

  /** Lets go of threads and sockets. A later {@link #send} connects again. */
  default void disconnect() {}

  /** A batch was not stored, or may not have been. */
  final class Failure extends Exception {
    private static final long serialVersionUID = 1L;

    /** Whether a healthy server turned this batch down, so that others may still pass. */
    final boolean refused;

    Failure(String message, boolean refused) {
      super(message);
      this.refused = refused;
    }
  }
}
