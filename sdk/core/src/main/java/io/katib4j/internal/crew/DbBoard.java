package io.katib4j.internal.crew;

import io.katib4j.internal.Address;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A board in the DB manager, which every worker can reach. So they need no Service and no DNS. */
public final class DbBoard implements Meeting.Board {
  private static final Duration DEADLINE = Duration.ofSeconds(20);

  private final Address address;
  private final String key;
  private final String name;

  /** Makes the board of one Job, or of one local attempt, under the experiment's key. */
  public DbBoard(Address address, String key, String meeting) {
    this.address = address;
    this.key = key;
    this.name = "workers-" + meeting;
  }

  @Override
  public void post(String notice) throws IOException {
    try (DbManagerClient client = DbManagerClient.connect(address.host(), address.port())) {
      client.report(
          key, List.of(new Observation(Instant.now().toString(), name, notice)), DEADLINE);
    } catch (DbManagerException e) {
      throw failure(e);
    }
  }

  @Override
  public @Nullable String read() throws IOException {
    try (DbManagerClient client = DbManagerClient.connect(address.host(), address.port())) {
      List<Observation> rows = client.get(key, name, DEADLINE);
      return rows.isEmpty() ? null : rows.get(rows.size() - 1).value();
    } catch (DbManagerException e) {
      throw failure(e);
    }
  }

  private IOException failure(DbManagerException e) {
    return new IOException("the DB manager at " + address + " gave " + e.getMessage(), e);
  }
}
