package io.katib4j.tune.internal.local;

import io.katib4j.internal.Clock;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Points;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An experiment on the heap whose trials the user runs. Safe for use from many threads. */
public final class Ledger {
  private final Study study;
  private final Clock clock;
  private final Engine engine;
  private final MemoryArchive archive;
  private final Run reader;

  private final Set<Integer> open = new HashSet<>();

  /**
   * Goes on from any trials. Those that had not ended are opened again first.
   *
   * @throws IllegalArgumentException if we have no sampler for the study
   */
  public Ledger(Study study, List<TrialRecord> earlier, Clock clock) {
    Algorithms.requireOurs(study);
    this.study = Algorithms.seeded(study);
    this.clock = clock;
    this.engine = Engine.reopen(this.study, earlier, 0, clock);
    this.archive = new MemoryArchive(this.study);
    this.reader =
        new LocalRun(
            study.name(),
            archive,
            (each, host) -> {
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
    if (engine.canBegin()) {
      return null;
    }
    Ending ending = engine.ending();
    if (ending != null) {
      return ending.message();
    }

    return (engine.isExhausted()
            ? "Every point of the search space"
            : engine.hasRoom()
                ? "All that is worth running for now"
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
    TrialRecord trial = engine.begin();
    engine.put(trial);
    open.add(trial.number());
    return trial;
  }

  public synchronized int repeatOf(TrialRecord trial) {
    return engine.repeatOf(trial);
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
              + Text.trial(
                  engine.trials().stream()
                      .filter(each -> each.number() == trial.number())
                      .findAny()
                      .orElseThrow(),
                  study.goal())
              + ". Tell each proposal once, with all its metrics.");
    }
    long now = clock.millis();
    TrialRecord done;
    try {
      Journal journal = new Journal(study.goal().metric(), null);
      for (Map.Entry<String, Double> each : values.entrySet()) {
        journal.add(
            each.getKey(),
            Journal.counted(1),
            now * 1000,
            Points.DOUBLE,
            Double.doubleToRawLongBits(each.getValue()));
      }
      String reason =
          failure != null ? failure : study.goal().scoring().conclude(journal, false, 0);
      archive.newLog(trial, Archive.Source.OWN).appendAll(journal.log());
      done = Judge.finish(trial, study.goal(), reason, archive.history(trial).summaries(), now);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    open.remove(done.number());
    engine.put(done);
  }

  /** Returns the experiment, which runs for as long as a trial is open or can be. */
  public synchronized Snapshot snapshot() {
    Ending ending = engine.conclusion();
    return new Snapshot(
        study,
        ending == null ? ExperimentState.RUNNING : ending.state(),
        ending == null ? "" : ending.message(),
        engine.trials());
  }
}
