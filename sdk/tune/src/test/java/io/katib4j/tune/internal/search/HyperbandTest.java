package io.katib4j.tune.internal.search;

import static io.katib4j.tune.internal.engine.Studies.LOSS;
import static io.katib4j.tune.internal.engine.Studies.choice;
import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.integers;
import static io.katib4j.tune.internal.engine.Studies.number;
import static io.katib4j.tune.internal.engine.Studies.open;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.search;
import static io.katib4j.tune.internal.engine.Studies.study;
import static io.katib4j.tune.internal.engine.Studies.with;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HyperbandTest {
  private static final Dimension EPOCHS = integers("n", 1, 100, 1);

  private static Study hyperband(String settings, Dimension... dimensions) {
    return study("hyperband random_state=3 resource_name=n " + settings, dimensions);
  }

  private static List<String> rungs(String settings, Dimension resource) {
    return Rungs.of(hyperband(settings, resource)).choices();
  }

  private static Map<String, String> next(TrialRecord... trials) {
    Dimension x = new Dimension("x", Dimension.Kind.DOUBLE, 1e-5, 9, null, true, List.of());
    return new Engine(
            hyperband("r_l=9", x, EPOCHS),
            List.of(trials),
            0,
            new EarlyStopper(hyperband("r_l=9", x, EPOCHS)),
            new FakeClock())
        .propose();
  }

  private static Map<String, String> at(double x, int epochs) {
    return Map.of("x", "" + x, "n", "" + epochs);
  }

  @Test
  void rungsSnapToWhatTheResourceAllows() {
    assertThat(rungs("r_l=27", EPOCHS)).containsExactly("1", "3", "9", "27");
    assertThat(rungs("r_l=20 eta=2", EPOCHS)).containsExactly("1", "3", "5", "10", "20");
    assertThat(rungs("r_l=81 eta=0", integers("n", 5, 30, 1))).containsExactly("5", "10", "30");
    assertThat(rungs("r_l=27", integers("n", 0, 40, 4))).containsExactly("4", "8", "24");
    assertThat(rungs("r_l=27", choice("n", "30", "2", "20", "8"))).containsExactly("2", "8", "20");
    assertThat(rungs("r_l=1 eta=2", range("n", 0.2, 1))).containsExactly("0.25", "0.5", "1.0");
  }

  @Test
  void theBestThirdIsPromotedOnceWithItsExactValues() {
    TrialRecord a = done(1, at(0.7, 1), 2);
    TrialRecord b = done(2, at(0.123456789, 1), 1);
    TrialRecord c = done(3, at(0.9, 1), 3);
    assertThat(next(a, b, c)).isEqualTo(at(0.123456789, 3));
    assertThat(next(a, b, open(3, at(0.9, 1))).get("x")).isNotIn("0.7", "0.123456789", "0.9");
    assertThat(next(a, b, c, open(4, at(0.123456789, 3))).get("x"))
        .isNotIn("0.7", "0.123456789", "0.9");
  }

  @Test
  void failuresAreNotPromoted() {
    assertThat(
            next(
                    done(1, at(1, 1), Double.NaN),
                    done(2, at(2, 1), Double.NaN),
                    done(3, at(3, 1), Double.NaN))
                .get("x"))
        .isNotIn("1.0", "2.0", "3.0");
  }

  @Test
  void everyBracketStartsConfigurationsAndTheGoodOnesClimb() {
    List<TrialRecord> trials =
        search(
            hyperband("r_l=27", range("x", 0, 1), EPOCHS),
            600,
            8,
            values -> number(values, "x") + 1 / number(values, "n"));
    assertThat(trials).map(TrialRecord::parameters).hasSize(600).doesNotHaveDuplicates();
    Map<String, String> started = new HashMap<>();
    trials.forEach(
        trial -> started.putIfAbsent(trial.parameters().get("x"), trial.parameters().get("n")));
    assertThat(Set.copyOf(started.values())).containsExactlyInAnyOrder("1", "3", "9", "27");
    assertThat(trials)
        .map(TrialRecord::parameters)
        .filteredOn(
            values -> values.get("n").equals("27") && started.get(values.get("x")).equals("1"))
        .hasSizeBetween(5, 20)
        .allMatch(values -> number(values, "x") < 0.25);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7})
  void aFiniteSpaceEndsAtItsCapacityWithFailedConfigurationsLast(int parallel) {
    Study study =
        with(
            hyperband("r_l=9", integers("x", 1, 20, 1), EPOCHS),
            LOSS,
            null,
            List.of(Map.of("x", "1", "n", "50"), Map.of("x", "2", "n", "3")));
    List<TrialRecord> trials =
        search(
            study,
            1_000,
            parallel,
            values -> values.get("x").equals("5") ? Double.NaN : number(values, "x"));
    assertThat(Engine.capacity(study)).isEqualTo(61);
    assertThat(trials).map(TrialRecord::parameters).hasSize(61).doesNotHaveDuplicates();
    assertThat(trials.subList(0, 59))
        .filteredOn(trial -> trial.state() == TrialState.FAILED)
        .hasSize(1);
    assertThat(Ending.of(study, trials.subList(0, 60), 0)).isNull();
    assertThat(Ending.of(study, trials, 0).cause()).isEqualTo(Ending.Cause.SPACE);
  }

  @Test
  void aSpecNeedsANumericResourceWithinReachButNoParallelTrials() {
    assertThat(StudyCheck.problems(hyperband("r_l=81", EPOCHS), Map.of(), Set.of())).isEmpty();
    assertThat(StudyCheck.problems(hyperband("r_l=9", choice("n", "few")), Map.of(), Set.of()))
        .singleElement()
        .asString()
        .contains("needs numbers");
    assertThat(
            StudyCheck.problems(hyperband("r_l=9", integers("n", 10, 20, 1)), Map.of(), Set.of()))
        .singleElement()
        .asString()
        .contains("Raise r_l");
    assertThat(StudyCheck.problems(hyperband("r_l=9 eta=1", EPOCHS), Map.of(), Set.of()))
        .singleElement()
        .asString()
        .contains("above 1");
  }
}
