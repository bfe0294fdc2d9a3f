package io.katib4j.internal.trainer;

/** Where a TrainJob's status goes. */
interface Endpoint {
  /** Replaces the whole status, within a few seconds, or throws. */
  void post(String json) throws Failure;

  /** An update has not arrived. The message is the cause and the fix. */
  final class Failure extends Exception {
    private static final long serialVersionUID = 1L;

    /** Whether the same update may pass later. */
    final boolean passing;

    Failure(String message, boolean passing) {
      super(message);
      this.passing = passing;
    }
  }
}
