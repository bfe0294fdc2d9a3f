package io.katib4j.internal.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.proto.Observation;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class ThinningTest {
  private static final int READ_LIMIT = 4 << 20;

  @Property(tries = 12, seed = "1")
  void aHistoryFitsTheReadAndKeepsItsExtremesInOrder(
      @ForAll @IntRange(min = 1, max = 255) int nameLength,
      @ForAll @IntRange(min = 1, max = 2_000) int flushEvery,
      @ForAll long seed) {
    String name = "数".repeat(nameLength);
    Random random = new Random(seed);
    Map<String, Integer> positions = new HashMap<>();
    DoubleSummaryStatistics all = new DoubleSummaryStatistics();
    MemoryReporter reporter = new MemoryReporter(true);
    double value = 0;
    for (int i = 0; i < 120_000; i++) {
      value = -1e-100 * (1 + random.nextDouble() * i);
      positions.put(Double.toString(value), i);
      all.accept(value);
      reporter.reportMetric(name, value);
      if (i % flushEvery == 0) {
        reporter.flush();
      }
    }
    reporter.close();

    List<Observation> rows = reporter.observations();
    assertThat(replyBytes(rows)).isLessThan(READ_LIMIT);
    assertThat(rows.stream().map(Observation::time).distinct().count()).isEqualTo(rows.size());
    assertThat(rows.stream().map(row -> positions.get(row.value())).toList())
        .isSorted()
        .contains(positions.get("" + all.getMin()), positions.get("" + all.getMax()));
    assertThat(rows.get(rows.size() - 1).value()).isEqualTo("" + value);
    assertThat(reporter.counters().sent() + reporter.counters().thinned()).isEqualTo(120_000);
  }

  @Test
  void theFirstPointsAreAllKeptAndThinningIsToldOnce() {
    try (Printed printed = new Printed()) {
      MemoryReporter reporter = new MemoryReporter(true);
      String name = "n".repeat(50);
      IntStream.range(0, 25_000).forEach(i -> reporter.reportMetric(name, i));
      assertThat(reporter.counters().thinned()).isZero();
      IntStream.range(25_000, 1_000_000).forEach(i -> reporter.reportMetric(name, i));
      assertThat(reporter.observations())
          .filteredOn(row -> Integer.parseInt(row.value()) > 900_000)
          .hasSizeGreaterThan(10);
      assertThat(printed.err()).containsOnlyOnce("are thinned");
    }
  }

  @Test
  void aFlushDeliversTheExactExtremes() {
    MemoryReporter reporter = new MemoryReporter(true);
    IntStream.range(0, 200_000).forEach(i -> reporter.reportMetric("loss", 1));
    Stream.of(9, -9, 2).forEach(value -> reporter.reportMetric("loss", value));
    reporter.flush();
    assertThat(reporter.observations()).extracting(Observation::value).endsWith("9", "-9", "2");
  }

  @Test
  void itCanBeTurnedOff() {
    MemoryReporter reporter = new MemoryReporter(false);
    IntStream.range(0, 100_000).forEach(i -> reporter.reportMetric("loss", i));
    assertThat(reporter.counters().sent()).isEqualTo(100_000);
  }

  /** Each of a row's five fields has a tag and a length, and three of those can take two bytes. */
  private static int replyBytes(List<Observation> rows) {
    return rows.stream()
        .mapToInt(row -> 13 + (row.time() + row.name() + row.value()).getBytes(UTF_8).length)
        .sum();
  }
}
