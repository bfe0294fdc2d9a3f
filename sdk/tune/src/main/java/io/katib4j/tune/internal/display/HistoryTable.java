package io.katib4j.tune.internal.display;

import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Artifacts;
import io.katib4j.tune.internal.run.Snapshot;
import java.io.IOException;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.List;
import java.util.Map;

/** Every point of every trial, a row each. It holds one trial's points at a time. */
public final class HistoryTable {
  /** Of one width, because pandas takes a column's format from its first row. */
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder().appendInstant(6).toFormatter();

  private HistoryTable() {}

  public static void write(Snapshot snapshot, Artifacts run, Appendable out) throws IOException {
    out.append(Csv.row(List.of("number", "name", "metric", "step", "time", "value")));
    for (TrialRecord trial : snapshot.trials()) {
      for (Map.Entry<String, List<MetricPoint>> history : run.histories(trial).entrySet()) {

        for (MetricPoint point : history.getValue()) {
          out.append(
              Csv.row(
                  List.of(
                      Integer.toString(trial.number()),
                      trial.name(),
                      history.getKey(),
                      Long.toString(point.step()),
                      TIME.format(point.time()),
                      Double.toString(point.value()))));
        }
      }
    }
  }
}
