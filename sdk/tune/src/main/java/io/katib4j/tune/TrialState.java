package io.katib4j.tune;

/** Where a trial stands. */
public enum TrialState {
  /** It has its parameters and has not started, or was interrupted and will start again. */
  PENDING,
  /** It is running. */
  RUNNING,
  /** It returned after reporting a finite objective. */
  SUCCEEDED,
  /**
   * The early-stopping rule ended it, or it threw {@code TrialStoppedException}. It keeps its
   * metrics.
   */
  EARLY_STOPPED,
  /** It threw, died, ran out of time or reported no usable objective. Its message says which. */
  FAILED;

  /** Returns whether the trial has ended. */
  public boolean isFinished() {
    return this != PENDING && this != RUNNING;
  }
}
