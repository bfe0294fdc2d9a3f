package io.katib4j.tune.internal.display;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProgressTrackerTest {
  private final FakeClock clock = new FakeClock();
  private final ProgressTracker tracker = new ProgressTracker(clock);

  @Test
  void theEstimateShrinksAndThenGrowsWhenATrialOverrunsIt() {
    List<TrialRecord> trials =
        List.of(
            done(1), TrialRecord.open(2, "t2", TrialState.RUNNING, "", Map.of(), clock.millis()));
    clock.advance(Duration.ofSeconds(4));
    assertThat(next(2, trials).timeLeft()).hasSeconds(6);
    clock.advance(Duration.ofSeconds(56));
    assertThat(next(2, trials).timeLeft()).hasSeconds(50);
    assertThat(next(4, trials).timeLeft()).hasSeconds(50 + 2 * 35);
  }

  @Test
  void noMoreAreDoneThanThereAreInAll() {
    assertThat(next(2, List.of(done(1), done(2), done(3))).summary()).contains("3/3 done");
  }

  @Test
  void aTimeBudgetIsCountedDownFromTheFirstLine() {
    int unlimited = Integer.MAX_VALUE;
    assertThat(timed(unlimited, 0, List.of()).summary()).endsWith("up to 100 s left");
    assertThat(timed(5, 30, List.of()).timeLeft()).hasSeconds(70);
    assertThat(timed(unlimited, 30, List.of(done(1))).timeLeft()).hasSeconds(70);
    assertThat(timed(3, 30, List.of(done(1))).timeLeft()).hasSeconds(20);
    assertThat(timed(50, 30, List.of(done(1))).timeLeft()).hasSeconds(70);

    TrialRecord last = TrialRecord.open(2, "t2", TrialState.RUNNING, "", Map.of(), clock.millis());
    Update late = timed(unlimited, 101, List.of(done(1), last));
    assertThat(late.timeLeft()).hasSeconds(10);
    assertThat(late.summary()).endsWith("time is up");
  }

  private Update timed(int maxTrials, int spentSeconds, List<TrialRecord> trials) {
    Study study =
        Studies.study("random", Studies.range("x", 0, 1))
            .withBudget(new Budget(maxTrials, 1, null, 100_000L));
    return tracker.next(
        new Snapshot(study, ExperimentState.RUNNING, "", trials).withSpent(1000L * spentSeconds));
  }

  private Update next(int maxTrials, List<TrialRecord> trials) {
    Study study =
        Studies.study("random", Studies.range("x", 0, 1))
            .withBudget(new Budget(maxTrials, 1, null));
    return tracker.next(new Snapshot(study, ExperimentState.RUNNING, "", trials, List.of(), null));
  }

  private static TrialRecord done(int number) {
    return new TrialRecord(
        number, "t" + number, TrialState.SUCCEEDED, "", Map.of(), Map.of(), 1, 10_001);
  }
}
