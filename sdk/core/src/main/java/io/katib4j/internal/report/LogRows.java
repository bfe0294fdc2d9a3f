package io.katib4j.internal.report;

import io.katib4j.internal.log.Bytes;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A point log in Katib's database, for an experiment that has no claim and so nothing else that
 * lasts.
 */
public final class LogRows {
  /** The metric's name. A value is an offset, the log's length, and a piece in Base64. */
  public static final String METRIC = "katib4j-points";

  /** With its Base64, a piece fits the 64 KiB of a value. */
  private static final int PIECE_BYTES = 48_000;

  private static final Duration DEADLINE = Duration.ofSeconds(30);

  private LogRows() {}

  /**
   * Returns the trial name for a trial's rows that Katib's UI must not see. No Trial can have it.
   */
  public static String aside(String trial) {
    return trial + "/undeclared";
  }

  static void write(DbManagerClient client, String trial, Bytes log)
      throws DbManagerException, IOException {
    Instant start = Instant.now();
    for (long at = 0; at < log.size(); at += PIECE_BYTES) {
      String piece =
          at
              + " "
              + log.size()
              + " "
              + Base64.getEncoder().encodeToString(log.read(at, PIECE_BYTES));
      Observation row =
          new Observation(
              start.plus(at / PIECE_BYTES, ChronoUnit.MICROS).toString(), METRIC, piece);
      client.report(aside(trial), List.of(row), DEADLINE);
    }
  }

  /** Returns the last log among rows in time order, or null if it is not whole. */
  public static @Nullable Bytes read(List<Observation> rows) {
    Bytes log = new Bytes();
    long length = -1;
    for (Observation row : rows) {
      String[] parts = row.value().split(" ", 3);
      byte[] piece = Base64.getDecoder().decode(parts[2]);
      log = parts[0].equals("0") ? new Bytes() : log;
      log.append(piece, 0, piece.length);
      length = Long.parseLong(parts[1]);
    }
    return log.size() == length ? log : null;
  }
}
