package io.katib4j.tune.internal.local;

import io.katib4j.proto.Observation;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Where one experiment is kept. */
interface Archive {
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

  /** Stores a trial, and its history first if it has one. */
  void saveTrial(TrialRecord trial, Rows rows) throws IOException;

  List<Observation> rows(TrialRecord trial, Predicate<String> metrics) throws IOException;

  /** Returns the trial's log, which may not exist yet; or null if trials have none. */
  @Nullable Path log(TrialRecord trial, int rank);

  Path output(TrialRecord trial);

  /**
   * Notes that a trial which has been started is started again, and returns which attempt that is.
   */
  int countAttempt(TrialRecord trial) throws IOException;

  /** Removes what a later attempt would go on from, but the output only if it must not count. */
  void discardProgress(TrialRecord trial, boolean withOutput) throws IOException;

  void delete() throws IOException;

  /** Returns how an experiment looks once its driver is gone. */
  static Snapshot interrupted(Study study, List<TrialRecord> trials) {
    List<TrialRecord> shown = trials.stream().map(TrialRecord::interrupted).toList();
    return new Snapshot(
        study,
        ExperimentState.INTERRUPTED,
        "It was stopped, or its driver ended, before it finished. resume() carries on.",
        shown,
        List.of(),
        null);
  }

  /** A fault of what is stored, whose message has the cause and the fix. */
  final class Broken extends IOException {
    private static final long serialVersionUID = 1L;

    Broken(String message) {
      super(message);
    }
  }
}
