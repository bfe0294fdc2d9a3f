package io.katib4j.internal.report;

import io.katib4j.internal.Address;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends batches to the DB manager, and reads back before it sends one again. */
final class PushSink implements Sink {
  private static final long FIRST_DEADLINE_SECONDS = 5;
  private static final long LONGEST_DEADLINE_SECONDS = 80;

  private final String trialName;
  private final Address address;

  private final @Nullable Gate gate;
  private @Nullable DbManagerClient client;
  private long deadlineSeconds = FIRST_DEADLINE_SECONDS;

  PushSink(String trialName, Address address) {
    this(trialName, address, null);
  }

  /** With a {@code gate}, the rows are this sink's alone, so it never looks for earlier ones. */
  PushSink(String trialName, Address address, @Nullable Gate gate) {
    this.gate = gate;
    this.trialName = trialName;
    this.address = address;
  }

  @Override
  public String destination() {
    return "the DB manager at " + address;
  }

  @Override
  public void connect() {
    client();
  }

  @Override
  public void send(Batch batch) throws Failure {

    Duration deadline = Duration.ofSeconds(deadlineSeconds);
    long start = System.nanoTime();
    try {

      if (gate != null) {
        gate.pass(client(), deadline);
      }
      List<Observation> rows = batch.observations();
      boolean again = batch.maybeStored;
      batch.maybeStored = true;
      if (!again || !isStored(rows.get(0), deadline)) {
        client().report(trialName, rows, deadline);
      }
      deadlineSeconds = FIRST_DEADLINE_SECONDS;
    } catch (DbManagerException e) {
      // Each insert that times out may still commit, so a slow server gets fewer and longer tries.
      if (System.nanoTime() - start >= deadline.toNanos()) {
        deadlineSeconds = Math.min(2 * deadlineSeconds, LONGEST_DEADLINE_SECONDS);
      }
      throw new Failure(String.valueOf(e.getMessage()), e.answered() && isHealthy(deadline));
    }
  }

  @Override
  public boolean keepsHistory() {
    return gate == null;
  }

  @Override
  public List<Observation> history(String metric) throws Failure {
    // A connection of its own, because a call that times out resets the one it used.
    try (DbManagerClient reader = DbManagerClient.connect(address.host(), address.port())) {
      return reader.get(trialName, metric, Duration.ofSeconds(LONGEST_DEADLINE_SECONDS));
    } catch (DbManagerException e) {
      throw new Failure(String.valueOf(e.getMessage()), false);
    }
  }

  @Override
  public void disconnect() {
    if (client != null) {
      client.close();
      client = null;
    }
  }

  private DbManagerClient client() {
    if (client == null) {
      client = DbManagerClient.connect(address.host(), address.port());
    }
    return client;
  }

  /** A request is stored whole or not at all, so one of its points stands for the rest. */
  private boolean isStored(Observation point, Duration deadline) throws DbManagerException {
    for (Observation row :
        client().get(trialName, point.name(), point.time(), point.time(), deadline)) {
      if (row.name().equals(point.name()) && row.value().equals(point.value())) {
        return true;
      }
    }
    return false;
  }

  private boolean isHealthy(Duration deadline) {
    try {
      client().checkHealth(deadline);
      return true;
    } catch (DbManagerException e) {
      return false;
    }
  }

  /** What must be done before a row is written. It is asked every time. */
  interface Gate {
    void pass(DbManagerClient client, Duration deadline) throws DbManagerException;
  }
}
