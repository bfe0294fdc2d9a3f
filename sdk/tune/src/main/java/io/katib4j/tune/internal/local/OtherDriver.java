package io.katib4j.tune.internal.local;

import io.katib4j.ExperimentLockedException;
import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.internal.Clock;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.local.Mailbox.Answer;
import io.katib4j.tune.internal.local.Mailbox.Request;
import io.katib4j.tune.internal.local.Mailbox.Status;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One change to an experiment that another process or client may be running. */
final class OtherDriver {
  /** How long a driver has to take a request. */
  static final Duration PATIENCE = Duration.ofSeconds(10);

  /** How long it may take to answer a request that it has taken. */
  static final Duration GRACE = Duration.ofSeconds(2);

  private static final Duration POLL = Duration.ofMillis(20);

  private final String name;
  private final String action;
  private final Archive archive;
  private final Mailbox mailbox;
  private final Clock clock;
  private final long startedNanos;

  OtherDriver(String name, String action, Archive archive, Mailbox mailbox, Clock clock) {
    this.name = name;
    this.action = action;
    this.archive = archive;
    this.mailbox = mailbox;
    this.clock = clock;
    this.startedNanos = clock.nanos();
  }

  /** Has the driver change the budget, or calls {@code direct} once there is no driver. */
  void setBudget(Function<Study, Budget> change, Runnable direct) throws IOException {
    while (true) {
      String run = listener();
      if (run != null) {
        Study study = archive.load().study();
        if (ask(new Request(run, expiry(), false, study.budget(), change.apply(study)))) {
          return;
        }
        pauseIfLocked();
      } else {
        try {
          direct.run();
          return;
        } catch (ExperimentLockedException e) {
          // Another has just started it, and is asked next.
          pauseBeforeRetry();
        }
      }
    }
  }

  /** Has the driver stop, if there is one, and waits until it has let go. */
  void stop() throws IOException {
    while (archive.load().state() == ExperimentState.RUNNING) {
      String run = listener();
      if (run != null && ask(new Request(run, expiry(), true, null, null))) {
        awaitEnd(run);
        return;
      }
      pauseIfLocked();
    }
  }

  /** Returns the failure of a stop that was taken, and is not complete. */
  static KatibException stillStopping(String name) {
    String message =
        "The experiment "
            + name
            + " is stopping, but the wait for its trials to end was interrupted or timed out."
            + " Wait for it with "
            + Advice.AWAIT
            + ".";
    return Thread.currentThread().isInterrupted()
        ? new KatibException(message)
        : new KatibTimeoutException(message);
  }

  private void awaitEnd(String run) throws IOException {
    long since = clock.nanos();
    // It closes its mailbox just before it releases the lock.
    while (mailbox.isLocked() && (run.equals(run()) || run() == null)) {
      if (clock.passed(since, Scheduler.STOP_WAIT) || !pause()) {
        throw stillStopping(name);
      }
    }
  }

  /** Returns the run that takes requests, or null if nobody has the lock. */
  private @Nullable String listener() throws IOException {
    archive.verify();
    for (; mailbox.isLocked(); pauseBeforeRetry()) {
      String run = run();
      if (run != null) {
        return run;
      }
    }
    return null;
  }

  private @Nullable String run() throws IOException {
    Status status = mailbox.status();
    return status == null ? null : status.run();
  }

  private boolean isGone(String run) throws IOException {
    return !mailbox.isLocked() || !run.equals(run());
  }

  /** Returns whether it is done. If not, the request is void. */
  private boolean ask(Request request) throws IOException {
    String id = UUID.randomUUID().toString();
    try {
      mailbox.send(id, request);
      Answer answer = awaitAnswer(id, request.run());
      if (answer.refusal() != null) {
        throw new KatibException(cannot("the process that runs it refuses. " + answer.refusal()));
      }
      return answer.done();
    } catch (IOException e) {
      if (isGone(request.run())) {
        return false;
      }
      throw e;
    } finally {
      mailbox.withdraw(id);
    }
  }

  private Answer awaitAnswer(String id, String run) throws IOException {
    while (true) {
      // In this order, since a driver answers before it goes.
      boolean gone = isGone(run);
      Answer answer = mailbox.collect(id);
      if (answer != null || gone) {
        return answer != null ? answer : Answer.AGAIN;
      }
      boolean interrupted = Thread.currentThread().isInterrupted();
      if ((interrupted || clock.passed(startedNanos, PATIENCE)) && mailbox.withdraw(id)) {
        throw notTaken();
      }
      if (interrupted || clock.passed(startedNanos, PATIENCE.plus(GRACE))) {
        String message =
            "The process that runs the experiment "
                + name
                + " has taken the request to "
                + action
                + " it, but has not confirmed it, so it may still take effect. See "
                + Advice.RESULT
                + ", or try again.";
        throw interrupted ? new KatibException(message) : new KatibTimeoutException(message);
      }
      pause();
    }
  }

  private void pauseIfLocked() throws IOException {
    if (mailbox.isLocked()) {
      pauseBeforeRetry();
    }
  }

  private void pauseBeforeRetry() {
    if (clock.passed(startedNanos, PATIENCE) || !pause()) {
      throw notTaken();
    }
  }

  /** Returns false if the thread is interrupted. */
  private boolean pause() {
    try {
      clock.sleep(POLL);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return !Thread.currentThread().isInterrupted();
  }

  private long expiry() {
    return clock.millis() + PATIENCE.minus(clock.since(startedNanos)).toMillis();
  }

  private KatibException notTaken() {
    return Thread.currentThread().isInterrupted()
        ? new KatibException(cannot("the wait was interrupted. Nothing has changed."))
        : new KatibTimeoutException(
            cannot(
                "the process that runs it did not take the request within "
                    + Text.duration(PATIENCE)
                    + ". The request is withdrawn, and nothing has changed. That process may be"
                    + " suspended or held in a debugger: let it go on and"
                    + " try again, or end it."));
  }

  private String cannot(String cause) {
    return "Cannot " + action + " the experiment " + name + ": " + cause;
  }

  /** A use of it. */
  interface Change {
    void make(OtherDriver other) throws IOException;
  }
}
