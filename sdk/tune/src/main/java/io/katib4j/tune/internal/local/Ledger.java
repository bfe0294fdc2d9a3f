package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Clock;
import io.katib4j.tune.internal.display.Text;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An experiment on the heap whose trials the user runs. Safe for use from many threads. */
public final class Ledger {
  private final Study study;
  private final Clock clock;
  private final Engine engine;
  private final MemoryArchive archive;
  private final Run reader;
  private final NavigableMap<Integer, TrialRecord> trials = new TreeMap<>();
  private final Set<Integer> open = new HashSet<>();
  private final Deque<TrialRecord> waiting = new ArrayDeque<>();

  /**
   * Goes on from any trials. Those that had not ended are opened again first.
   *
   * @throws IllegalArgumentException if we have no sampler for the study
   */
  public Ledger(Study study, List<TrialRecord> earlier, Clock clock) {
    Algorithms.requireOurs(study);
    this.study = Algorithms.seeded(study);
    this.clock = clock;
    for (TrialRecord trial : earlier) {
      if (!trial.state().isFinished()) {
        trial =
            TrialRecord.open(
                trial.number(), trial.name(), TrialState.PENDING, "", trial.parameters(), 0);
        waiting.add(trial);
      }
      trials.put(trial.number(), trial);
    }
    this.engine =
        new Engine(this.study, List.copyOf(trials.values()), Engine.busyMillis(earlier), clock);
    this.archive = new MemoryArchive(this.study);
    this.reader =
        new LocalRun(
            study.name(),
            archive,
            each -> {
              throw new IllegalStateException("The user runs the trials of " + each.name());
            },
            () -> {},
            clock);
  }

  public Study study() {
    return study;
  }

  /** Returns what a result reads its histories and outputs from. */
  public Run reader() {
    return reader;
  }

  /** Returns why no trial can be opened now, or null if one can. */
  public synchronized @Nullable String whyNoMore() {
    if (!waiting.isEmpty()) {
      return null;
    }
    Ending ending = engine.ending();
    if (ending != null) {
      return ending.message();
    }
    if (engine.hasRoom()) {
      return null;
    }
    return (engine.isExhausted()
            ? "Every point of the search space"
            : "Each of its " + study.budget().maxTrials() + " trials")
        + " has been proposed, with "
        + open.size()
        + " yet to be told.";
  }

  /** Opens the next trial, or returns null if there is a reason {@link #whyNoMore}. */
  public synchronized @Nullable TrialRecord open() {
    if (whyNoMore() != null) {
      return null;
    }
    TrialRecord trial = engine.begin(waiting.poll());
    engine.put(trial);
    trials.put(trial.number(), trial);
    open.add(trial.number());
    return trial;
  }

  /**
   * Ends an open trial with a value for each metric.
   *
   * @param failure why it failed, or null to leave that to its values
   * @throws IllegalStateException if it has ended
   */
  public synchronized void finish(
      TrialRecord trial, Map<String, Double> values, @Nullable String failure) {
    if (!open.contains(trial.number())) {
      throw new IllegalStateException(
          "Cannot tell how "
              + trial.name()
              + " went: that has been told, and stands as "
              + Text.trial(requireNonNull(trials.get(trial.number())), study.goal())
              + ". Tell each proposal once, with all its metrics.");
    }
    long now = clock.millis();
    String time = Instant.ofEpochMilli(now).toString();
    List<Observation> rows = new ArrayList<>();
    values.forEach((name, value) -> rows.add(new Observation(time, name, value.toString())));
    Map<String, MetricSummary> summaries = new HashMap<>(MetricSummary.of(rows));
    // All values are of one step, which is so the objective's.
    for (String metric : study.goal().tracked()) {
      MetricSummary summary = summaries.get(metric);
      if (summary != null) {
        summaries.put(TrialMarks.atObjective(metric), summary);
      }
    }
    TrialRecord done = Judge.finish(trial, study.goal(), failure, summaries, now, Map.of());
    try {
      archive.saveTrial(done, Rows.of(rows));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    trials.put(done.number(), done);
    open.remove(done.number());
    engine.put(done);
  }

  /** Returns the experiment, which runs for as long as a trial is open or can be. */
  public synchronized Snapshot snapshot() {
    Ending ending = open.isEmpty() && waiting.isEmpty() ? engine.ending() : null;
    return new Snapshot(
        study,
        ending == null ? ExperimentState.RUNNING : ending.state(),
        ending == null ? "" : ending.message(),
        List.copyOf(trials.values()),
        List.of(),
        null);
  }
}
