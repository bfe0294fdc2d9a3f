package io.katib4j.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Katib;
import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.Trial;
import io.katib4j.testing.FixedTrial;
import io.katib4j.testing.InMemoryReporter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Isolated
@Timeout(30)
class CurrentTest {
  private final List<ExecutorService> pools = new ArrayList<>();
  private final Current.Family family = new Current.Family(true);

  @BeforeEach
  void anotherTrialHasRun() {
    new InMemoryReporter().capture(() -> {});
  }

  @AfterEach
  void cleanUp() {
    pools.forEach(ExecutorService::shutdownNow);
  }

  @ParameterizedTest
  @ValueSource(strings = {"fixed", "scheduled", "forkJoin", "common"})
  void aSharedPoolIsRefusedUnlessItIsWrapped(String kind) throws Exception {
    ExecutorService shared = pool(kind);
    shared.submit(() -> {}).get();
    shared.submit(() -> {}).get();

    InMemoryReporter metrics =
        FixedTrial.of(Map.of())
            .run(
                trial -> {
                  assertThat(report(shared, 1)).contains("trial.wrap", "trial.reportMetric");
                  assertThat(report(trial.wrap(shared), 2)).isEmpty();
                  assertThat(report(trial.wrap((Executor) shared), 3)).isEmpty();
                  shared.submit(trial.wrap(() -> Katib.reportMetric("loss", 4))).get();
                  Callable<Trial> asking = () -> Katib.currentTrial().orElseThrow();
                  assertThat(shared.submit(trial.wrap(asking)).get()).isSameAs(trial);
                  assertThat(trial.wrap(shared).invokeAny(List.of(asking))).isSameAs(trial);
                  assertThat(report(shared, 5)).as("the thread is free again").isNotEmpty();
                });

    assertThat(metrics.values("loss")).containsExactly(2.0, 3.0, 4.0);
  }

  @Test
  void theThreadsOfATrialThatRunsAloneAreItsOwn() {
    for (int round = 1; round <= 2; round++) {
      double loss = round;
      InMemoryReporter metrics =
          inTrial(
              () -> {
                ExecutorService own = pool("fixed");
                assertThat(report(task -> new Thread(task).start(), loss)).isEmpty();
                assertThat(report(own, loss)).isEmpty();
                own.shutdown();
              });
      assertThat(metrics.values("loss")).containsExactly(loss, loss);
    }
  }

  @Test
  void besideAnotherTrialNoUnwrappedThreadIsTrusted() {
    InMemoryReporter metrics =
        inTrial(
            () -> {
              ExecutorService own = pool("fixed");
              assertThat(report(own, 1)).isEmpty();
              CompletableFuture<InMemoryReporter> other = new CompletableFuture<>();
              Threads.daemon("other", () -> other.complete(inTrial(() -> report(own, 2))));
              assertThat(other.join().names()).isEmpty();
              assertThat(report(own, 3)).as("it could be a task that the other left").isNotEmpty();
            });

    assertThat(metrics.values("loss")).containsExactly(1.0);
  }

  @Test
  void aPoolThatOutlivesItsTrialCannotCarryItsTaskIntoTheNext() {
    ExecutorService shared = pool("scheduled");
    inTrial(() -> assertThat(report(shared, 1)).isEmpty());

    // The pool's second thread is this trial's, and may be given what the first trial scheduled.
    InMemoryReporter next =
        inTrial(
            () -> {
              for (int i = 0; i < 20; i++) {
                assertThat(report(shared, 2)).isNotEmpty();
              }
            });

    assertThat(next.names()).isEmpty();
  }

  @Test
  void aWrappedTaskThatRunsLateStaysWithItsOwnTrial() throws Exception {
    List<Runnable> left = new ArrayList<>();
    InMemoryReporter first =
        FixedTrial.of(Map.of())
            .run(trial -> left.add(trial.wrap(() -> Katib.reportMetric("loss", -1))));

    InMemoryReporter second =
        FixedTrial.of(Map.of())
            .run(
                trial -> {
                  left.get(0).run();
                  Katib.reportMetric("loss", 2);
                });

    assertThat(first.values("loss")).containsExactly(-1.0);
    assertThat(second.values("loss")).containsExactly(2.0);
  }

  @Test
  void aThreadThatOutlivesTheLastTrialIsToldSo() {
    ExecutorService own = pool("fixed");
    inTrial(() -> assertThat(report(own, 1)).isEmpty()).close();

    assertThat(report(own, 2)).contains("has ended");
  }

  @Test
  void aReporterThatATrialBuildsAndKeepsServesEachLaterOne() throws Exception {
    List<MetricsReporter> kept = new ArrayList<>();
    FixedTrial.of(Map.of()).run(trial -> kept.add(MetricsReporter.builder().build()));

    InMemoryReporter second =
        FixedTrial.of(Map.of()).run(trial -> kept.get(0).reportMetric("gpu", 2, 7));

    assertThat(second.steps("gpu")).containsExactly(7L);
  }

  private InMemoryReporter inTrial(Runnable code) {
    InMemoryReporter reporter = new InMemoryReporter();
    Current.Binding binding = Current.bindThread(reporter, null, family);
    try (binding) {
      code.run();
    }
    return reporter;
  }

  /** Returns the refusal, or nothing. */
  private static String report(Executor where, double loss) {
    CompletableFuture<String> refusal = new CompletableFuture<>();
    where.execute(
        () -> {
          try {
            Katib.reportMetric("loss", loss);
            refusal.complete("");
          } catch (KatibException e) {
            refusal.complete(e.getMessage());
          }
        });
    return refusal.join();
  }

  private ExecutorService pool(String kind) {
    ExecutorService pool =
        switch (kind) {
          case "common" -> ForkJoinPool.commonPool();
          case "fixed" -> Executors.newFixedThreadPool(1);
          case "scheduled" -> Executors.newScheduledThreadPool(2);
          default -> new ForkJoinPool(1);
        };
    pools.add(pool);
    return pool;
  }
}
