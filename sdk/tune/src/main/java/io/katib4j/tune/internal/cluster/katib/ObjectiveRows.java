package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Finds an objective's history in Katib's rows. Where a trial returns its score, or is stopped with
 * no value, the row of that name is only a stand-in.
 */
final class ObjectiveRows {
  private ObjectiveRows() {}

  /**
   * Returns the rows of one metric, or of all if its name is empty, as the trial reported them.
   *
   * @param stored gives them as Katib has them
   */
  static List<Observation> read(
      TrialRecord trial,
      String objective,
      String metric,
      Function<String, List<Observation>> stored) {
    List<Observation> rows = new ArrayList<>(stored.apply(metric));
    if (metric.equals(objective) && (rows.isEmpty() || trial.isScored())) {
      rows.addAll(stored.apply(TrialMarks.REPORTED));
    }
    if (trial.isSkipped() || rows.stream().anyMatch(ObjectiveRows::isSetAside)) {
      rows.removeIf(row -> row.name().equals(objective));
      rows.replaceAll(
          row -> isSetAside(row) ? new Observation(row.time(), objective, row.value()) : row);
    }
    return rows;
  }

  private static boolean isSetAside(Observation row) {
    return row.name().equals(TrialMarks.REPORTED);
  }
}
