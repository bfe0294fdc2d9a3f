package io.katib4j;

/**
 * A wait reached its limit: for an experiment to end or to stop, or for a pod to start or to
 * answer. The message says what was still holding it up. A trial that runs too long fails instead,
 * and throws nothing.
 */
public final class KatibTimeoutException extends KatibException {
  private static final long serialVersionUID = 1L;

  /** Makes an exception with no underlying cause. */
  public KatibTimeoutException(String message) {
    super(message);
  }
}
