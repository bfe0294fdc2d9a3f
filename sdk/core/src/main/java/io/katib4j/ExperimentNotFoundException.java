package io.katib4j;

import org.jspecify.annotations.Nullable;

/** There is no experiment of that name, or the one in hand has been deleted or moved. */
public final class ExperimentNotFoundException extends KatibException {
  private static final long serialVersionUID = 1L;

  /** Makes an exception with no underlying cause. */
  public ExperimentNotFoundException(String message) {
    super(message);
  }

  /** Makes an exception that wraps {@code cause}. */
  public ExperimentNotFoundException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
