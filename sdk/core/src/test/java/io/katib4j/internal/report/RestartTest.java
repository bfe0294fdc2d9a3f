package io.katib4j.internal.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.MetricsReporter;
import io.katib4j.proto.EmbeddedDbManager;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class RestartTest {
  private final FaultyStore store = new FaultyStore();
  private EmbeddedDbManager server;

  @BeforeEach
  void start() throws IOException {
    server = EmbeddedDbManager.start(0, store);
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @Test
  void sevenAttemptsFitOneReadAndEachKeepsItsExtremes() {
    String name = "n".repeat(255);
    for (int attempt = 1; attempt <= 7; attempt++) {
      MetricsReporter reporter = reporter(30);
      try (reporter) {
        for (int i = 0; i < 20_000; i++) {
          reporter.reportMetric(
              name, i == 5_001 ? -attempt : i == 6_001 ? attempt : Math.sin(i) / 2);
        }
        reporter.reportMetric(name, attempt / 8.0);
      }
      assertThat(reporter.counters().sent() + reporter.counters().thinned()).isEqualTo(20_001);
      assertThat(store.values(name))
          .contains(-attempt + ".0", attempt + ".0")
          .endsWith("" + attempt / 8.0);
    }
    assertThat(
            store.select("t").stream()
                .mapToLong(row -> 13 + (row.time() + row.name() + row.value()).length())
                .sum())
        .isLessThan(4 << 20);
  }

  @Test
  void attemptsThatFitAreKeptWholeAndAShortOneReadsNothing() {
    AtomicInteger reads = new AtomicInteger();
    store.beforeRead = reads::incrementAndGet;
    for (int points : List.of(3_000, 3_000, 400)) {
      attempt(points, 30);
    }
    assertThat(reads).hasValue(2);
    assertThat(store.values("loss")).hasSize(6_400);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aReadThatHangsOrFailsCostsNoPoint(boolean hangs) {
    CompletableFuture<Boolean> answer = new CompletableFuture<>();
    store.beforeRead = answer::join;
    if (!hangs) {
      answer.completeExceptionally(new IllegalStateException("no reads"));
    }
    try {
      attempt(2_000, 4);
    } finally {
      answer.complete(true);
    }
    assertThat(store.values("loss")).hasSize(2_000);
  }

  private void attempt(int points, int timeoutSeconds) {
    try (MetricsReporter reporter = reporter(timeoutSeconds)) {
      for (int i = 0; i < points; i++) {
        reporter.reportMetric("loss", i);
      }
    }
  }

  private MetricsReporter reporter(int timeoutSeconds) {
    return MetricsReporter.builder()
        .trialName("t")
        .address(server.address())
        .flushTimeout(Duration.ofSeconds(timeoutSeconds))
        .build();
  }
}
