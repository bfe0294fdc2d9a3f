package io.katib4j.tune.internal.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LedgerTest {
  @Test
  void theTimeOfStoredTrialsCountsOnceAndPausesDoNot() {
    long hour = 3_600_000;
    List<TrialRecord> threeHours =
        List.of(
            trial(1, hour, 3 * hour), trial(2, 2 * hour, 3 * hour), trial(3, 9 * hour, 10 * hour));

    assertThat(new Ledger(study(3 * hour), threeHours).ending(false).message())
        .contains("time budget");
    assertThat(new Ledger(study(4 * hour), threeHours).ending(false)).isNull();
  }

  private static TrialRecord trial(int number, long started, long finished) {
    return new TrialRecord(
        number, "t", TrialState.SUCCEEDED, "", Map.of(), Map.of(), started, finished, Map.of());
  }

  private static Study study(long timeBudget) {
    return new Study(
        "p",
        List.of(),
        Map.of(),
        new Goal("loss", false, null, List.of(), Map.of()),
        new AlgorithmSpec("tpe", Map.of()),
        new Budget(9, 1, null),
        new Limits(0, null, timeBudget),
        null,
        List.of(),
        new Resources(null, null, Map.of(), List.of()));
  }
}
