package io.katib4j.tune;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.report.TextTable;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.TrialRecord;
import java.util.List;

/** An experiment's trials at one moment. Histories, logs and outputs are read on demand. */
public final class ExperimentResult {
  private final Run run;
  private final Snapshot snapshot;

  ExperimentResult(Run run, Snapshot snapshot) {
    this.run = run;
    this.snapshot = snapshot;
  }

  /** Returns the experiment's name. */
  public String name() {
    return snapshot.study().name();
  }

  /** Returns where the experiment stood. */
  public ExperimentState state() {
    return snapshot.state();
  }

  /** Returns why it ended, or nothing if it had not. */
  public String message() {
    return snapshot.message();
  }

  /** Returns every trial, in the order they were created. */
  public List<TrialResult> trials() {
    return snapshot.trials().stream().map(this::view).toList();
  }

  /**
   * Returns the finished trial with the best objective; the earliest among equals.
   *
   * @throws KatibException if no trial has one, with the first failure's reason
   */
  public TrialResult best() {
    TrialRecord best = snapshot.best();
    if (best == null) {
      throw new KatibException(
          "The experiment "
              + name()
              + " has no best trial, because none of its "
              + snapshot.trials().size()
              + " trials has finished with an objective. "
              + snapshot.trials().stream()
                  .filter(trial -> trial.state() == TrialState.FAILED)
                  .findFirst()
                  .map(trial -> trial.name() + " failed: " + trial.message())
                  .orElse(message()));
    }
    return view(best);
  }

  /** Returns a table of the trials, and the best one's parameters. */
  @Override
  public String toString() {
    return TextTable.render(snapshot);
  }

  private TrialResult view(TrialRecord trial) {
    return new TrialResult(run, snapshot.study(), trial);
  }
}
