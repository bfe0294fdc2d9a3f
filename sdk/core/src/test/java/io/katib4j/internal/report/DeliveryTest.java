package io.katib4j.internal.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.internal.Address;
import io.katib4j.internal.TestClock;
import io.katib4j.internal.Values;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.Decoder;
import io.katib4j.internal.trial.Output;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.Scoring;
import io.katib4j.internal.trial.StopTasks;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.internal.workers.WorkerGroup;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.Observation;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class DeliveryTest {
  private static final Duration PATIENT = Duration.ofDays(999);

  private final TestClock clock = new TestClock("katib4j-reporter");
  private final FaultyStore store = new FaultyStore();
  private final Printed printed = new Printed();
  private EmbeddedDbManager server;

  @BeforeEach
  void start() throws IOException {
    server = EmbeddedDbManager.start(0, store);
  }

  @AfterEach
  void stop() {
    server.close();
    printed.close();
  }

  @Test
  void pointsGoOutInBatchesFromManyThreads() throws Exception {
    try (MetricsReporter reporter = reporter(true, PATIENT)) {
      List<Thread> threads =
          IntStream.range(0, 4)
              .mapToObj(t -> new Thread(() -> report(reporter, "m" + t % 2, 0, 5_000)))
              .toList();
      threads.forEach(Thread::start);
      for (Thread thread : threads) {
        thread.join();
      }
      reporter.flush();
      assertThat(reporter.counters()).hasToString("sent=20000 pending=0 thinned=0 rejected=0");
    }
    assertThat(store.values("m0")).hasSize(10_000);
    assertThat(store.inserts.get()).isLessThan(200);
  }

  @Test
  void aServerThatStartsLateAndRestartsCostsNoPoint() throws Exception {
    server.close();
    try (MetricsReporter reporter = reporter(true, PATIENT)) {
      for (int round = 0; round < 2; round++) {
        report(reporter, "loss", round * 1_500, 1_500);
        letPass(Duration.ofSeconds(1));
        assertThat(reporter.counters().pending()).isEqualTo(1_500);
        server = EmbeddedDbManager.start(server.port(), store);
        reporter.flush();
        server.close();
      }
    }
    assertThat(store.values("loss")).isEqualTo(counting(3_000));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDatabaseThatIsDownOrReadOnlyCostsNoPoint(boolean down) throws Exception {
    try (MetricsReporter reporter = reporter(true, PATIENT)) {
      report(reporter, "loss", 0, 10);
      reporter.flush();
      store.down = down;
      store.refuses = row -> true;
      report(reporter, "loss", 10, 2_490);
      letPass(Duration.ofSeconds(10));
      store.refuses = row -> false;
      store.down = false;
    }
    assertThat(store.values("loss")).isEqualTo(counting(2_500));
  }

  @Test
  void aBatchThatWasStoredDespiteTheErrorIsNotSentAgain() {
    store.failAfterCommit.set(3);
    try (MetricsReporter reporter = reporter(true, PATIENT)) {
      report(reporter, "loss", 0, 2_500);
    }
    assertThat(store.values("loss")).isEqualTo(counting(2_500));
  }

  @Test
  void aStalledInsertNeverBlocksTheCallerAndItsLateCommitIsRemovedOnRead() throws Exception {
    CountDownLatch stall = new CountDownLatch(1);
    store.stall = stall;
    try (MetricsReporter reporter = reporter(true, PATIENT);
        DbManagerClient client = DbManagerClient.connect("127.0.0.1", server.port())) {
      report(reporter, "loss", 0, 1);
      awaitTrue(() -> store.inserts.get() == 1);
      store.stall = new CountDownLatch(0);
      report(reporter, "loss", 1, 99);
      assertThat(store.values("loss")).isEmpty();
      reporter.flush();
      stall.countDown();
      awaitTrue(() -> store.values("loss").size() == 101);
      assertThat(client.get("t", "loss", Duration.ofSeconds(10)))
          .extracting(Observation::value)
          .isEqualTo(counting(100));
    }
  }

  @Test
  void aPointThatCanNeverBeStoredIsPrintedAndBlocksNothing() {
    store.refuses = row -> row.value().equals("666");
    try (MetricsReporter reporter = reporter(true, PATIENT)) {
      report(reporter, "loss", 0, 3_000);
      assertThatThrownBy(reporter::flush)
          .isInstanceOf(KatibException.class)
          .hasMessageContainingAll("1 point", "Incorrect string value");
      assertThat(reporter.counters()).hasToString("sent=2999 pending=0 thinned=0 rejected=1");
    }
    assertThat(store.values("loss")).hasSize(2_999).doesNotContain("666");
    assertThat(printed.out()).hasLineCount(1).contains("Z loss=666");
  }

  @Test
  void aFloodOfRefusedPointsDoesNotHoldUpAnotherMetric() throws Exception {
    store.refuses = row -> row.name().equals("poison");
    MetricsReporter reporter = reporter(true, Duration.ofMillis(100));
    report(reporter, "poison", 0, 40_000);
    awaitTrue(() -> store.inserts.get() > 600);
    report(reporter, "loss", 0, 5);
    awaitTrue(() -> store.values("loss").size() == 5);
    assertThatThrownBy(reporter::close).isInstanceOf(KatibException.class);
    assertThat(printed.out()).hasLineCount(40_000);
  }

  @Test
  void flushAndCloseNameTheAddressTheCauseAndTheCount() {
    store.down = true;
    MetricsReporter reporter = reporter(true, Duration.ofMillis(1_500));
    report(reporter, "val/loss", 0, 3);
    assertThatThrownBy(reporter::flush)
        .hasMessageContainingAll(server.address(), "database is down", "3 points");
    assertThat(printed.out()).isEmpty();
    assertThatThrownBy(reporter::close).hasMessageContainingAll("3 points", "printed");
    assertThat(printed.out().lines())
        .hasSize(3)
        .allMatch(line -> line.matches("\\S+Z val_loss=\\d"));
    assertThatThrownBy(() -> reporter.reportMetric("loss", 1)).hasMessageContaining("closed");
    reporter.close();
  }

  @Test
  void closeSaysThatAServerIsStoringTooSlowly() throws Exception {
    MetricsReporter reporter = reporter(false, Duration.ofMillis(1_500));
    store.refuses =
        row -> {
          clock.pass(Duration.ofNanos(50_000));
          return false;
        };
    report(reporter, "loss", 0, 100_000);
    awaitTrue(() -> reporter.counters().sent() > 0);
    assertThatThrownBy(reporter::close)
        .hasMessageContainingAll("points a second", "KATIB4J_FLUSH_TIMEOUT")
        .hasMessageNotContaining("has not answered");
  }

  @Test
  void anInterruptedThreadStillDeliversOnClose() {
    try (MetricsReporter reporter = reporter(true, PATIENT)) {
      report(reporter, "loss", 0, 10);
      Thread.currentThread().interrupt();
    }
    assertThat(Thread.interrupted()).isTrue();
    assertThat(store.values("loss")).hasSize(10);
  }

  @Test
  void aTrialWhoseMetricsCannotBeDeliveredFailsWithThatReason() {
    store.down = true;
    try (MetricsReporter reporter = reporter(true, Duration.ofMillis(300))) {
      RunningTrial trial =
          new RunningTrial(
              "t",
              new Values(Map.of()),
              (Recorder) reporter,
              Map.of(),
              new Output(() -> Path.of("unused")),
              1,
              WorkerGroup.alone(Address.LOOPBACK),
              RepeatSeed.of(0, 0),
              new StopTasks());
      TrialPlan plan =
          new TrialPlan(
              new Scoring("loss", false, null, Scoring.Pick.MIN, List.of(), List.of(), Map.of()),
              new long[0],
              new Decoder(Map.of(), new Conditions(), Map.of()),
              Map.of());
      assertThat(trial.run(each -> each.reportMetric("loss", 1), plan))
          .contains("Could not store 1 point", server.address());
    }
  }

  @Test
  void orderSurvivesAClockThatStandsStillOrStepsBack() {
    AtomicLong micros = new AtomicLong(1_800_000_000_000_000L);
    Sink sink = new PushSink("t", Address.parse(server.address()));
    try (AsyncReporter reporter =
        new AsyncReporter(sink, true, PATIENT, clock) {
          @Override
          long nowMicros() {
            return micros.get();
          }
        }.start()) {
      report(reporter, "loss", 0, 50);
      micros.addAndGet(-3_600_000_000L);
      report(reporter, "loss", 50, 50);
    }
    assertThat(store.values("loss")).isEqualTo(counting(100));
    assertThat(store.select("t")).extracting(Observation::time).doesNotHaveDuplicates();
  }

  @Test
  void anEmptyMapSendsNothing() {
    try (MetricsReporter reporter = reporter(true, PATIENT)) {
      reporter.reportMetrics(Map.of());
    }
    assertThat(store.inserts).hasValue(0);
  }

  private MetricsReporter reporter(boolean thinning, Duration timeout) {
    return new AsyncReporter(
            new PushSink("t", Address.parse(server.address())), thinning, timeout, clock)
        .start();
  }

  /** Lets the reporter try for so long. */
  private void letPass(Duration time) {
    long start = clock.nanos();
    awaitTrue(() -> clock.passed(start, time));
  }

  private static void report(MetricsReporter reporter, String metric, int from, int count) {
    IntStream.range(from, from + count).forEach(i -> reporter.reportMetric(metric, i));
  }

  private static List<String> counting(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  private void awaitTrue(BooleanSupplier condition) {
    clock.passUntil(Duration.ZERO, condition);
  }
}
