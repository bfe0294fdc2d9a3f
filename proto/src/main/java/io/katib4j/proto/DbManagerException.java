package io.katib4j.proto;

/** A call to the DB manager failed. */
public final class DbManagerException extends Exception {
  private static final long serialVersionUID = 1L;

  private final boolean answered;

  DbManagerException(String message, boolean answered, Throwable cause) {
    super(message, cause);
    this.answered = answered;
  }

  /**
   * Returns whether the server answered with an error, as opposed to being unreachable or late.
   * Katib gives the same answer to bad input and to a dead database; {@link
   * DbManagerClient#checkHealth} tells them apart.
   */
  public boolean answered() {
    return answered;
  }
}
