package io.katib4j.tune.internal.run;

import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** What an experiment's trials have left beside their records. It is read on demand. */
public interface Artifacts {
  /** Returns the history of one metric, or of all if its name is empty, by name. */
  Map<String, List<MetricPoint>> points(TrialRecord trial, String metric);

  default List<MetricPoint> history(TrialRecord trial, String metric) {
    return points(trial, metric).getOrDefault(metric, List.of());
  }

  /** Returns the history of every metric that a trial reported, declared or not, by name. */
  default Map<String, List<MetricPoint>> histories(TrialRecord trial) {
    return points(trial, "");
  }

  /** Returns the last value of each of those. */
  default Map<String, Double> lastValues(TrialRecord trial) {
    Map<String, Double> values = new TreeMap<>();
    histories(trial)
        .forEach((name, points) -> values.put(name, points.get(points.size() - 1).value()));
    return values;
  }

  String log(TrialRecord trial, int rank);

  void followLog(TrialRecord trial, Consumer<String> lines) throws InterruptedException;

  Path output(TrialRecord trial);

  /** Returns a line to add to a summary, on where outputs are kept; or nothing. */
  default String whereKept(Snapshot snapshot) {
    return "";
  }

  /** Copies a trial's output into {@code folder}, which is absolute. */
  default void copyOutput(TrialRecord trial, Path folder) {
    Outputs.copy(output(trial), folder);
  }
}
