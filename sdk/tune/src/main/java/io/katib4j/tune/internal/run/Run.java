package io.katib4j.tune.internal.run;

import io.katib4j.Objective;
import io.katib4j.internal.Clock;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** One experiment on a backend. */
public interface Run extends Artifacts {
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

  /** Gives it the objective, if that is not stored with it. */
  default void use(Objective objective) {
    throw hasItsCode();
  }

  static IllegalStateException hasItsCode() {
    return new IllegalStateException(
        "Cannot give an objective to an experiment that has its own. Only one of inProcess(folder)"
            + " needs it. Call resume().");
  }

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

  boolean isClosed();

  /** Has a task run once its client has closed, or the JVM's exit has, if that stops it. */
  default void afterClose(Runnable task) {}

  /** Throws if a history that nobody has asked for would be read at the trials' cost. */
  default void requireRoomToRead() {}

  default List<Map<String, String>> suggestions() {
    return snapshot().trials().stream()
        .map(trial -> Collections.unmodifiableMap(trial.parameters()))
        .toList();
  }

  default List<String> events() {
    List<Map.Entry<Long, String>> events = new ArrayList<>();
    for (TrialRecord trial : snapshot().trials()) {
      events.add(Map.entry(trial.startedMillis(), trial.name() + " started"));
      events.add(
          Map.entry(
              trial.finishedMillis(),
              trial.name()
                  + " "
                  + trial.state()
                  + " "
                  + trial.message().lines().findFirst().orElse("")));
    }
    return events.stream()
        .filter(event -> event.getKey() != 0)
        .sorted(Map.Entry.comparingByKey())
        .map(event -> (Instant.ofEpochMilli(event.getKey()) + " " + event.getValue()).strip())
        .toList();
  }

  /** Passes on the lines of a log that cannot be streamed, and so is read again and again. */
  default void follow(
      TrialRecord trial,
      Supplier<String> source,
      Duration pause,
      Consumer<String> lines,
      Consumer<String> say)
      throws InterruptedException {
    String told = "";
    Set<String> notes = new HashSet<>();
    for (Snapshot now = glance(); ; now = poll(pause)) {
      String log = source.get();
      String whole = now.isOver(trial) ? log : log.substring(0, log.lastIndexOf('\n') + 1);
      // A pod that replaces another starts a new log.
      whole.substring(whole.startsWith(told) ? told.length() : 0).lines().forEach(lines);
      told = whole;
      if (now.isOver(trial)) {
        return;
      }
      now.tell(notes, say);
    }
  }
}
