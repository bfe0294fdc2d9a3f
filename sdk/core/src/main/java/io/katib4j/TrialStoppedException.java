package io.katib4j;

/**
 * Leaves an objective from deep inside a training library, as when {@link Trial#shouldStop} is
 * true. The trial counts as stopped early and keeps its metrics, also when this is the cause of
 * what was thrown. Before the first report it skips a point: the trial has no result, and the
 * search learns to avoid its like.
 */
public final class TrialStoppedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Makes the exception. */
  public TrialStoppedException() {
    super("The early-stopping rule has ended this trial.");
  }
}
