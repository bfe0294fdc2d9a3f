package io.katib4j.internal.trial;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.channel.Host;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Which attempt of which trial a worker runs, as its host knows it. */
public final class Ticket {
  /** How long a pod waits for its host before it starts without. */
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private static final Duration RETRY = Duration.ofMillis(500);

  final String trial;
  final String id;
  final int failures;
  final int attempt;

  /** Whether no attempt can have come before it. */
  final boolean surelyFirst;

  private Ticket(String trial, String id, int failures, int attempt, boolean surelyFirst) {
    this.trial = trial;
    this.id = id;
    this.failures = failures;
    this.attempt = attempt;
    this.surelyFirst = surelyFirst;
  }

  /** Returns that of an attempt which its host has started, and knows by its number. */
  public static Ticket given(String trial, int attempt) {
    return new Ticket(trial, Integer.toString(attempt), 0, attempt, attempt == 1);
  }

  /**
   * Asks the host for that of a pod, and clears away what a failed attempt has left.
   *
   * @param failures how many of the trial's pods have failed, by the count of their Job
   */
  static Ticket take(Host host, String trial, int failures, Path output, Clock clock)
      throws IOException, InterruptedException {
    String id = Long.toHexString(ThreadLocalRandom.current().nextLong());
    Host.Welcome welcome = null;
    for (long start = clock.nanos(); welcome == null; ) {
      try {
        welcome = host.begin(trial, id, failures);
      } catch (IOException e) {
        if (clock.passed(start, PATIENCE)) {
          Log.warn(
              "Cannot reach the experiment's host: "
                  + e.getMessage()
                  + ". The trial starts without it. Check that its pod runs, and that network"
                  + " policies let this one reach it.");
          return alone(trial, id, failures, output);
        }
        clock.sleep(RETRY);
      }
    }
    if (welcome.exit != 0) {
      throw new Place.NotTaken(welcome.exit, welcome.reason, null);
    }
    if (welcome.clean) {
      Output.discard(output);
    }
    return new Ticket(trial, id, failures, welcome.attempt, welcome.attempt == 1);
  }

  /**
   * Only the host knows how the last attempt ended, so what is left counts only if none has failed.
   */
  private static Ticket alone(String trial, String id, int failures, Path output)
      throws IOException {
    int attempt = 1 + Math.max(failures, Output.isUsed(output) ? 1 : 0);
    if (failures != 0) {
      Output.discard(output);
    }
    return new Ticket(trial, id, failures, attempt, false);
  }
}
