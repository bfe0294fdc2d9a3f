package io.katib4j.internal.report;

import io.katib4j.internal.Address;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Sends batches to the DB manager, and reads back before it sends one again. */
final class PushSink implements Sink {
  private static final long FIRST_DEADLINE_SECONDS = 5;
  private static final long LONGEST_DEADLINE_SECONDS = 80;

  private final String trialName;
  private final Address address;
  private final @Nullable KatibRows ownRows;

  private final @Nullable Gate gate;
  private @Nullable DbManagerClient client;
  private long deadlineSeconds = FIRST_DEADLINE_SECONDS;

  PushSink(String trialName, Address address) {
    this(trialName, address, null, null);
  }

  /** With {@code ownRows}, undeclared metrics go under a name of their own. */
  PushSink(String trialName, Address address, @Nullable KatibRows ownRows, @Nullable Gate gate) {
    this.gate = gate;
    this.ownRows = ownRows;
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

      passGate();
      boolean again = batch.maybeStored;
      batch.maybeStored = true;
      for (Map.Entry<String, List<Observation>> part :
          byTrialName(batch.observations()).entrySet()) {
        if (!again || !isStored(part.getKey(), part.getValue().get(0), deadline)) {
          client().report(part.getKey(), part.getValue(), deadline);
        }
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
    return true;
  }

  @Override
  public List<Observation> history(String metric) throws Failure {
    // A connection of its own, because a call that times out resets the one it used.
    try (DbManagerClient reader = DbManagerClient.connect(address.host(), address.port())) {
      passGate();
      return reader.get(
          ownRows == null ? trialName : ownRows.nameFor(metric),
          metric,
          Duration.ofSeconds(LONGEST_DEADLINE_SECONDS));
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

  private Map<String, List<Observation>> byTrialName(List<Observation> rows) {
    KatibRows own = ownRows;
    return own == null
        ? Map.of(trialName, rows)
        : rows.stream()
            .collect(
                Collectors.groupingBy(
                    row -> own.nameFor(row.name()), TreeMap::new, Collectors.toList()));
  }

  /** A request is stored whole or not at all, so one of its points stands for the rest. */
  private boolean isStored(String name, Observation point, Duration deadline)
      throws DbManagerException {
    for (Observation row : client().get(name, point.name(), point.time(), point.time(), deadline)) {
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

  private void passGate() throws DbManagerException {
    if (gate != null) {
      gate.pass();
    }
  }
}
