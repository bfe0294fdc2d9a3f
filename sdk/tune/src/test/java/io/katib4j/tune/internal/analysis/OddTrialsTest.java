package io.katib4j.tune.internal.analysis;

import static io.katib4j.tune.internal.engine.Studies.choice;
import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.open;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.study;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Trials as few, as many and as malformed as an experiment by others may have. */
class OddTrialsTest {
  private static final Study PLANE =
      study("random random_state=1", range("a", 0, 1), range("b", 0, 1));

  @Test
  void onlyTrialsWithAnObjectiveCount() {
    List<TrialRecord> trials = new ArrayList<>(slope(Importance.LEAST_TRIALS));
    assertThat(new Importance(PLANE, trials).shares()).containsEntry("a", 1.0);
    trials.set(0, done(1, trials.get(0).parameters(), Double.NaN));
    trials.add(done(20, Map.of("a", "0", "b", "0"), Double.NEGATIVE_INFINITY));
    trials.add(open(21, Map.of("a", "1", "b", "1")));
    assertThat(new Importance(PLANE, trials).shares()).isEmpty();
    assertThat(new Importance(PLANE, List.of()).shares()).isEmpty();
  }

  @Test
  void theModelIsFittedOnce() {
    Importance importance = new Importance(PLANE, slope(Importance.LEAST_TRIALS));
    Landscape first = importance.landscape();

    assertThat(importance.shares()).containsEntry("a", 1.0);
    assertThat(importance.landscape()).isSameAs(first);
  }

  @Test
  void thousandsOfTrialsGiveOneAnswerInAnyOrder() {
    List<TrialRecord> trials =
        new ArrayList<>(
            Studies.search(
                PLANE,
                2_000,
                1,
                p -> Math.rint(9 * Studies.number(p, "a") * Studies.number(p, "b"))));
    Map<String, Double> shares = new Importance(PLANE, trials).shares();
    assertThat(shares.get("a")).isCloseTo(0.5, within(0.07));
    Collections.reverse(trials);
    assertThat(new Importance(PLANE, trials).shares()).isEqualTo(shares);
  }

  @Test
  void anyValuesGiveSharesAndSentences() {
    Study study =
        study(
            "theirs",
            range("unbounded", Double.NaN, Double.NaN),
            range("fixed", 1, 1),
            new Dimension("log", Dimension.Kind.DOUBLE, 0, 1, null, true, List.of()),
            new Dimension("steps", Dimension.Kind.INT, 9, 1, Double.NaN, false, List.of()),
            Dimension.choice("numbers", List.of("1", "two", "3"), true),
            choice("empty"),
            range("orphan", 0, 1).when(Map.of("gone", List.of("1"))));
    List<String> texts =
        List.of(
            "0", "-0.0", "1", "1.0", "3", "1e308", "-1e308", "4.9e-324", "NaN", "", "\u001b[2J");
    double[] losses = {0, 1, Double.MIN_VALUE, Double.MAX_VALUE, -Double.MAX_VALUE, Double.NaN};
    for (int seed = 0; seed < 40; seed++) {
      Random random = new Random(seed);
      List<TrialRecord> trials = new ArrayList<>();
      for (int number = 1; number <= 24; number++) {
        Map<String, String> values = new HashMap<>();
        for (Dimension each : study.dimensions()) {
          if (random.nextInt(9) > 0) {
            values.put(each.name(), texts.get(random.nextInt(1 + seed % texts.size())));
          }
        }
        int pick = texts.indexOf(values.getOrDefault("log", "0")) + seed;
        trials.add(done(number, values, losses[pick % losses.length]));
      }
      Map<String, Double> shares = new Importance(study, trials).shares();
      assertThat(shares.values()).allMatch(share -> share >= 0 && share <= 1);
      double sum = shares.values().stream().mapToDouble(Double::doubleValue).sum();
      assertThat(sum).isCloseTo(Math.rint(sum), within(1e-9));
      assertThat(
              Insights.of(
                  new Snapshot(study, ExperimentState.SUCCEEDED, "", trials, List.of(), null)))
          .noneMatch(sentence -> sentence.contains("\u001b"));
    }
  }

  private static List<TrialRecord> slope(int count) {
    return Studies.search(PLANE, count, 1, p -> Studies.number(p, "a"));
  }
}
