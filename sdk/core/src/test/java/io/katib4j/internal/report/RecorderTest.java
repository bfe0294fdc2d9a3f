package io.katib4j.internal.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.proto.Observation;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class RecorderTest {
  private final MemoryReporter reporter = new MemoryReporter(true);

  @Test
  void numbersKeepTheirOwnDigits() {
    reporter.reportMetric("m", 0.1f);
    reporter.reportMetric("m", 16_777_217);
    reporter.reportMetric("m", Long.MAX_VALUE);
    Stream.<Number>of(0.1f, 1e-5, new BigDecimal("2.5"), (short) 3)
        .forEach(value -> reporter.reportMetrics(Map.of("m", value)));
    assertThat(reporter.observations())
        .extracting(Observation::value)
        .containsExactly("0.1", "16777217", "9223372036854775807", "0.1", "1.0E-5", "2.5", "3");
  }

  @Test
  void namesThatMysqlWouldMergeAreRefusedOnlyWhereTheyWouldReachIt() {
    // It is never started, so it dials nothing.
    Recorder pushing =
        new AsyncReporter(
            new PushSink("t", Address.parse("127.0.0.1:1")), true, Duration.ZERO, Clock.SYSTEM);
    pushing.reportMetric("loss", 1);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> pushing.reportMetric("Loss", 2))
        .withMessageContainingAll("\"loss\"", "\"Loss\"", "MySQL");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pushing.reportMetrics(Map.of("f1", 1, "F1", 2)));
    assertThat(pushing.allSeries()).hasSize(1);

    reporter.reportMetrics(Map.of("loss", 1, "Loss", 2));
    assertThat(reporter.observations()).extracting(Observation::name).containsOnly("loss", "Loss");
  }

  @Test
  void aMetricThatDivergesDoesNotKeepItsLastFiniteValueAsItsLatest() {
    reporter.reportMetric("loss", 0.1);
    Series loss = reporter.allSeries().get(0);
    assertThat(loss.takeLatest().value()).isEqualTo("0.1");

    reporter.reportMetric("loss", Double.NaN);

    assertThat(loss.takeLatest().value()).isEqualTo("NaN");
    assertThat(loss.takeLatest()).isNull();
    assertThat(reporter.observations()).hasSize(1);
  }

  @Property(tries = 300, seed = "1")
  void timesAreRfc3339(
      @ForAll @net.jqwik.api.constraints.LongRange(min = 0, max = 4_000_000_000_000_000L)
          long micros) {
    assertThat(Instant.parse(new Timestamps().format(micros)))
        .isEqualTo(Instant.EPOCH.plus(micros, ChronoUnit.MICROS));
  }

  @Test
  void whatIsNotFiniteIsCountedAndToldOncePerMetric() {
    try (Printed printed = new Printed()) {
      reporter.reportMetrics(Map.of("loss", Double.NaN, "accuracy", 0.5));
      reporter.reportMetric("loss", Float.POSITIVE_INFINITY);
      assertThat(reporter.counters()).hasToString("sent=1 pending=0 thinned=0 rejected=2");
      assertThat(printed.err()).hasLineCount(1).contains("\"loss\" is NaN");
    }
  }

  @Test
  void aMapWithOneBadEntryRecordsNothing() {
    for (String bad :
        Arrays.asList(null, "", " x", "a\nb", "\uD800", "n".repeat(256), "no-value")) {
      Map<String, Double> metrics = new LinkedHashMap<>();
      metrics.put("good", 1.0);
      metrics.put(bad, "no-value".equals(bad) ? null : 2.0);
      assertThatIllegalArgumentException().isThrownBy(() -> reporter.reportMetrics(metrics));
    }
    assertThat(reporter.observations()).isEmpty();
  }

  @Test
  void theNumberOfMetricsIsLimited() {
    IntStream.range(1, 1_000).forEach(i -> reporter.reportMetric("m" + i, i));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> reporter.reportMetrics(Map.of("m1", 1, "a", 1, "b", 1)))
        .withMessageContaining("at most 1000");
    reporter.reportMetric("last", 1);
    assertThat(reporter.counters().sent()).isEqualTo(1_000);
  }
}
