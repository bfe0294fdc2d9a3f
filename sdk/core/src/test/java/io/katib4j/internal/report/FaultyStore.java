package io.katib4j.internal.report;

import io.katib4j.proto.Observation;
import io.katib4j.proto.ObservationStore;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** A database that a test can break in each of the ways that Katib's breaks. */
final class FaultyStore implements ObservationStore {
  private final ObservationStore rows = ObservationStore.inMemory();
  final AtomicInteger inserts = new AtomicInteger();
  final AtomicInteger failAfterCommit = new AtomicInteger();
  volatile boolean down;
  volatile Runnable beforeRead = () -> {};
  volatile Predicate<Observation> refuses = row -> false;
  volatile CountDownLatch stall = new CountDownLatch(0);

  @Override
  public void insert(String trial, List<Observation> batch) {
    CountDownLatch gate = stall;
    inserts.incrementAndGet();
    ping();
    if (batch.stream().anyMatch(refuses)) {
      throw new IllegalStateException("Incorrect string value");
    }
    try {
      gate.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    rows.insert(trial, batch);
    if (failAfterCommit.getAndDecrement() > 0) {
      throw new IllegalStateException("invalid connection");
    }
  }

  @Override
  public List<Observation> select(String trial) {
    ping();
    beforeRead.run();
    return rows.select(trial);
  }

  @Override
  public void delete(String trial) {
    rows.delete(trial);
  }

  @Override
  public void ping() {
    if (down) {
      throw new IllegalStateException("database is down");
    }
  }

  /** Returns a metric's stored values in time order, repeats included. */
  List<String> values(String metric) {
    return rows.select("t").stream()
        .filter(row -> row.name().equals(metric))
        .sorted(Comparator.comparing(row -> Instant.parse(row.time())))
        .map(Observation::value)
        .toList();
  }
}
