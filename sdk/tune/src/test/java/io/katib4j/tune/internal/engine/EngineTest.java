package io.katib4j.tune.internal.engine;

import static io.katib4j.tune.internal.engine.Studies.LOSS;
import static io.katib4j.tune.internal.engine.Studies.choice;
import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.integers;
import static io.katib4j.tune.internal.engine.Studies.number;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.search;
import static io.katib4j.tune.internal.engine.Studies.study;
import static io.katib4j.tune.internal.engine.Studies.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

class EngineTest {
  static final List<String> ALGORITHMS =
      List.of(
          "random",
          "grid",
          "sobol",
          "tpe",
          "multivariate-tpe",
          "cmaes",
          "bayesianoptimization",
          "hyperband r_l=9 resource_name=n");

  private final FakeClock clock = new FakeClock();

  private Engine engine(Study study, List<TrialRecord> trials) {
    return new Engine(study, trials, 0, new EarlyStopper(study), clock);
  }

  private void assertRebuilds(Study study, List<TrialRecord> lived, int every) {
    for (int i = 0; i < lived.size(); i += every) {
      assertThat(engine(study, lived.subList(0, i)).propose())
          .as("trial %d", i + 1)
          .isEqualTo(lived.get(i).parameters());
    }
  }

  @ParameterizedTest
  @FieldSource("ALGORITHMS")
  void aRebuiltEngineProposesWhatALivingOneDid(String algorithm) {
    Dimension x = algorithm.equals("grid") ? integers("x", 0, 5, 1) : range("x", 0, 5);
    Study study =
        with(
            study(algorithm + " random_state=5", x, integers("n", 1, 9, 1), choice("c", "a", "b")),
            LOSS,
            null,
            List.of(Map.of("x", "2", "n", "4.0", "c", "b")));
    List<TrialRecord> lived =
        search(
            study,
            45,
            1,
            values ->
                number(values, "x") > 4
                    ? Double.NaN
                    : Math.pow(number(values, "x") - 1.3, 2) + 1 / number(values, "n"));
    assertThat(lived).hasSize(45);
    assertThat(lived.get(0).parameters()).containsEntry("n", "4");
    assertRebuilds(study, lived, 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "ipop", "bipop"})
  void cmaesIsRebuiltAcrossItsRestarts(String strategy) {
    Study study =
        study(
            "cmaes random_state=1 restart_strategy=" + strategy,
            range("x", -1, 1),
            range("y", -1, 1));
    List<TrialRecord> lived =
        search(study, 1_500, 1, values -> Math.hypot(number(values, "x"), number(values, "y")));
    assertThat(lived.subList(0, 700)).anyMatch(trial -> trial.objective(LOSS) < 1e-7);
    assertThat(lived.subList(400, 1_500)).anyMatch(trial -> trial.objective(LOSS) > 0.1);
    assertRebuilds(study, lived, 97);
  }

  @ParameterizedTest
  @FieldSource("ALGORITHMS")
  void strangeStoredValuesNeitherBreakTheSearchNorUseUpTheSpace(String algorithm) {
    Dimension log = new Dimension("x", Dimension.Kind.INT, 2, 6, 2.0, true, List.of());
    Study study =
        study(algorithm + " random_state=2", log, integers("n", 1, 3, 2), choice("c", "a", "b"));
    List<TrialRecord> trials = new ArrayList<>();
    for (String x : List.of("3", "-7", "1e999", "NaN", "-", "")) {
      for (String c : List.of("a", "z")) {
        trials.add(done(trials.size() + 1, Map.of("x", x, "n", "1", "c", c), trials.size()));
      }
    }
    trials.add(done(13, Map.of(), 1));
    trials.add(done(14, Map.of("c", "a", "n", "1.0", "x", "2e0"), 1));
    Engine engine = engine(study, trials);
    List<Map<String, String>> proposed = new ArrayList<>();
    while (engine.ending() == null) {
      Map<String, String> next = engine.propose();
      assertThat(engine.propose()).isEqualTo(next);
      proposed.add(next);
      engine.put(done(engine.nextNumber(), next, proposed.size()));
    }
    assertThat(proposed)
        .hasSize(11)
        .doesNotHaveDuplicates()
        .doesNotContain(Map.of("x", "2", "n", "1", "c", "a"));
    assertThat(engine.ending().cause()).isEqualTo(Ending.Cause.SPACE);
    assertThatThrownBy(engine::propose).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void aReplacedTrialCountsOnce() {
    Engine engine =
        engine(study("tpe", range("x", 0, 1)).withBudget(new Budget(2, 1, 1)), List.of());
    engine.put(done(1, Map.of("x", "0.5"), Double.NaN));
    assertThat(engine.ending().cause()).isEqualTo(Ending.Cause.FAILURES);
    engine.put(done(1, Map.of("x", "0.5"), 1));
    engine.put(done(1, Map.of("x", "0.5"), 1));
    assertThat(engine.ending()).isNull();
  }

  @Test
  void theTimeBudgetGoesOnFromWhatWasSpent() {
    Engine engine =
        new Engine(
            with(study("tpe", range("x", 0, 1)), LOSS, 1_000L, List.of()),
            List.of(),
            400,
            new EarlyStopper(with(study("tpe", range("x", 0, 1)), LOSS, 1_000L, List.of())),
            clock);
    clock.advance(Duration.ofMillis(599));
    assertThat(engine.ending()).isNull();
    clock.advance(Duration.ofMillis(1));
    assertThat(engine.ending().cause()).isEqualTo(Ending.Cause.TIME);
  }

  @Test
  void theTimeOfStoredTrialsCountsOnceAndPausesDoNot() {
    assertThat(Engine.busyMillis(List.of(ran(1, 3), ran(2, 3), ran(9, 10), ran(11, 0), ran(0, 50))))
        .isEqualTo(3);
  }

  @Test
  void capacityNeedsNoSampler() {
    assertThat(Engine.capacity(study("pbt", integers("x", 0, 9, 3), choice("c", "a", "b"))))
        .isEqualTo(8);
    assertThat(Engine.capacity(study("hyperband", integers("x", 0, 9, 3)))).isEqualTo(4);
    assertThat(Engine.capacity(study("mine", range("x", 0, 1)))).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void fineStepsFarFromZeroStillEnd() {
    Study study =
        study(
            "random",
            new Dimension("x", Dimension.Kind.DOUBLE, 1e9, 1e9 + 0.004, 0.001, false, List.of()));
    assertThat(search(study, 20, 1, values -> 0)).hasSize(5);
  }

  @Test
  void onlyAnAlgorithmThatTakesASeedIsGivenOneAndKeepsIt() {
    Study seeded = Algorithms.seeded(study("hyperband"));
    assertThat(Integer.parseInt(seeded.algorithm().settings().get("random_state"))).isNotNegative();
    assertThat(Algorithms.seeded(seeded)).isEqualTo(seeded);
    assertThat(Algorithms.seeded(study("pbt")).algorithm().settings()).isEmpty();
    Study unseeded = study("random", range("x", 0, 1));
    assertThat(engine(unseeded, List.of()).propose())
        .isNotEqualTo(engine(unseeded, List.of()).propose());
  }

  private static TrialRecord ran(long started, long finished) {
    return new TrialRecord(1, "t", TrialState.SUCCEEDED, "", Map.of(), Map.of(), started, finished);
  }
}
