package io.katib4j;

/**
 * Another process or client is running a local experiment, so this one cannot resume or delete it.
 * On Katib, every client can change every experiment.
 */
public final class ExperimentLockedException extends KatibException {
  private static final long serialVersionUID = 1L;

  /** Makes an exception with no underlying cause. */
  public ExperimentLockedException(String message) {
    super(message);
  }
}
