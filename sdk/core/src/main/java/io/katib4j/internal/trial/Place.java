package io.katib4j.internal.trial;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Settings;
import io.katib4j.internal.Threads;
import io.katib4j.internal.crew.Crew;
import io.katib4j.internal.crew.DbBoard;
import io.katib4j.internal.crew.Follower;
import io.katib4j.internal.crew.Leader;
import io.katib4j.internal.crew.Meeting;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.Reporters;
import io.katib4j.proto.DbManagerException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Which attempt and which worker this JVM is, from its assignment and from the others. */
final class Place {
  /** A Job that fails deletes the pods that still run, logs and all. So the others end first. */
  private static final long LINGER_SECONDS = 3;

  private final TrialPlan plan;
  private final String trial;
  private final Address address;
  private final TrialProcess process;
  private final Assignment given;
  private final String key;
  private final Path output;
  private final String host;
  private final int rank;

  /** Null where a driver, or rank 0, does the counting. */
  private final @Nullable PodAttempts counter;

  private int attempt;
  private Crew crew;

  Place(TrialPlan plan, Assignment given, Address address, TrialProcess process) {
    this.given = given;
    this.key = given.required(TrialPlan.RUNG_KEY_VARIABLE);
    this.output = Path.of(given.required(TrialPlan.OUTPUT_VARIABLE));
    this.host = given.get(TrialPlan.HOST_VARIABLE, Address.LOOPBACK);
    this.rank = Integer.parseInt(given.get(TrialPlan.RANK_VARIABLE, "0"));
    this.attempt = Integer.parseInt(given.get(TrialPlan.ATTEMPT_VARIABLE, "1"));
    this.crew = Crew.alone(host);
    this.plan = plan;
    this.trial = given.required(Settings.TRIAL_NAME);
    this.address = address;
    this.process = process;
    this.counter =
        plan.declared.isEmpty() || rank > 0
            ? null
            : new PodAttempts(key, trial, address, output, plan.retries, process::abort);
  }

  /** Waits for the other workers, if there are any. Returns false if the trial is over already. */
  boolean take() throws InterruptedException {
    String counted = given.get(TrialPlan.FAILURES_VARIABLE, "0");
    int failures = counted.isEmpty() ? PodAttempts.UNKNOWN : Integer.parseInt(counted);
    if (plan.workers > 1) {
      try {
        return meet(failures);
      } catch (KatibException e) {
        throw new NotTaken(String.valueOf(e.getMessage()), e);
      } catch (IOException e) {
        throw new NotTaken("Cannot listen for the trial's other workers on " + host + ": " + e, e);
      }
    }
    PodAttempts attempts = counter;
    if (attempts != null) {
      attempts.afterFailures(failures);
      Threads.daemon("katib4j-attempt", () -> beginEarly(attempts));
    }
    return true;
  }

  Crew crew() {
    return crew;
  }

  int attempt() {
    return counter == null ? attempt : counter.number();
  }

  Path output() {
    return counter == null ? output : counter.output();
  }

  Recorder reporter() {
    if (counter != null) {
      return Reporters.onKatib(trial, address, plan.declared, counter::begin);
    }
    return rank == 0 ? Reporters.local(trial, address) : Reporters.silent();
  }

  private boolean meet(int failures) throws IOException, InterruptedException {
    Meeting meeting =
        new Meeting(
            plan.workers,
            host,
            new DbBoard(address, key, given.required(TrialPlan.MEETING_VARIABLE)),
            System::nanoTime);
    if (rank > 0) {
      Follower follower = new Follower(meeting, rank, process::abort);
      enlist(follower);
      attempt = follower.join(failures);
      return attempt > 0;
    }
    if (counter != null && meeting.isOver()) {
      return false;
    }
    Leader leader = new Leader(meeting, this::endLast);
    enlist(leader);
    int others = leader.gather();
    if (counter != null) {
      counter.afterFailures(failures == PodAttempts.UNKNOWN ? failures : failures + others);
    }
    leader.start(attempt());
    return true;
  }

  private void enlist(Crew joined) {
    crew = joined;
    process.whenCut(joined::close);
  }

  private void endLast(int code, String reason) {
    if (counter != null && code == Exits.FAILED) {
      LockSupport.parkNanos(SECONDS.toNanos(LINGER_SECONDS));
    }
    process.abort(code, reason);
  }

  private static void beginEarly(PodAttempts attempts) {
    try {
      attempts.begin();
    } catch (DbManagerException | KatibException e) {
      // Whoever needs it first tries again, and says what is wrong.
    }
  }

  /** The workers could not start together. Its message is the whole reason. */
  static final class NotTaken extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NotTaken(String message, Throwable cause) {
      super(message, cause);
    }
  }
}
