package io.katib4j.tune.internal.local;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Names;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.log.Points;
import io.katib4j.internal.report.TrialReporter;
import io.katib4j.internal.trial.AttemptId;
import io.katib4j.internal.trial.Output;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.StopTasks;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.internal.workers.WorkerGroup;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An experiment on the heap whose trials the user runs. Safe for use from many threads. */
public final class AskTellExperiment {
  private final Study study;
  private final Clock clock;
  private final Engine engine;
  private final MemoryArchive archive;
  private final Run reader;

  private final TrialHost host;
  private final TrialPlan plan;
  private int open;

  /**
   * Goes on from any trials. Those that had not ended are opened again first.
   *
   * @throws IllegalArgumentException if we have no sampler for the study
   */
  public AskTellExperiment(Study study, List<TrialRecord> earlier, Clock clock) {
    Algorithms.requireOurs(study);
    this.study = Algorithms.seeded(study);
    this.clock = clock;
    this.engine = Engine.reopen(this.study, earlier, 0, clock);
    this.host = new TrialHost(engine.stopper(), /* acknowledgesHeap= */ true);
    this.plan = this.study.plan(Map.of(), Map.of());
    this.archive = new MemoryArchive(this.study);
    this.reader =
        new LocalRun(
            study.name(),
            archive,
            (each, itsHost) -> {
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
        + open
        + " yet to be told.";
  }

  /** Opens the next trial, or returns null if there is a reason {@link #whyNoMore}. */
  public synchronized @Nullable Open open() {
    if (whyNoMore() != null) {
      return null;
    }
    TrialRecord trial = engine.begin();
    engine.put(trial);
    open++;
    return new Open(trial);
  }

  public synchronized int repeatOf(TrialRecord trial) {
    return engine.repeatOf(trial);
  }

  private synchronized void close(TrialRecord done) {
    open--;
    engine.put(done);
  }

  /** Returns the experiment, which runs for as long as a trial is open or can be. */
  public synchronized Snapshot snapshot() {
    Ending ending = engine.conclusion();
    return new Snapshot(
        study,
        ending == null ? ExperimentState.RUNNING : ending.state(),
        ending == null ? "" : ending.message(),
        Latest.add(
            engine.trials(),
            study.goal().tracked(),
            (trial, metric) -> host.latest(trial.name()).get(metric)));
  }

  /** A float is the same with its own digits and as a double. */
  private static boolean repeats(Number value, Point point) {
    return Double.compare(value.doubleValue(), Points.toDouble(point.kind, point.bits)) == 0
        || digits(value) == point.value();
  }

  /** A float keeps its digits, as when it is reported: 0.9f is 0.9. */
  private static double digits(Number value) {
    return value instanceof Float ? Double.parseDouble(value.toString()) : value.doubleValue();
  }

  /** A real trial whose code is the caller's loop. Its lock is its own, so it waits for no ask. */
  public final class Open {
    public final TrialRecord record;
    private final Journal journal = new Journal(study.goal().metric(), null);
    private final TrialReporter reporter;
    private final RunningTrial trial;
    private boolean stopped;
    private @Nullable TrialRecord done;

    private Open(TrialRecord record) {
      this.record = record;
      host.admit(record.name(), "1", edition -> archive.newLog(record, Archive.Source.OWN));
      this.reporter = plan.reporter(journal, host, AttemptId.given(record.name(), 1), null);
      this.trial =
          new RunningTrial(
              record.name(),
              study.values(record.parameters()),
              reporter,
              Map.of(),
              new Output(() -> archive.output(record)),
              1,
              WorkerGroup.alone(Address.LOOPBACK),
              RepeatSeed.of(study.seed(), repeatOf(record)),
              new StopTasks());
      trial.join(plan);
    }

    public synchronized void report(long step, Map<String, ? extends Number> metrics) {
      requireOpen("report for");
      reporter.reportMetrics(metrics, step);
      reporter.pump();
    }

    public synchronized boolean shouldStop() {
      requireOpen("ask about");
      stopped = trial.shouldStop();
      return stopped;
    }

    /** Ends it with its reports and these values, or else with a {@code failure}. */
    public synchronized void finish(Map<String, Number> told, @Nullable String failure) {
      requireOpen("end");
      try {
        String reason = failure != null ? failure : conclude(told);
        done =
            Judge.finish(
                record, study.goal(), reason, archive.history(record).summaries(), clock.millis());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      host.dismiss(record.name());
      close(done);
    }

    private @Nullable String conclude(Map<String, Number> told) throws IOException {
      Map<String, Point> last = new HashMap<>();
      PointLog.read(journal.log(), point -> last.put(point.name, point));
      for (String metric : study.goal().judged()) {
        if (!told.containsKey(metric) && !last.containsKey(metric) && !stopped) {
          throw new IllegalArgumentException(
              "Cannot tell how "
                  + record.name()
                  + " went: the spec needs the metric "
                  + Names.quote(metric)
                  + ", and was given only "
                  + Sets.union(last.keySet(), told.keySet())
                  + ". Add it, or call fail(proposal, reason).");
        }
      }
      String objective = journal.objective;
      reporter.reportMetrics(Maps.filterKeys(told, name -> !last.containsKey(name)));
      for (Point point : last.values()) {
        Number value = told.get(point.name);
        if (value != null && !point.name.equals(objective) && !repeats(value, point)) {
          report(point.step, Map.of(point.name, value));
        }
      }
      Point lead = last.get(objective);
      Number score = told.get(objective);
      if (lead == null || score == null) {
        return trial.run(own -> {}, plan);
      }

      String failure =
          trial.run(
              own -> {
                trial.expectScore();
                trial.score(digits(score), own);
              },
              plan);
      // A score is of no step, so the history leaves it out.
      journal.inherit(
          journal.log(), Long.MAX_VALUE, at -> !at.counted || !at.name.equals(objective));
      archive.newLog(record, Archive.Source.OWN).appendAll(journal.log());
      return failure;
    }

    private void requireOpen(String action) {
      if (done != null) {
        throw new IllegalStateException(
            "Cannot "
                + action
                + " a proposal whose end has been told, and stands as "
                + Text.trial(done, study.goal())
                + ". Tell each proposal once, after all its reports.");
      }
    }
  }
}
