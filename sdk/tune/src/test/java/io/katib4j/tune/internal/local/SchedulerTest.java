package io.katib4j.tune.internal.local;

import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.study;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Points;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class SchedulerTest {
  @Test
  void aStopStoresTheResultsThatHaveArrivedButNoFailure() throws Exception {
    Study study = study("random", range("x", 0, 1)).withBudget(new Budget(9, 2, null));
    MemoryArchive archive = new MemoryArchive(study);
    AtomicReference<Scheduler> scheduler = new AtomicReference<>();
    List<Consumer<Launcher.Outcome>> started = new ArrayList<>();
    Launcher launcher =
        new Launcher() {
          @Override
          public Consumer<String> start(
              TrialRecord trial, int repeat, int attempt, int parallel, Consumer<Outcome> done)
              throws IOException {
            started.add(done);
            if (started.size() == 2) {
              Journal journal = new Journal("loss", null);
              journal.add("loss", 1, 1, Points.LONG, 1);
              study.goal().scoring().conclude(journal, false, 0);
              archive
                  .newLog(archive.load().trials().get(0), Archive.Source.OWN)
                  .appendAll(journal.log());
              started.get(0).accept(new Outcome(null, false));
              done.accept(new Outcome("It got SIGINT.", false));
              scheduler.get().askToStop();
            }
            return reason -> {};
          }

          @Override
          public void close() {}
        };
    scheduler.set(
        new Scheduler(
            study,
            List.of(),
            archive,
            (each, host, referee) -> launcher,
            () -> {},
            new FakeClock()));
    scheduler.get().start();
    scheduler.get().awaitEnd(Duration.ofMinutes(1));
    assertThat(archive.load().trials())
        .map(TrialRecord::state)
        .containsExactly(TrialState.SUCCEEDED, TrialState.PENDING);
  }
}
