package io.katib4j.internal.trial;

import io.katib4j.internal.channel.Host;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Which attempt of which trial a worker runs, as its host knows it. */
public final class AttemptId {

  final String trial;
  final String id;
  final int failures;
  final int attempt;

  /** Whether no attempt can have come before it. */
  final boolean surelyFirst;

  private AttemptId(String trial, String id, int failures, int attempt, boolean surelyFirst) {
    this.trial = trial;
    this.id = id;
    this.failures = failures;
    this.attempt = attempt;
    this.surelyFirst = surelyFirst;
  }

  /** Returns that of an attempt which its host has started, and knows by its number. */
  public static AttemptId given(String trial, int attempt) {
    return new AttemptId(trial, Integer.toString(attempt), 0, attempt, attempt == 1);
  }

  /**
   * Asks the host for that of a pod. What the attempt goes on from is then in its folder.
   *
   * @param failures how many of the trial's pods have failed, by the count of their Job
   */
  static AttemptId take(Host host, String trial, String id, int failures) {
    Host.Welcome welcome;
    try {
      welcome = host.begin(trial, id, failures);
    } catch (IOException e) {
      throw new NotTaken(ExitCodes.FAILED, "Cannot start the trial: " + e.getMessage(), e);
    }
    if (welcome.exit != 0) {
      throw new NotTaken(welcome.exit, welcome.reason, null);
    }
    return new AttemptId(trial, id, failures, welcome.attempt, welcome.first);
  }

  /** The attempt cannot start. Its message is the whole reason. */
  static final class NotTaken extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final int exit;

    NotTaken(int exit, String message, @Nullable Throwable cause) {
      super(message, cause);
      this.exit = exit;
    }
  }
}
