package io.katib4j.compat.support;

import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Reads a DB manager on loopback. */
public final class Rows {
  private Rows() {}

  public static List<String> values(int port, String trial, String metric)
      throws DbManagerException {
    try (DbManagerClient client = DbManagerClient.connect("127.0.0.1", port)) {
      return client.get(trial, metric, Duration.ofSeconds(30)).stream()
          .map(Observation::value)
          .toList();
    }
  }

  public static List<String> counting(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }
}
