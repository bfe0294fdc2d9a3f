package io.katib4j.internal.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.internal.Address;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Logs;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.Points;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.Observation;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TrialReporterTest {
  private final Journal journal = new Journal("loss", null);

  @Test
  void aHistoryIsWholeFarBeyondWhatKatibReads() throws IOException {
    TrialReporter reporter = new TrialReporter();
    for (int i = 1; i <= 150_000; i++) {
      reporter.reportMetric("loss", 1.0 / i, 2L * i);
    }

    assertThat(
            Logs.points(reporter.journal().log()).stream().mapToLong(point -> point.step).toArray())
        .isEqualTo(LongStream.rangeClosed(1, 150_000).map(i -> 2 * i).toArray());
    assertThat(reporter.counters()).hasToString("sent=150000 pending=0 thinned=0 rejected=0");
  }

  @Property(tries = 20, seed = "1")
  void pastItsLimitAMetricKeepsItsExtremesAtTheirSteps(@ForAll long seed) throws IOException {
    TrialReporter reporter = new TrialReporter(new Journal("loss", null), null, null, 100);
    double[] values = new Random(seed).doubles(2_003).toArray();
    for (double value : values) {
      reporter.reportMetric("loss", value);
    }

    List<Point> points = Logs.points(reporter.journal().log());
    assertThat(points)
        .hasSizeBetween(100, 700)
        .allMatch(point -> point.value() == values[(int) point.step - 1]);
    assertThat(points)
        .extracting(Point::value)
        .contains(
            Arrays.stream(values).min().orElseThrow(), Arrays.stream(values).max().orElseThrow())
        .endsWith(values[2_002]);
    assertThat(reporter.counters().thinned()).isEqualTo(values.length - points.size());
  }

  @Test
  void aNegativeStepIsRefusedAndRecordsNothing() throws IOException {
    TrialReporter reporter = new TrialReporter(journal, null, null, 100);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> reporter.reportMetrics(Map.of("loss", 1), -1))
        .withMessageContaining("at least 0");
    assertThat(Logs.points(reporter.journal().log())).isEmpty();
  }

  @Test
  void katibsCopyIsPlainAndThinnedAndANewEditionTakesItsPlace() throws Exception {
    try (EmbeddedDbManager server = EmbeddedDbManager.start();
        DbManagerClient client = DbManagerClient.connect("127.0.0.1", server.port())) {
      client.report(
          "t",
          List.of(new Observation("2026-01-01T00:00:00Z", "loss", "-5")),
          Duration.ofSeconds(9));
      journal.inherit(
          Logs.report(new Journal("loss", null), "loss@1=7 loss@2=-5").log(),
          Long.MAX_VALUE,
          point -> true);
      TrialReporter reporter =
          new TrialReporter(
              journal,
              null,
              new KatibCopy("t", Address.parse(server.address()), List.of("loss"), true),
              Inbox.WHOLE_POINTS);
      reporter.flush();
      reporter.reportMetric("undeclared", 1);
      for (int step = 2; step <= 70_000; step++) {
        reporter.reportMetric("loss", step == 66_666 ? 0 : step, step);
      }
      reporter.finish();

      List<Observation> rows = client.get("t", "", Duration.ofSeconds(9));
      assertThat(rows).hasSizeLessThan(50_000).allMatch(row -> row.name().equals("loss"));
      assertThat(rows)
          .extracting(Observation::value)
          .startsWith("7.0", "2")
          .contains("0")
          .endsWith("70000")
          .doesNotContain("-5", "-5.0");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTrialThatIsToldToStopLeavesNoRowsIfKatibHasDeletedIt(boolean deleted) throws Exception {
    try (EmbeddedDbManager server = EmbeddedDbManager.start();
        DbManagerClient client = DbManagerClient.connect("127.0.0.1", server.port())) {
      KatibCopy copy = new KatibCopy("t", Address.parse(server.address()), List.of("loss"), false);
      TrialReporter reporter = new TrialReporter(journal, null, copy, Inbox.WHOLE_POINTS);
      reporter.reportMetric("loss", 1);
      reporter.flush();
      if (deleted) {
        client.delete("t", Duration.ofSeconds(9));
      }
      reporter.reportMetric("loss", 2);
      reporter.hurry();
      copy.withdrawIfDeleted();
      reporter.reportMetric("loss", 3);

      assertThat(client.get("t", "", Duration.ofSeconds(9))).hasSize(deleted ? 0 : 2);
    }
  }

  @Test
  void aLaterAttemptEndsWithoutTheRowsOfOneThatWasOnlyCutOff() throws Exception {
    try (EmbeddedDbManager server = EmbeddedDbManager.start();
        DbManagerClient client = DbManagerClient.connect("127.0.0.1", server.port())) {
      TrialReporter reporter =
          new TrialReporter(
              journal,
              null,
              new KatibCopy("t", Address.parse(server.address()), List.of("loss"), true),
              Inbox.WHOLE_POINTS);
      reporter.reportMetric("loss", 1);
      reporter.flush();
      client.report(
          "t",
          List.of(new Observation("2026-01-01T00:00:00Z", "loss", "-5")),
          Duration.ofSeconds(9));
      reporter.finish();

      assertThat(client.get("t", "", Duration.ofSeconds(9)))
          .extracting(Observation::value)
          .containsExactly("1");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void katibGetsAScoreAsTheObjectivesOnlyRow(boolean knownFromTheStart) throws Exception {
    try (EmbeddedDbManager server = EmbeddedDbManager.start();
        DbManagerClient client = DbManagerClient.connect("127.0.0.1", server.port())) {
      KatibCopy copy =
          new KatibCopy(
              "t", Address.parse(server.address()), List.of("loss", TrialMarks.REPORTED), false);
      TrialReporter reporter = new TrialReporter(journal, null, copy, Inbox.WHOLE_POINTS);
      if (knownFromTheStart) {
        reporter.expectScore();
      }
      reporter.reportMetric("loss", 1);
      reporter.flush();
      reporter.expectScore();
      reporter.reportMetric("loss", 3);
      reporter.journal().add(TrialMarks.STAND_IN, 0, 1, Points.LONG, 3);
      reporter.finish();

      assertThat(client.get("t", "", Duration.ofSeconds(9)))
          .map(row -> row.name() + "=" + row.value())
          .containsExactlyInAnyOrder("katib4j-reported=1", "katib4j-reported=3", "loss=3");
    }
  }
}
