package io.katib4j.tune.internal.local;

import io.katib4j.internal.log.Bytes;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredAttempts;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where one experiment is kept. */
public interface Archive {
  /** Throws {@link Broken} if the experiment is gone, even if another has its name now. */
  default void verify() throws IOException {}

  /** Reads the experiment. One that is marked as running but has no driver is interrupted. */
  Snapshot load() throws IOException;

  /** Takes the sole right to run and write the experiment, or throws KatibException. */
  Closeable lock() throws IOException;

  /** Returns how its driver is reached, or null if only one client can have it. */
  default @Nullable Mailbox mailbox() {
    return null;
  }

  void saveExperiment(Study study, ExperimentState state, String message) throws IOException;

  /** Stores a trial. Of one that has finished, the logs reach the disk first. */
  void saveTrial(TrialRecord trial) throws IOException;

  /** Returns an empty log for a trial, in the place of its last of that kind. */
  Bytes newLog(TrialRecord trial, Source source) throws IOException;

  /** Returns a trial's own log as it is now, to add to. */
  default Bytes reopenLog(TrialRecord trial) {
    return log(trial, Source.OWN);
  }

  /** Returns a trial's log as it is now, which is empty if it has none. */
  Bytes log(TrialRecord trial, Source source);

  /** Returns all of a trial's points. */
  default History history(TrialRecord trial) {
    return History.of(log(trial, Source.OWN))
        .and(History.counted(History.of(log(trial, Source.GUESTS))));
  }

  /**
   * Returns the file of what a worker has printed, which may not exist yet; or null if trials have
   * none.
   */
  @Nullable Path printed(TrialRecord trial, int rank);

  Path output(TrialRecord trial);

  /** Returns how often a trial that has been started has been. */
  StoredAttempts attempts(TrialRecord trial) throws IOException;

  void saveAttempts(TrialRecord trial, StoredAttempts attempts) throws IOException;

  /** Returns how long drivers have run it, as far as they have said. */
  long spentMillis() throws IOException;

  void saveSpent(long millis) throws IOException;

  /**
   * Returns the trial's output folder, which need not exist, or null if no trial can have used one.
   */
  @Nullable Path usedOutput(TrialRecord trial);

  /** Returns the outputs that outlast this JVM, if the others do not. */
  default Set<Path> kept(Snapshot snapshot) {
    return Set.of();
  }

  void delete() throws IOException;

  /** Returns how an experiment looks once its driver is gone. */
  static Snapshot interrupted(Study study, List<TrialRecord> trials) {
    List<TrialRecord> shown = trials.stream().map(TrialRecord::interrupted).toList();
    return new Snapshot(
        study,
        ExperimentState.INTERRUPTED,
        "It was stopped, or its driver ended, before it finished. "
            + Advice.RESUME
            + " carries on.",
        shown);
  }

  /** Who has written a log. */
  enum Source {
    /** The trial, over the channel. */
    OWN,
    /** Programs that speak to Katib's DB manager. */
    GUESTS
  }

  /** A fault of what is stored, whose message has the cause and the fix. */
  final class Broken extends IOException {
    private static final long serialVersionUID = 1L;

    Broken(String message) {
      super(message);
    }
  }
}
