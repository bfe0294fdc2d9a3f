package io.katib4j.tune.internal.local;

import io.katib4j.internal.Clock;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.CheckpointPaths;
import io.katib4j.internal.trial.Output;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredAttempts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The life of a trial's attempts on every backend: it counts them, takes their points, decides
 * whether another follows, and stores the result. All that it knows is in the store, so a driver
 * may die between any two calls. Calls about one trial must not overlap.
 */
public final class AttemptTracker {
  public final TrialHost host;

  private final Study study;
  private final Archive archive;
  private final EarlyStopper stopper;
  private final Clock clock;
  private final boolean remote;

  /** What follows an attempt. */
  public enum Sequel {
    FROM_SCRATCH,
    FROM_CHECKPOINT,
    NONE
  }

  /** Readies what a backend keeps of a trial's files beside its output folder. */
  public interface Tidy {
    void tidy(TrialRecord trial, Sequel sequel) throws IOException;
  }

  /** If trials are {@code remote}, they outlive this process. */
  public AttemptTracker(
      Study study, Archive archive, EarlyStopper stopper, Clock clock, boolean remote) {
    this.study = study;
    this.archive = archive;
    this.stopper = stopper;
    this.clock = clock;
    this.remote = remote;
    this.host = new TrialHost(stopper, /* acknowledgesHeap= */ !remote);
  }

  /** Shows the engine the curve of a trial that an earlier driver finished. */
  public void replay(TrialRecord trial) throws IOException {
    if (study.stopping() != null) {
      archive.history(trial).each(point -> stopper.see(trial.name(), point));
    }
  }

  /**
   * Starts an attempt of a stored trial, whose parcels have that id, or else the attempt's number.
   *
   * @param again whether the trial has been started before
   */
  public StoredAttempts begin(TrialRecord trial, boolean again, @Nullable String id)
      throws IOException {
    StoredAttempts now = StoredAttempts.first(trial.startedMillis());
    if (again) {
      StoredAttempts last = archive.attempts(trial);
      now = new StoredAttempts(last.started() + 1, last.failed(), true, -1, clock.millis());
      archive.saveAttempts(trial, now);
    }
    admit(trial, now, id);
    return now;
  }

  /** Goes on with the attempt that an earlier driver left running, or returns null if none did. */
  public @Nullable StoredAttempts adopt(TrialRecord trial, @Nullable String id) throws IOException {
    StoredAttempts last = archive.attempts(trial);
    if (!last.running()) {
      return null;
    }
    admit(trial, last, id);
    host.recover(trial.name(), last.edition(), archive.reopenLog(trial));
    return last;
  }

  private void admit(TrialRecord trial, StoredAttempts attempts, @Nullable String id) {
    int[] stored = {attempts.edition()};
    host.admit(
        trial.name(),
        id != null ? id : Integer.toString(attempts.started()),
        edition -> {
          // Emptied first, so that the record never names an edition that the log is not of.
          Bytes log = archive.newLog(trial, Archive.Source.OWN);
          if (remote && edition != stored[0]) {
            archive.saveAttempts(
                trial,
                new StoredAttempts(
                    attempts.started(),
                    attempts.failed(),
                    true,
                    edition,
                    attempts.startedMillis()));
            stored[0] = edition;
          }
          return log;
        });
  }

  /** Ends the latest attempt. Returns the trial as it is stored, or null if it is to run again. */
  public @Nullable TrialRecord end(
      TrialRecord trial, Attempts count, Launcher.Outcome outcome, Tidy files) throws IOException {
    host.dismiss(trial.name());
    Path output = archive.usedOutput(trial);
    String failure = outcome.failure();
    // What earlier trials have left in its JVM is no failure of its own either.
    Attempts next = count.after(!outcome.interrupted() && !outcome.inherited());
    if (outcome.interrupted() && next.isRestless()) {
      failure = Attempts.RESTLESS;
    } else if (failure != null && next.isAllowed(study.limits())) {
      files.tidy(trial, outcome.interrupted() ? Sequel.FROM_CHECKPOINT : Sequel.FROM_SCRATCH);
      if (!outcome.interrupted()) {
        archive.newLog(trial, Archive.Source.OWN);
        if (output != null) {
          Output.discard(output);
        }
      }
      archive.saveAttempts(trial, new StoredAttempts(count.started(), next.failed(), false, -1, 0));
      return null;
    }
    TrialRecord done =
        Judge.finish(
            trial, study.goal(), failure, reported(trial, output, failure == null), clock.millis());
    String attempt = count.started() > 1 ? "\nThis was attempt " + count.started() + "." : "";
    done = done.withMessage(((done.message() + " " + outcome.remark()).strip() + attempt).strip());
    store(done);
    files.tidy(trial, Sequel.NONE);
    if (output != null) {
      Output.discardProgress(output);
    }
    return done;
  }

  private void store(TrialRecord done) throws IOException {
    try {
      archive.saveTrial(done);
    } catch (IOException e) {
      String loss =
          "cannot store "
              + done.name()
              + ", which gave "
              + done.values(study.goal())
              + " for "
              + done.parameters()
              + ": ";
      throw e instanceof Archive.Broken
          ? new Archive.Broken(loss + e.getMessage())
          : new IOException(loss + e, e);
    }
  }

  /** Sums up a trial that has ended. Its spool has what it could not send before it did. */
  private Map<String, MetricSummary> reported(
      TrialRecord trial, @Nullable Path output, boolean returned) throws IOException {
    Bytes sent = archive.log(trial, Archive.Source.OWN);
    Bytes spool = output == null ? new Bytes() : Bytes.open(CheckpointPaths.spool(output));
    if (History.better(spool, sent) == spool && spool.size() > 0) {
      archive.newLog(trial, Archive.Source.OWN).appendAll(spool);
    }
    Map<String, MetricSummary> reported = returned ? archive.history(trial).summaries() : Map.of();
    if (returned && sent.size() > 0 && !reported.containsKey(TrialMarks.STEP)) {
      throw new IOException(
          "cannot store "
              + trial.name()
              + ", whose last points neither came here nor reached the disk");
    }
    return reported;
  }
}
