package io.katib4j;

import org.jspecify.annotations.Nullable;

/** An action failed. The message names the action, the cause and, where there is one, the fix. */
public class KatibException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Makes an exception with no underlying cause. */
  public KatibException(String message) {
    super(message);
  }

  /** Makes an exception that wraps {@code cause}. */
  public KatibException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
