package io.katib4j.tune.internal.engine;

import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.integers;
import static io.katib4j.tune.internal.engine.Studies.open;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.study;
import static io.katib4j.tune.internal.engine.Studies.with;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EndingTest {
  private static final Study ENDLESS = study("pbt", range("x", 0, 1));

  private static List<TrialRecord> trials(int failed, int succeeded) {
    return IntStream.rangeClosed(1, failed + succeeded)
        .mapToObj(i -> done(i, Map.of("x", "" + i), i <= failed ? Double.NaN : i))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "20,,7,0,",
    "20,,8,0,HOPELESS",
    "20,,8,1,",
    "3,,3,0,HOPELESS",
    "3,,2,1,TRIALS",
    "20,0,0,1,",
    "20,0,1,0,FAILURES",
    "20,3,3,0,FAILURES",
    "20,8,8,0,HOPELESS",
    "20,8,10,0,HOPELESS",
    "20,8,8,1,FAILURES",
    "20,9,8,0,"
  })
  void countsDecide(
      int maxTrials, Integer maxFailed, int failed, int succeeded, Ending.Cause cause) {
    Ending ending =
        Ending.of(
            ENDLESS.withBudget(new Budget(maxTrials, 1, maxFailed)), trials(failed, succeeded), 0);
    assertThat(ending == null ? null : ending.cause()).isEqualTo(cause);
  }

  @Test
  void aHopelessEndNamesTheFirstFailure() {
    assertThat(Ending.of(ENDLESS, trials(8, 0), 0))
        .isEqualTo(
            new Ending(
                Ending.Cause.HOPELESS,
                ExperimentState.FAILED,
                "Every trial failed, so it ended after 8. The first failure: boom 1"));
  }

  @Test
  void theGoalComesBeforeFailures() {
    Study study =
        with(ENDLESS, new Goal("loss", false, 2.0, List.of(), Map.of()), null, List.of())
            .withBudget(new Budget(9, 1, 1));
    assertThat(Ending.of(study, trials(1, 1), 0).cause()).isEqualTo(Ending.Cause.GOAL);
  }

  @Test
  void onlyDistinctFinishedPointsUseUpASpace() {
    Study study = study("tpe", integers("x", 1, 2, 1));
    List<TrialRecord> trials =
        new ArrayList<>(
            List.of(
                done(1, Map.of("x", "1"), 1),
                done(2, Map.of("x", "1.0"), 1),
                open(3, Map.of("x", "2"))));
    assertThat(Ending.of(study, trials, 0)).isNull();
    trials.set(2, done(3, Map.of("x", "2"), Double.NaN));
    assertThat(Ending.of(study, trials, 0).cause()).isEqualTo(Ending.Cause.SPACE);
    assertThat(Ending.of(study, trials(2, 0), 0).cause()).isEqualTo(Ending.Cause.HOPELESS);
  }

  @Test
  void withNoSuccessEveryEndingIsAFailure() {
    Study study =
        Studies.with(
            Studies.study("random", Studies.range("x", 0, 1)), Studies.LOSS, 10L, List.of());
    List<TrialRecord> failed = List.of(Studies.done(1, Map.of("x", "0.5"), Double.NaN));
    assertThat(Ending.of(study, failed, 10))
        .extracting(Ending::cause, Ending::state)
        .containsExactly(Ending.Cause.TIME, ExperimentState.FAILED);
    assertThat(Ending.of(study, List.of(), 10).state()).isEqualTo(ExperimentState.FAILED);
    assertThat(Ending.of(study.withBudget(new Budget(1, 1, 5)), failed, 0).state())
        .isEqualTo(ExperimentState.FAILED);
  }
}
