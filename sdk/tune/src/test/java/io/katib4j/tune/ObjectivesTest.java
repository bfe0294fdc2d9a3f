package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.katib4j.Objective;
import io.katib4j.TrialStoppedException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Several objectives, and constraints. */
class ObjectivesTest {
  /** Each row is a model's auc, bytes and milliseconds. */
  private static final int[][] MODELS = {
    {9, 9, 9}, {8, 7, 1}, {8, 5, 5}, {7, 6, 1}, {3, 1, 1}, {3, 1, 2}
  };

  private static final Objective TABLE =
      trial -> {
        int[] model = MODELS[trial.getInt("model")];
        trial.reportMetrics(Map.of("auc", model[0], "bytes", model[1], "millis", model[2]));
      };

  private static TuneSpec.Builder spec() {
    TuneSpec.Builder spec =
        TuneSpec.builder("models")
            .parameter("model", Search.integer(0, MODELS.length - 1))
            .maximize("auc")
            .minimize("bytes");
    IntStream.range(0, MODELS.length).forEach(model -> spec.tryFirst(Map.of("model", model)));
    return spec;
  }

  @Test
  void theFrontHasWhatNothingBeats() {
    ExperimentResult result = run(spec(), TABLE);
    assertThat(result.paretoFront())
        .extracting(trial -> trial.getInt("model"))
        .containsExactly(0, 2, 4, 5);
    assertThat(result.best().metrics()).containsExactly(entry("auc", 9.0), entry("bytes", 9.0));
    assertThat(result.toString()).contains("Pareto front: trials 1, 3, 5, 6");
  }

  @Test
  void aTrialThatBreaksAConstraintIsMarkedAndWinsNothing() {
    ExperimentResult result =
        run(spec().requireAtMost("millis", 5).requireAtLeast("auc", 4).goal(9), TABLE);
    assertThat(result.trials())
        .extracting(TrialResult::isFeasible)
        .containsExactly(false, true, true, true, false, false);
    assertThat(result.trials().get(0).message())
        .isEqualTo("It breaks a constraint: millis is 9, and must be at most 5.");
    assertThat(result.paretoFront()).containsExactly(result.best());
    assertThat(result.best().getInt("model")).isEqualTo(2);
    assertThat(result.toHtml()).contains("infeasible");
  }

  @Test
  void theJsonNamesEveryObjectiveAndConstraint() {
    assertThat(run(spec().requireAtMost("millis", 5), TABLE).toJson().replaceAll("[\\s\"]", ""))
        .contains(
            "objectives:[{metric:auc,direction:maximize},{metric:bytes,direction:minimize}]",
            "constraints:[{metric:millis,atMost:5.0}]");
  }

  @Test
  void withNoFeasibleTrialThereIsNoBest() {
    ExperimentResult result = run(spec().requireAtMost("millis", 0), TABLE);
    assertThat(result.paretoFront()).isEmpty();
    assertThatThrownBy(result::best).hasMessageContaining("constraints");
  }

  @Test
  void allObjectivesAreOfOneStep() {
    ExperimentResult result =
        run(
            spec().requireAtMost("bytes", 2),
            trial -> {
              trial.reportMetrics(Map.of("auc", 9, "bytes", 2));
              trial.reportMetrics(Map.of("auc", 1, "bytes", 3));
            });
    assertThat(result.trials()).allMatch(TrialResult::isFeasible);
  }

  @Test
  void aMissingMetricFailsATrialUnlessItWasStopped() {
    List<TrialResult> trials =
        run(
                spec(),
                trial -> {
                  trial.reportMetrics(Map.of("auc", 1, "byte", 1));
                  if (trial.getInt("model") == 1) {
                    throw new TrialStoppedException();
                  }
                })
            .trials();
    assertThat(trials.get(0).message())
        .contains("\"bytes\", which was never reported", "Did you mean \"byte\"");
    assertThat(trials.get(1).state()).isEqualTo(TrialState.EARLY_STOPPED);
  }

  @Test
  void anOlderValueDoesNotStandInForOneThatIsNotFinite() {
    Objective objective =
        trial -> {
          trial.reportMetrics(Map.of("auc", 1, "bytes", 1));
          trial.reportMetrics(
              Map.of("auc", trial.getInt("model"), "bytes", Double.POSITIVE_INFINITY));
        };
    assertThat(run(spec(), objective).trials())
        .allMatch(trial -> (trial.state() == TrialState.FAILED) == (trial.getInt("model") > 1));
    assertThat(run(spec().metricStrategy("bytes", MetricStrategy.LATEST), objective).trials())
        .allMatch(trial -> trial.message().contains("NaN or infinite"));
  }

  @Test
  void contradictionsAreRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            spec().minimize("auc").requireAtMost("millis", 1).requireAtLeast("millis", 2)::build)
        .withMessageContainingAll("both maximized and minimized", "both at most 1 and at least 2");
  }

  private static ExperimentResult run(TuneSpec.Builder spec, Objective objective) {
    try (KatibClient katib = KatibClient.inProcess()) {
      return katib.tune(spec.build(), objective).quiet().await();
    }
  }
}
