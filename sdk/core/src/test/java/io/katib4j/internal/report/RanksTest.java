package io.katib4j.internal.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.MetricsReporter;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.ObservationStore;
import java.io.IOException;
import java.util.Objects;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Isolated
class RanksTest {
  @ParameterizedTest
  @CsvSource({
    "0, , , true,",
    "1, , , false, rank 1 by KATIB4J_RANK",
    "0, true, , true,",
    "1, true, , false,",
    "1, false, , true,",
    "1, false, true, false,",
    "1, true, false, true,",
    ", , , true,",
    ", true, , true, no variable gives this process a rank"
  })
  void aLaterRankReportsOnlyIfItIsToldTo(
      String rank, String setting, Boolean built, boolean reports, String warning)
      throws IOException {
    ObservationStore store = ObservationStore.inMemory();
    System.setProperty("katib4j.rank", Objects.requireNonNullElse(rank, ""));
    System.setProperty("katib4j.first.rank.only", Objects.requireNonNullElse(setting, ""));
    try (EmbeddedDbManager server = EmbeddedDbManager.start(0, store);
        Printed printed = new Printed()) {
      MetricsReporter.Builder builder =
          MetricsReporter.builder().trialName("t").address(server.address());
      try (MetricsReporter reporter =
          (built == null ? builder : builder.firstRankOnly(built)).build()) {
        reporter.reportMetric("loss", 1);
      }

      assertThat(store.select("t")).hasSize(reports ? 1 : 0);
      if (warning == null) {
        assertThat(printed.err()).doesNotContain("rank");
      } else {
        assertThat(printed.err()).contains(warning);
      }
    } finally {
      System.clearProperty("katib4j.rank");
      System.clearProperty("katib4j.first.rank.only");
    }
  }
}
