package io.katib4j.compat.dbmanager;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rows;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What a DB manager does. Katib's own and the embedded one pass the same tests. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class DbManagerContract {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final String TIME = "2026-01-02T03:04:05Z";

  private DbManagerClient client;
  private String trial;

  abstract int port();

  @BeforeEach
  void connect() {
    client = DbManagerClient.connect("127.0.0.1", port());
    trial = "t-" + UUID.randomUUID();
  }

  @AfterEach
  void disconnect() {
    client.close();
  }

  @Test
  void returnsRowsInTimeOrderInUtcCutToMicroseconds() throws Exception {
    report(
        new Observation("2026-01-02T05:04:06.1234569+02:00", "loss", "2"),
        new Observation("2026-01-02T03:04:05.500Z", "loss", "not a number"),
        new Observation("", "loss", "skipped"));
    assertThat(client.get(trial, "", TIMEOUT))
        .containsExactly(
            new Observation("2026-01-02T03:04:05.5Z", "loss", "not a number"),
            new Observation("2026-01-02T03:04:06.123456Z", "loss", "2"));
  }

  @Test
  void filtersByNameIgnoringCaseAndByInclusiveTimes() throws Exception {
    for (int second = 1; second <= 4; second++) {
      String time = "2026-01-02T03:04:0" + second + "Z";
      report(new Observation(time, "loss", "" + second), new Observation(time, "other", "0"));
    }
    assertThat(client.get(trial, "LOSS", "2026-01-02T03:04:02Z", "2026-01-02T03:04:03Z", TIMEOUT))
        .extracting(Observation::value)
        .containsExactly("2", "3");
  }

  @Test
  void deletesOneTrialOnly() throws Exception {
    report(new Observation(TIME, "loss", "1"));
    client.report(trial + "x", List.of(new Observation(TIME, "loss", "2")), TIMEOUT);
    client.delete(trial, TIMEOUT);
    assertThat(client.get(trial, "", TIMEOUT)).isEmpty();
    assertThat(client.get(trial + "x", "", TIMEOUT)).hasSize(1);
  }

  @Test
  void ourReadsRemoveARepeatedRow() throws Exception {
    report(new Observation(TIME, "loss", "1"));
    report(new Observation(TIME, "loss", "1"));
    assertThat(client.get(trial, "", TIMEOUT)).hasSize(1);
  }

  @Test
  void refusesABadRequestWhole() throws Exception {
    Observation good = new Observation(TIME, "loss", "1");
    assertRefused();
    assertRefused(new Observation("", "loss", "1"));
    assertRefused(good, new Observation("2026-01-02T10:00Z", "loss", "1"));
    assertRefused(good, new Observation("2026-02-30T10:00:00Z", "loss", "1"));
    assertRefused(good, new Observation(TIME, "n".repeat(256), "1"));
    assertRefused(good, new Observation(TIME, "loss", "1".repeat(65_536)));
    assertRefused(points(16_384));
    assertThat(client.get(trial, "", TIMEOUT)).isEmpty();
    client.checkHealth(TIMEOUT);
  }

  @Test
  void acceptsRequestsAtTheLimits() throws Exception {
    report(points(16_383));
    report(new Observation(TIME, "é".repeat(255), "1"));
    assertThat(client.get(trial, "", TIMEOUT)).hasSize(16_384);
  }

  @Test
  void aPlainMainOnTheFinalJarsIsStored() throws Exception {
    Command main = ReportingProgram.command("plain", trial, port()).succeed();
    assertThat(main.err()).isEmpty();
    assertThat(Rows.values(port(), trial, "loss")).containsExactly("0.31", "0.1");
  }

  private void assertRefused(Observation... rows) {
    assertThatThrownBy(() -> report(rows))
        .isInstanceOfSatisfying(DbManagerException.class, e -> assertThat(e.answered()).isTrue())
        .hasMessageStartingWith("UNKNOWN");
  }

  private void report(Observation... rows) throws DbManagerException {
    client.report(trial, List.of(rows), TIMEOUT);
  }

  private static Observation[] points(int count) {
    return Rows.counting(count).stream()
        .map(value -> new Observation(TIME, "loss", value))
        .toArray(Observation[]::new);
  }
}
