package io.katib4j.internal.trial;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.report.KatibCopy;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.Reporters;
import io.katib4j.internal.report.TrialReporter;
import io.katib4j.internal.workers.Follower;
import io.katib4j.internal.workers.Leader;
import io.katib4j.internal.workers.Rendezvous;
import io.katib4j.internal.workers.WorkerGroup;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Which attempt and which worker this JVM is, from its assignment, its host and the other workers.
 */
final class WorkerIdentity implements AutoCloseable {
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
  private WorkerGroup group;

  WorkerIdentity(TrialPlan plan, Assignment given, TrialProcess process) {
    this.plan = plan;
    this.given = given;
    this.process = process;
    this.trial = given.trial;
    this.output = new Output(() -> given.output);
    this.ownHost = System.getenv().getOrDefault(TrialPlan.HOST_VARIABLE, Address.LOOPBACK);
    this.attempt = given.attempt;
    this.onKatib = given.attempt == 0;
    this.host = TrialProcess.line(Wire.ANSWER_MILLIS);
    this.group = WorkerGroup.alone(ownHost);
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
      throw new AttemptId.NotTaken(ExitCodes.FAILED, String.valueOf(e.getMessage()), e);
    } catch (IOException e) {
      throw new AttemptId.NotTaken(
          ExitCodes.FAILED,
          "Cannot listen for the trial's other workers on " + ownHost + ": " + e,
          e);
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
            group,
            RepeatSeed.of(given.seed, given.repeat),
            process.stopTasks());
    running.join(plan);
    return running;
  }

  /** Ends the attempt in a JVM that lives on. */
  @Override
  public void close() {
    reporter.close();
    group.close();
    host.close();
  }

  /** The pod's porter answers once it has fetched the checkpoint, and bounds that wait itself. */
  private AttemptId attemptId(String id, int failures) {
    try (Wire patient = TrialProcess.line(0)) {
      return AttemptId.take(patient, trial, id, failures);
    }
  }

  /** Starts rank 0's attempt, and returns its id. */
  private String begin(int failures) {
    AttemptId attemptId =
        onKatib
            ? attemptId(Long.toHexString(ThreadLocalRandom.current().nextLong()), failures)
            : AttemptId.given(trial, attempt);
    attempt = attemptId.attempt;
    if (onKatib && attempt > 1) {
      System.err.println("[katib4j] This is attempt " + attempt + " of the trial.");
    }
    KatibCopy copy =
        !plan.declared.isEmpty()
            ? new KatibCopy(trial, Address.configured(), plan.declared, !attemptId.surelyFirst)
            : null;
    TrialReporter own = plan.reporter(host, attemptId, output, copy);
    reporter = own;
    own.keepOnDisk();
    process.whenCut(own::hurry);
    if (copy != null) {
      process.whenTerminated(copy::withdrawIfDeleted);
    }
    own.start();
    return attemptId.id;
  }

  private boolean meet(int failures) throws IOException, InterruptedException {
    Rendezvous rendezvous =
        new Rendezvous(plan.workers, ownHost, host, given.rendezvous, Clock.SYSTEM);
    if (given.rank > 0) {
      Follower follower = new Follower(rendezvous, given.rank, process::abort);
      enlist(follower);
      attempt = follower.join(failures);
      if (onKatib && attempt > 0) {
        attemptId(follower.attemptId(), failures);
      }
      return attempt > 0;
    }
    if (onKatib && rendezvous.isOver()) {
      return false;
    }
    Leader leader = new Leader(rendezvous, this::endLast);
    enlist(leader);
    int others = leader.gather();
    String id = begin(failures == Host.UNKNOWN ? failures : failures + others);
    leader.start(attempt, id);
    return true;
  }

  private void enlist(WorkerGroup joined) {
    group = joined;
    process.worksWith(joined);
  }

  private void endLast(int code, String reason) {
    if (onKatib && code == ExitCodes.FAILED) {
      LockSupport.parkNanos(SECONDS.toNanos(LINGER_SECONDS));
    }
    process.abort(code, reason);
  }
}
