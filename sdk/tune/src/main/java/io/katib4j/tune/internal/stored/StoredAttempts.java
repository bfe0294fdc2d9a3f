package io.katib4j.tune.internal.stored;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.Attempts;
import java.io.IOException;

/**
 * A trial's attempts, as they are stored.
 *
 * @param failed how many have failed; the others were interrupted
 * @param running whether the latest may still run, so that another driver can adopt it
 * @param edition that of the latest's point log, or -1 if the log is still an earlier attempt's
 * @param startedMillis when the latest started
 */
public record StoredAttempts(
    int started, int failed, boolean running, int edition, long startedMillis) {
  /** Returns what holds for a trial with no such record, which spares most trials a write. */
  public static StoredAttempts first(long startedMillis) {
    return new StoredAttempts(1, 0, true, 0, startedMillis);
  }

  /** Formats before 4 have only the count. */
  public static StoredAttempts fromJson(String json) throws IOException {
    JsonNode read = Json.MAPPER.readTree(json);
    return read.isInt()
        ? new StoredAttempts(read.asInt(), 0, false, -1, 0)
        : Json.MAPPER.treeToValue(read, StoredAttempts.class);
  }

  public Attempts count() {
    return new Attempts(started, failed);
  }
}
