package io.katib4j.tune.internal.cluster.katib;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ObjectiveRowsTest {
  @ParameterizedTest
  @ValueSource(strings = {"loss", ""})
  void aScoredTrialHasItsFolds(String metric) {
    List<Observation> rows =
        List.of(
            row(TrialMarks.REPORTED, "1"),
            row(TrialMarks.REPORTED, "3"),
            row(TrialMarks.SCORE, "3"),
            row("loss", "3"));
    assertThat(history(rows, metric)).containsExactly("1", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"loss", ""})
  void aStandInIsNeitherAResultNorAPoint(String metric) {
    List<Observation> rows =
        List.of(row(TrialMarks.STOPPED, "0"), row("loss", "1e38"), row(TrialMarks.STEP, "-1"));
    assertThat(trial(rows).state()).isEqualTo(TrialState.EARLY_STOPPED);
    assertThat(trial(rows).objective(Studies.LOSS)).isNaN();
    assertThat(history(rows, metric)).isEmpty();
  }

  private static List<String> history(List<Observation> rows, String metric) {
    return ObjectiveRows.read(
            trial(rows),
            "loss",
            metric,
            name -> rows.stream().filter(row -> name.isEmpty() || row.name().equals(name)).toList())
        .stream()
        .filter(row -> row.name().equals("loss"))
        .map(Observation::value)
        .toList();
  }

  private static TrialRecord trial(List<Observation> rows) {
    Map<String, MetricSummary> latest = new HashMap<>();
    for (Observation row : rows) {
      double value = Double.parseDouble(row.value());
      latest.put(row.name(), new MetricSummary(value, value, value));
    }
    return Judge.finish(Studies.open(1, Map.of()), Studies.LOSS, null, latest, 2);
  }

  private static Observation row(String name, String value) {
    return new Observation("2026-01-01T00:00:00Z", name, value);
  }
}
