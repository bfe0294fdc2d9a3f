package io.katib4j.tune.internal.engine;

import static io.katib4j.tune.internal.engine.Studies.LOSS;
import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.open;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.spec.Goal;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JudgeTest {
  private static final MetricSummary THREE = new MetricSummary(3, 3, 3);

  private static TrialRecord finish(String failure, Map<String, MetricSummary> reported) {
    return Judge.finish(open(1, Map.of()), LOSS, failure, reported, 9);
  }

  @Test
  void aStoppedTrialKeepsOnlyItsTrackedMetricsAndMarks() {
    TrialRecord trial =
        finish(null, Map.of("loss", THREE, "other", THREE, TrialMarks.STOPPED, THREE));
    assertThat(trial.state()).isEqualTo(TrialState.EARLY_STOPPED);
    assertThat(trial.message()).isEqualTo("Stopped early at step 3.");
    assertThat(trial.metrics()).containsOnlyKeys("loss", TrialMarks.STOPPED);
  }

  @Test
  void aFailureOutweighsTheMetrics() {
    TrialRecord trial = finish("boom", Map.of("loss", THREE, TrialMarks.STOPPED, THREE));
    assertThat(trial.state()).isEqualTo(TrialState.FAILED);
    assertThat(trial.message()).isEqualTo("boom");
    assertThat(trial.metrics()).isEmpty();
  }

  @Test
  void noFiniteObjectiveIsAFailure() {
    assertThat(
            List.of(
                finish(null, Map.of("other", THREE)),
                finish(null, Map.of("loss", new MetricSummary(Double.NaN, 1, 1)))))
        .allMatch(
            trial -> trial.state() == TrialState.FAILED && trial.message().contains("\"loss\""));
  }

  @Test
  void theBestFollowsTheDirectionAndIsTheFirstAmongEquals() {
    List<TrialRecord> trials =
        List.of(
            done(1, Map.of(), Double.NaN),
            done(2, Map.of(), 1),
            done(3, Map.of(), 1),
            done(4, Map.of(), 2));
    assertThat(first(LOSS, trials).typical().number()).isEqualTo(2);
    assertThat(first(new Goal("loss", true, null, List.of(), Map.of()), trials).typical().number())
        .isEqualTo(4);
    assertThat(first(LOSS, trials.subList(0, 1))).isNull();
  }

  private static RankedPoint first(Goal goal, List<TrialRecord> trials) {
    return new Leaderboard(Studies.with(Studies.study("random"), goal, null, List.of()), trials)
        .first();
  }
}
