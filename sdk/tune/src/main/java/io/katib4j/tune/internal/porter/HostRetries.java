package io.katib4j.tune.internal.porter;

import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.Wire;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.function.Consumer;

/** Tries calls to the host again while it is away, for a bounded time, and says so. */
final class HostRetries {
  /** For what a trial cannot do without. */
  static final Duration LONG = Duration.ofMinutes(30);

  /** For its points and its log, of which Katib and Kubernetes have copies. */
  static final Duration SHORT = Duration.ofMinutes(5);

  /** Within the grace that a pod has when it is told to stop. */
  private static final Duration LAST_LONG = Duration.ofSeconds(35);

  private static final Duration LAST_SHORT = Duration.ofSeconds(3);
  private static final Duration PAUSE = Duration.ofMillis(250);
  private static final Duration QUIET = Duration.ofSeconds(5);
  private static final Duration REMINDER = Duration.ofSeconds(60);

  private final Clock clock;
  private final Consumer<String> say;
  private volatile boolean hurried;
  private volatile long hurriedNanos;

  HostRetries(Clock clock, Consumer<String> say) {
    this.clock = clock;
    this.say = say;
  }

  /** Cuts every wait short, as the pod has been told to stop. */
  void hurry() {
    hurriedNanos = clock.nanos();
    hurried = true;
  }

  boolean isHurried() {
    return hurried;
  }

  /**
   * Runs a task until it is done, is refused or has failed for that long. The message names the
   * action.
   */
  void until(String action, Duration limit, Task task) throws IOException {
    long start = 0;
    Duration next = QUIET;
    for (boolean first = true; true; first = false) {
      try {
        task.run();
        return;
      } catch (Wire.Refusal | FileSystemException e) {
        throw new Wire.Refusal(
            "Cannot " + action + ": " + (e instanceof Wire.Refusal ? e.getMessage() : e) + ".");
      } catch (IOException e) {
        start = first ? clock.nanos() : start;
        String problem =
            Porter.UNREACHABLE
                + " to "
                + action
                + ": "
                + e
                + ". Check that its pod runs, and that network policies let this one reach it.";
        if (clock.passed(start, limit)
            || (hurried
                && clock.passed(hurriedNanos, limit.equals(LONG) ? LAST_LONG : LAST_SHORT))) {
          throw new Wire.Refusal(problem);
        }
        if (clock.passed(start, next)) {
          say.accept(problem + " This pod waits for up to " + limit.toMinutes() + " minutes.");
          next = clock.since(start).plus(REMINDER);
        }
      }
      try {
        clock.sleep(PAUSE);
      } catch (InterruptedException e) {
        throw new InterruptedIOException();
      }
    }
  }

  interface Task {
    void run() throws IOException;
  }
}
