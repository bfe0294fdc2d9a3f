package io.katib4j.tune.internal.local;

import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.study;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.proto.Observation;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

class SchedulerTest {
  @Test
  void aStopStoresTheResultsThatHaveArrivedButNoFailure() throws InterruptedException {
    Study study = study("random", range("x", 0, 1)).withBudget(new Budget(9, 2, null));
    MemoryArchive archive = new MemoryArchive(study);
    AtomicReference<Scheduler> scheduler = new AtomicReference<>();
    List<Consumer<Launcher.Outcome>> started = new ArrayList<>();
    Launcher launcher =
        new Launcher() {
          @Override
          public Consumer<String> start(
              TrialRecord trial, int attempt, int parallel, Consumer<Outcome> done) {
            started.add(done);
            if (started.size() == 2) {
              started
                  .get(0)
                  .accept(
                      new Outcome(
                          null,
                          Rows.of(
                              List.of(new Observation(FakeClock.START.toString(), "loss", "1"))),
                          Map.of()));
              done.accept(new Outcome("It got SIGINT.", Rows.of(List.of()), Map.of()));
              scheduler.get().askToStop();
            }
            return reason -> {};
          }

          @Override
          public List<Observation> rows(TrialRecord trial, Predicate<String> metrics) {
            return null;
          }

          @Override
          public void recall(TrialRecord finished) {}

          @Override
          public void close() {}
        };
    scheduler.set(new Scheduler(archive.load(), archive, launcher, () -> {}, new FakeClock()));
    scheduler.get().start();
    scheduler.get().awaitEnd(Duration.ofMinutes(1));
    assertThat(archive.load().trials())
        .map(TrialRecord::state)
        .containsExactly(TrialState.SUCCEEDED, TrialState.PENDING);
  }
}
