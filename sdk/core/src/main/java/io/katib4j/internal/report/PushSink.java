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
  private @Nullable DbManagerClient client;
  private long deadlineSeconds = FIRST_DEADLINE_SECONDS;

  PushSink(String trialName, Address address) {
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
    List<Observation> rows = batch.observations();
    Duration deadline = Duration.ofSeconds(deadlineSeconds);
    long start = System.nanoTime();
    try {
      if (!batch.maybeStored || !isStored(rows.get(0), deadline)) {
        batch.maybeStored = true;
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
}
