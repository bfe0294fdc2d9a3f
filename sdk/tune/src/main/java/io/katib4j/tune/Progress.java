package io.katib4j.tune;

import io.katib4j.tune.internal.display.Update;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** An experiment at one moment of {@link Experiment#await}. */
public final class Progress {
  private final Run run;
  private final Update update;

  Progress(Run run, Update update) {
    this.run = run;
    this.update = update;
  }

  /** Returns how many trials have ended, failed ones included. */
  public int done() {
    return update.done();
  }

  /** Returns how many trials are running. */
  public int running() {
    return update.running();
  }

  /** Returns how many trials have failed. */
  public int failed() {
    return update.failed();
  }

  /** Returns the trial budget, or the number of trials if more than that have started. */
  public int maxTrials() {
    return update.total();
  }

  /** Returns the best trial so far. */
  public Optional<TrialResult> best() {
    return Optional.ofNullable(update.first()).map(RankedPoint::typical).map(this::view);
  }

  /**
   * Returns an estimate of the time left. Until a trial has ended, that is what is left of the
   * {@code timeBudget}. Without one, it is empty until then, and if trials have no limit.
   */
  public Optional<Duration> timeLeft() {
    return Optional.ofNullable(update.timeLeft());
  }

  /**
   * Returns the trials that have ended since the previous event. Each appears in one event, however
   * often the experiment is awaited.
   */
  public List<TrialResult> finished() {
    return update.finished().stream().map(this::view).toList();
  }

  /**
   * Returns what is newly known to hold the experiment up, such as a pod that cannot be placed, or
   * JVMs that take most of the time to start.
   */
  public List<String> notes() {
    return update.notes();
  }

  /** Returns the line that a terminal shows. */
  @Override
  public String toString() {
    return update.summary();
  }

  private TrialResult view(TrialRecord trial) {
    return new TrialResult(run, update.snapshot(), trial);
  }
}
