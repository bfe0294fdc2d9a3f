package io.katib4j.internal.trial;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A board in the DB manager, which takes any trial name. A row is {@code rung-STEP} with the value
 * {@code LOSS TRIAL}, under the experiment's random key.
 */
public final class DbRungBoard implements RungBoard, AutoCloseable {
  private static final String PREFIX = "rung-";
  private static final Duration DEADLINE = Duration.ofSeconds(3);
  private static final long REST_NANOS = SECONDS.toNanos(30);

  private final String key;
  private final String trialName;
  private final Address address;
  private @Nullable DbManagerClient client;
  private long restUntilNanos = System.nanoTime();

  DbRungBoard(String key, String trialName, Address address) {
    this.key = key;
    this.trialName = trialName;
    this.address = address;
  }

  /** Returns the row that holds a trial's loss at a step. */
  public static Observation row(String trialName, long step, double loss) {
    return new Observation(Instant.now().toString(), PREFIX + step, loss + " " + trialName);
  }

  /** Returns one trial's losses among {@code rows}, by step. */
  public static Map<Long, Double> lossesOf(String trialName, List<Observation> rows) {
    Map<Long, Double> losses = new TreeMap<>();
    for (Observation row : rows) {
      Double loss = byTrial(List.of(row)).get(trialName);
      if (loss != null) {
        losses.put(Long.parseLong(row.name().substring(PREFIX.length())), loss);
      }
    }
    return losses;
  }

  @Override
  public synchronized List<Double> exchange(long step, double loss) {
    if (System.nanoTime() - restUntilNanos < 0) {
      return List.of();
    }
    try {
      if (client == null) {
        client = DbManagerClient.connect(address.host(), address.port());
      }
      client.report(key, List.of(row(trialName, step, loss)), DEADLINE);
      Map<String, Double> losses = byTrial(client.get(key, PREFIX + step, DEADLINE));
      losses.remove(trialName);
      return new ArrayList<>(losses.values());
    } catch (DbManagerException e) {
      restUntilNanos = System.nanoTime() + REST_NANOS;
      Log.warn(
          "Cannot compare this trial with the others at step "
              + step
              + ": the DB manager at "
              + address
              + " gave "
              + e.getMessage()
              + ". Training goes on, with no early stopping for 30 s.");
      return List.of();
    }
  }

  @Override
  public synchronized void close() {
    if (client != null) {
      client.close();
      client = null;
    }
  }

  private static Map<String, Double> byTrial(List<Observation> rows) {
    Map<String, Double> losses = new HashMap<>();
    for (Observation row : rows) {
      String[] parts = row.value().split(" ", 2);
      if (parts.length == 2 && parts[0].matches("-?\\d+\\.\\d+(E-?\\d+)?")) {
        losses.put(parts[1], Double.valueOf(parts[0]));
      }
    }
    return losses;
  }
}
