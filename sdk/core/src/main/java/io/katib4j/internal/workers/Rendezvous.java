package io.katib4j.internal.workers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.channel.Host;
import java.io.IOException;
import java.time.Duration;

/** Where and how long the workers of one trial look for each other. */
public final class Rendezvous {
  /** What the board says once every worker has ended well. */
  static final String DONE = "done";

  private static final Duration LIMIT = Duration.ofMinutes(30);
  private static final Duration REMINDER = Duration.ofSeconds(30);

  final int size;
  final String host;
  private final Host board;
  private final String name;
  final Clock clock;
  private final long startNanos;
  private long reminders;

  /**
   * Makes the rendezvous as the worker on {@code host} sees it. Rank 0 leaves its address with the
   * {@code board}.
   */
  public Rendezvous(int size, String host, Host board, String name, Clock clock) {
    this.name = name;
    this.size = size;
    this.host = host;
    this.board = board;
    this.clock = clock;
    this.startNanos = clock.nanos();
  }

  /** Returns whether the trial has ended well already, so that a late pod has nothing to do. */
  public boolean isOver() {
    try {
      return DONE.equals(read());
    } catch (IOException e) {
      return false;
    }
  }

  /** Pauses a wait, says now and then what it is for, and throws once it has lasted too long. */
  void keepWaiting(String forWhat) throws InterruptedException {
    long waited = clock.nanos() - startNanos;
    if (waited > LIMIT.toNanos()) {
      throw new KatibException(
          "The trial's "
              + size
              + " workers did not meet: this one waited "
              + LIMIT.toMinutes()
              + " minutes for "
              + forWhat
              + ". Check that the cluster has room for all of them at once, and that they may"
              + " connect to each other.");
    }
    if (waited / REMINDER.toNanos() > reminders) {
      reminders = waited / REMINDER.toNanos();
      Log.alert("The trial has not started: this worker is waiting for " + forWhat + ".");
    }

    clock.sleep(
        Duration.ofNanos(Math.min(SECONDS.toNanos(1), MILLISECONDS.toNanos(20) + waited / 10)));
  }

  void post(String notice) throws IOException {
    board.meet(name, notice);
  }

  /** Returns the latest notice, or nothing. */
  String read() throws IOException {
    return board.meet(name, "");
  }
}
