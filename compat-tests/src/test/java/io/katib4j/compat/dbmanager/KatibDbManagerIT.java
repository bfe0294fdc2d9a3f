package io.katib4j.compat.dbmanager;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.MetricsReporter;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.RealDbManager;
import io.katib4j.compat.support.Rows;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The contract and the reporter's delivery rules, against Katib's DB manager on MariaDB. */
@Tag("rig")
class KatibDbManagerIT extends DbManagerContract {
  private RealDbManager katib;

  @BeforeAll
  void start() throws Exception {
    katib = new RealDbManager("v0.19.0", "mysql");
  }

  @AfterAll
  void stop() throws IOException {
    katib.close();
  }

  @Override
  int port() {
    return katib.port();
  }

  @Test
  void thePythonStubsReadWhatWeReported() throws Exception {
    ReportingProgram.command("plain", "for-python", port()).succeed();
    assertThat(readWithPython("for-python"))
        .containsExactlyInAnyOrder("loss=0.31", "accuracy=0.92", "loss=0.1");
  }

  @Test
  void losingTheDatabaseAndThenTheManagerCostsAndRepeatsNoPoint() throws Exception {
    try (MetricsReporter reporter = reporter("outages")) {
      for (int i = 0; i < 5_000; i++) {
        reporter.reportMetric("step", i);
        switch (i) {
          case 500 -> reporter.flush();
          case 1_000 -> katib.killDatabase();
          case 2_000 -> katib.startDatabase();
          case 3_000 -> katib.killManager();
          case 4_000 -> katib.startManager();
          default -> Thread.sleep(i % 10 == 0 ? 5 : 0);
        }
      }
    }
    assertThat(readWithPython("outages"))
        .isEqualTo(Rows.counting(5_000).stream().map(value -> "step=" + value).toList());
  }

  @Test
  void aNameThatTheDatabaseCannotHoldBlocksNothing() throws Exception {
    katib.sql(
        "ALTER TABLE observation_logs ADD CONSTRAINT no_poison CHECK (metric_name <> 'poison')");
    try (MetricsReporter reporter = reporter("poisoned")) {
      for (int i = 0; i < 20; i++) {
        reporter.reportMetrics(Map.of("poison", i, "step", i));
      }
      assertThatThrownBy(reporter::flush).hasMessageContainingAll("20 points", "no_poison");
    }
    assertThat(Rows.values(port(), "poisoned", "")).isEqualTo(Rows.counting(20));
  }

  @Test
  void aVeryLongHistoryFitsADefaultGrpcRead() throws Exception {
    Random random = new Random(1);
    try (MetricsReporter reporter = reporter("long")) {
      for (int i = 0; i < 20_000_000; i++) {
        reporter.reportMetric("loss", -1e-100 * (1 + random.nextDouble()));
      }
      reporter.reportMetric("loss", -1.5e-100);
    }
    // The Python channel has the controller's 4 MiB limit.
    assertThat(readWithPython("long")).hasSizeGreaterThan(40_000).endsWith("loss=-1.5E-100");
  }

  private MetricsReporter reporter(String trial) {
    return MetricsReporter.builder()
        .trialName(trial)
        .address(katib.address())
        .flushTimeout(Duration.ofMinutes(2))
        .build();
  }

  private List<String> readWithPython(String trial) throws Exception {
    return Command.of(
            Checkout.tool("python/bin/python"),
            Checkout.TEST_CLASSES.resolve("read_back.py"),
            katib.address(),
            trial)
        .succeed()
        .out()
        .lines()
        .toList();
  }
}
