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
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class SchedulerTest {
  private final FakeClock clock = new FakeClock();
  private final List<Consumer<Launcher.Outcome>> begun = new ArrayList<>();
  private final List<String> killed = new ArrayList<>();

  /**
   * Its first attempt never ends by itself. With {@code quick}, all later ones fail in a tenth of a
   * second.
   */
  private Scheduler open(Study study, Archive archive, boolean quick) throws IOException {
    Launcher launcher =
        new Launcher() {
          @Override
          public Consumer<String> start(
              TrialRecord trial, int repeat, int attempt, int parallel, Consumer<Outcome> done) {
            begun.add(done);
            if (quick && begun.size() > 1) {
              clock.sleep(Duration.ofMillis(100));
              done.accept(new Outcome("broken", false));
            }
            return reason -> killed.add(begun.size() + ": " + reason);
          }

          @Override
          public void close() {}
        };
    return new Scheduler(
        study, archive.load().trials(), archive, (each, host) -> launcher, () -> {}, clock);
  }

  private static Study limited(Limits limits, Budget budget) {
    Study plain = study("random", range("x", 0, 1));
    return new Study(
        plain.name(),
        plain.dimensions(),
        plain.constants(),
        plain.goal(),
        plain.algorithm(),
        budget,
        limits,
        null,
        List.of(),
        plain.resources());
  }

  @Test
  void aStopAndAResumeGiveBackNoRetry() throws Exception {
    Study study = limited(new Limits(1, null), new Budget(1, 1, null));
    Archive archive = new MemoryArchive(study);
    Scheduler first = open(study, archive, false);
    first.advance();
    begun.get(0).accept(new Launcher.Outcome("broken", false));
    first.advance();
    first.askToStop();
    first.advance();

    assertThat(open(study, archive, true).advance()).isTrue();
    assertThat(begun).hasSize(3);
  }

  @Test
  void neitherAStopNorADeathGivesBackTime() throws Exception {
    for (boolean stopped : List.of(true, false)) {
      Study study = limited(new Limits(0, null), new Budget(99, 1, 99).withTime(60_000L));
      Archive archive = new MemoryArchive(study);
      begun.clear();
      Scheduler first = open(study, archive, false);
      first.advance();
      clock.sleep(Duration.ofSeconds(61));
      if (stopped) {
        first.askToStop();
      }
      first.advance();

      open(study, archive, true).advance();
      assertThat(archive.load().trials()).hasSize(1);
    }
  }

  @Test
  void aTimeoutIsCheckedWhileOtherTrialsKeepEnding() throws Exception {
    Study study = limited(new Limits(0, 1_000L), new Budget(50, 2, 50));

    open(study, new MemoryArchive(study), true).advance();

    assertThat(killed).singleElement().asString().startsWith("11: ");
  }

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
              study.goal().scoring().conclude(journal, false, 0, false, null);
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
            study, List.of(), archive, (each, host) -> launcher, () -> {}, new FakeClock()));
    scheduler.get().start();
    scheduler.get().awaitEnd(Duration.ofMinutes(1));
    assertThat(archive.load().trials())
        .map(TrialRecord::state)
        .containsExactly(TrialState.SUCCEEDED, TrialState.PENDING);
  }
}
