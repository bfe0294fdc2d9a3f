package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.katib4j.Objective;
import io.katib4j.TrialStoppedException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Trials that return their score, and trials that are stopped before they have any. */
class ScoresTest {
  private final KatibClient katib = KatibClient.inProcess();

  @AfterEach
  void close() {
    katib.close();
  }

  private static TuneSpec.Builder pair() {
    return TuneSpec.builder("pair")
        .parameter("n", Search.integer(0, 1))
        .maximize("auc")
        .tryFirst(Map.of("n", 0));
  }

  private ExperimentResult run(TuneSpec.Builder spec, Objective objective) {
    return katib.tune(spec.build(), objective).quiet().await();
  }

  @Test
  void aLuckyFoldNeitherWinsNorReachesTheGoalNorMeetsAConstraint() {
    ExperimentResult result =
        run(
            pair().goal(8).requireAtMost("bytes", 5),
            Objective.scored(
                trial -> {
                  boolean lucky = trial.getInt("n") == 0;
                  trial.reportMetrics(Map.of("auc", lucky ? 9 : 5, "bytes", 1));
                  trial.reportMetrics(Map.of("auc", lucky ? 1 : 7, "bytes", 2));
                  trial.reportMetric("bytes", lucky ? 6 : 3);
                  return lucky ? 5 : 6;
                }));

    assertThat(result.trials()).map(TrialResult::objective).containsExactly(5.0, 6.0);
    assertThat(result.trials()).map(TrialResult::isFeasible).containsExactly(false, true);
    assertThat(result.best().metricsAtObjective())
        .containsExactly(entry("auc", 6.0), entry("bytes", 3.0));
  }

  @Test
  void aStoppedTrialsFoldsBeatNoScore() {
    ExperimentResult result =
        run(
            pair().goal(8),
            Objective.scored(
                trial -> {
                  trial.reportMetric("auc", 9);
                  if (trial.getInt("n") == 0) {
                    throw new TrialStoppedException();
                  }
                  return 6;
                }));

    assertThat(result.best().objective()).isEqualTo(6);
  }

  @Test
  void aTrialThatIsStoppedBeforeItReportsIsNoFailureAndNeverBest() {
    ExperimentResult result =
        run(
            pair().maxFailedTrials(1).requireAtLeast("auc", -9),
            trial -> {
              if (trial.getInt("n") == 0) {
                throw new TrialStoppedException();
              }
              trial.reportMetric("auc", -1);
            });

    TrialResult skipped = result.trials().get(0);
    assertThat(skipped.state()).isEqualTo(TrialState.EARLY_STOPPED);
    assertThat(skipped.message())
        .isEqualTo("Stopped before it reported \"auc\", so it has no result.");
    assertThat(skipped.objective()).isNaN();
    assertThat(result.paretoFront()).containsExactly(result.trials().get(1));
    assertThat(List.of(result.toString(), result.toCsv(), result.toJson(), result.toHtml()))
        .noneMatch(text -> text.contains("1.0E38"));
  }

  @Test
  void anExperimentWithNoResultHasFailed() {
    ExperimentResult result =
        run(
            pair(),
            trial -> {
              throw new TrialStoppedException();
            });

    assertThat(result.trials()).map(TrialResult::state).containsOnly(TrialState.EARLY_STOPPED);
    assertThat(result.state()).isEqualTo(ExperimentState.FAILED);
  }

  @Test
  void theSearchAvoidsSkippedPointsAsItDoesFailedOnes() {
    List<Double> skipping = points(TrialStoppedException::new);

    assertThat(skipping).isEqualTo(points(IllegalStateException::new)).anyMatch(x -> x > 0.5);
    assertThat(skipping.subList(10, 20)).filteredOn(x -> x > 0.5).hasSizeLessThan(3);
  }

  private List<Double> points(Supplier<RuntimeException> refusal) {
    return run(
            TuneSpec.builder("half")
                .parameter("x", Search.uniform(0, 1))
                .minimize("loss")
                .algorithm(Algorithm.named("auto").seed(1))
                .maxTrials(20),
            trial -> {
              if (trial.getDouble("x") > 0.5) {
                throw refusal.get();
              }
              trial.reportMetric("loss", Math.abs(trial.getDouble("x") - 0.2));
            })
        .trials()
        .stream()
        .map(trial -> trial.getDouble("x"))
        .toList();
  }
}
