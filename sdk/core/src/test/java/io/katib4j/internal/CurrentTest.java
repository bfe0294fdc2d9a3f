package io.katib4j.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Katib;
import io.katib4j.KatibException;
import io.katib4j.testing.InMemoryReporter;
import java.util.ArrayList;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Isolated
@Timeout(30)
class CurrentTest {
  private final InMemoryReporter mine = new InMemoryReporter();
  private final InMemoryReporter other = new InMemoryReporter();
  private final List<Runnable> cleanUps = new ArrayList<>();

  @AfterEach
  void cleanUp() {
    cleanUps.forEach(Runnable::run);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"fixed", "scheduled", "forkJoin", "common", "timer", "homeMade", "values"})
  void aWorkerServesALoneTrialAndIsRefusedOnceThereAreTwo(String kind) {
    mine.capture(
        () -> {
          Executor pool = pool(kind);
          assertThat(report(pool, 1)).isTrue();
          assertThat(inOtherTrial(() -> report(pool, 2))).isFalse();
          assertThat(
                  inOtherTrial(
                      () -> report(task -> pool.execute(() -> new Thread(task).start()), 3)))
              .isFalse();
          // It could be a task that the other trial left behind.
          assertThat(report(pool, 4)).isFalse();
        });
    assertThat(mine.values("loss")).containsExactly(1.0);
    assertThat(other.names()).isEmpty();
  }

  @Test
  void plainThreadsAndTheirChildrenReachTheirOwnTrialAmongSeveral() {
    Executor plain = task -> new Thread(task).start();
    mine.capture(
        () -> {
          assertThat(inOtherTrial(() -> report(plain, 9))).isTrue();
          report(plain, 1);
          report(task -> plain.execute(() -> plain.execute(task)), 2);
          report(task -> plain.execute(new FutureTask<>(task, true)), 3);
          report(
              task ->
                  plain.execute(
                      () -> {
                        for (int epoch = 4; epoch <= 5; epoch++) {
                          Katib.reportMetric("loss", epoch);
                        }
                        task.run();
                      }),
              6);
        });
    assertThat(mine.values("loss")).containsExactly(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
    assertThat(other.values("loss")).containsExactly(9.0);
  }

  @Test
  void aWorkerOfAnOuterCaptureDoesNotTakeTheInnerOnesValues() {
    mine.capture(
        () -> {
          Executor pool = pool("fixed");
          report(pool, 1);
          other.capture(
              () -> {
                assertThat(report(pool, 2)).isFalse();
                report(pool("fixed"), 3);
              });
          report(pool, 4);
        });
    assertThat(mine.values("loss")).containsExactly(1.0, 4.0);
    assertThat(other.values("loss")).containsExactly(3.0);
  }

  private boolean inOtherTrial(BooleanSupplier code) {
    CompletableFuture<Boolean> result = new CompletableFuture<>();
    new Thread(
            null,
            () -> {
              boolean[] answer = {false};
              other.capture(() -> answer[0] = code.getAsBoolean());
              result.complete(answer[0]);
            },
            "other",
            0,
            false)
        .start();
    return result.join();
  }

  private static boolean report(Executor where, double loss) {
    Report report = new Report(loss);
    where.execute(report);
    return report.accepted.join();
  }

  private Executor pool(String kind) {
    BlockingQueue<Runnable> queue = new LinkedBlockingQueue<>();
    Supplier<Runnable> mailbox = () -> next(queue);
    switch (kind) {
      case "common" -> {
        return ForkJoinPool.commonPool();
      }
      case "timer" -> {
        Timer timer = new Timer(true);
        cleanUps.add(timer::cancel);
        return task ->
            timer.schedule(
                new TimerTask() {
                  @Override
                  public void run() {
                    task.run();
                  }
                },
                0);
      }
      case "homeMade" -> {
        cleanUps.add(
            Threads.daemon(
                    kind,
                    () -> {
                      while (!Thread.currentThread().isInterrupted()) {
                        mailbox.get().run();
                      }
                    })
                ::interrupt);
        return queue::add;
      }
      case "values" -> {
        cleanUps.add(
            Threads.daemon(
                    kind,
                    () -> {
                      while (!Thread.currentThread().isInterrupted()) {
                        Runnable next = next(queue);
                        if (next instanceof Report report) {
                          report.send();
                        } else {
                          next.run();
                        }
                      }
                    })
                ::interrupt);
        return queue::add;
      }
      default -> {
        ExecutorService pool =
            kind.equals("fixed")
                ? Executors.newFixedThreadPool(1)
                : kind.equals("scheduled")
                    ? Executors.newScheduledThreadPool(1)
                    : new ForkJoinPool(1);
        cleanUps.add(pool::shutdownNow);
        return pool;
      }
    }
  }

  private static Runnable next(BlockingQueue<Runnable> queue) {
    try {
      return queue.take();
    } catch (InterruptedException e) {
      return Thread.currentThread()::interrupt;
    }
  }

  private static final class Report implements Runnable {
    final CompletableFuture<Boolean> accepted = new CompletableFuture<>();
    private final double loss;

    Report(double loss) {
      this.loss = loss;
    }

    @Override
    public void run() {
      send();
    }

    void send() {
      try {
        Katib.reportMetric("loss", loss);
        accepted.complete(true);
      } catch (KatibException e) {
        accepted.complete(false);
      }
    }
  }
}
