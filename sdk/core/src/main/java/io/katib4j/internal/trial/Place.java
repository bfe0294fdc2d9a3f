package io.katib4j.internal.trial;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.crew.Crew;
import io.katib4j.internal.crew.Follower;
import io.katib4j.internal.crew.Leader;
import io.katib4j.internal.crew.Meeting;
import io.katib4j.internal.report.KatibCopy;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.Reporters;
import io.katib4j.internal.report.TrialReporter;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Which attempt and which worker this JVM is, from its assignment, its host and the other workers.
 */
final class Place implements AutoCloseable {
  /** A Job that fails deletes the pods that still run, logs and all. So the others end first. */
  private static final long LINGER_SECONDS = 3;

  private final TrialPlan plan;
  private final Assignment given;
  private final TrialProcess process;
  private final String trial;

  private final Output output;
  private final String ownHost;

  /** Whether Katib has started it, so that the host has yet to hear of it. */
  private final boolean onKatib;

  private final Wire host;

  private Recorder reporter = Reporters.silent();
  private int attempt;
  private Crew crew;

  Place(TrialPlan plan, Assignment given, TrialProcess process) {
    this.plan = plan;
    this.given = given;
    this.process = process;
    this.trial = given.trial;
    this.output = new Output(() -> given.output);
    this.ownHost = System.getenv().getOrDefault(TrialPlan.HOST_VARIABLE, Address.LOOPBACK);
    this.attempt = given.attempt;
    this.onKatib = given.attempt == 0;
    this.host = TrialProcess.line(Wire.ANSWER_MILLIS);
    this.crew = Crew.alone(ownHost);
  }

  /** Waits for the other workers, if there are any. Returns false if the trial is over already. */
  boolean take() throws InterruptedException {

    try {
      if (plan.workers > 1) {
        return meet(given.failures);
      }
      begin(given.failures);
      return true;
    } catch (KatibException e) {
      throw new NotTaken(Exits.FAILED, String.valueOf(e.getMessage()), e);
    } catch (IOException e) {
      throw new NotTaken(
          Exits.FAILED, "Cannot listen for the trial's other workers on " + ownHost + ": " + e, e);
    }
  }

  Recorder reporter() {
    return reporter;
  }

  RunningTrial trial() {
    RunningTrial running =
        new RunningTrial(
            trial,
            plan.values(given.arguments),
            reporter,
            plan.files(given.bundle),
            output,
            attempt,
            crew,
            Draw.of(given.seed, given.repeat),
            process.stopTasks());
    running.join(plan);
    return running;
  }

  /** Ends the attempt in a JVM that lives on. */
  @Override
  public void close() {
    reporter.close();
    crew.close();
    host.close();
  }

  /** The pod's porter answers once it has fetched the checkpoint, and bounds that wait itself. */
  private Ticket ticket(String id, int failures) {
    try (Wire patient = TrialProcess.line(0)) {
      return Ticket.take(patient, trial, id, failures);
    }
  }

  /** Starts rank 0's attempt, and returns its id. */
  private String begin(int failures) {
    Ticket ticket =
        onKatib
            ? ticket(Long.toHexString(ThreadLocalRandom.current().nextLong()), failures)
            : Ticket.given(trial, attempt);
    attempt = ticket.attempt;
    if (onKatib && attempt > 1) {
      System.err.println("[katib4j] This is attempt " + attempt + " of the trial.");
    }
    KatibCopy copy =
        !plan.declared.isEmpty()
            ? new KatibCopy(trial, Address.configured(), plan.declared, !ticket.surelyFirst)
            : null;
    TrialReporter own = plan.reporter(host, ticket, output, copy);
    reporter = own;
    own.keepOnDisk();
    process.whenCut(own::hurry);
    if (copy != null) {
      process.whenTerminated(copy::withdrawIfDeleted);
    }
    own.start();
    return ticket.id;
  }

  private boolean meet(int failures) throws IOException, InterruptedException {
    Meeting meeting = new Meeting(plan.workers, ownHost, host, given.meeting, Clock.SYSTEM);
    if (given.rank > 0) {
      Follower follower = new Follower(meeting, given.rank, process::abort);
      enlist(follower);
      attempt = follower.join(failures);
      if (onKatib && attempt > 0) {
        ticket(follower.attemptId(), failures);
      }
      return attempt > 0;
    }
    if (onKatib && meeting.isOver()) {
      return false;
    }
    Leader leader = new Leader(meeting, this::endLast);
    enlist(leader);
    int others = leader.gather();
    String id = begin(failures == Host.UNKNOWN ? failures : failures + others);
    leader.start(attempt, id);
    return true;
  }

  private void enlist(Crew joined) {
    crew = joined;
    process.worksWith(joined);
  }

  private void endLast(int code, String reason) {
    if (onKatib && code == Exits.FAILED) {
      LockSupport.parkNanos(SECONDS.toNanos(LINGER_SECONDS));
    }
    process.abort(code, reason);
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
