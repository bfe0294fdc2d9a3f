package io.katib4j.tune.internal.run;

import io.katib4j.internal.Clock;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** One experiment on a backend. */
public interface Run {
  String name();

  Snapshot snapshot();

  /** Like {@link #snapshot}, but without the latest metrics where they would take a pod or time. */
  default Snapshot glance() {
    return snapshot();
  }

  /** Waits until the experiment ends or {@code wait} has passed, and returns its state then. */
  Snapshot poll(Duration wait) throws InterruptedException;

  /**
   * Sets the budget that {@code change} gives for the study as it is then. If that throws, nothing
   * changes.
   */
  void setBudget(Function<Study, Budget> change);

  void resume();

  /**
   * Ends the running trials and keeps all results, until {@link #resume}. Does nothing once the
   * experiment has finished.
   */
  void stop();

  /** Returns the clock by which waits for this experiment are measured. */
  default Clock clock() {
    return Clock.SYSTEM;
  }

  void delete();

  List<MetricPoint> history(TrialRecord trial, String metric);

  /** Returns the history of every metric that a trial reported, declared or not, by name. */
  Map<String, List<MetricPoint>> histories(TrialRecord trial);

  String log(TrialRecord trial, int rank);

  void followLog(TrialRecord trial, Consumer<String> lines) throws InterruptedException;

  Path output(TrialRecord trial);

  /** Copies a trial's output into {@code folder}, which is absolute. */
  default void copyOutput(TrialRecord trial, Path folder) {
    Outputs.copy(output(trial), folder);
  }

  List<Map<String, String>> suggestions();

  List<String> events();
}
