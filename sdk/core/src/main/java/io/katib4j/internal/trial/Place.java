package io.katib4j.internal.trial;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Settings;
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
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
  private final Path folder;
  private final Output output;
  private final String ownHost;
  private final int rank;
  private final boolean onKatib;
  private final Wire wire;
  private final Host host;
  private Recorder reporter = Reporters.silent();
  private int attempt;
  private Crew crew;

  Place(TrialPlan plan, Assignment given, TrialProcess process) {
    this.plan = plan;
    this.given = given;
    this.process = process;
    this.trial = given.required(Settings.TRIAL_NAME);
    this.folder = Path.of(given.required(TrialPlan.OUTPUT_VARIABLE));
    this.output = new Output(() -> folder);
    this.ownHost = given.get(TrialPlan.HOST_VARIABLE, Address.LOOPBACK);
    this.rank = Integer.parseInt(given.get(TrialPlan.RANK_VARIABLE, "0"));
    this.attempt = Integer.parseInt(given.get(TrialPlan.ATTEMPT_VARIABLE, "1"));
    this.onKatib = !plan.declared.isEmpty();
    this.wire = new Wire(this::hostAddress, given.required(TrialPlan.KEY_VARIABLE));
    this.host =
        plan.hasClaim || !given.get(TrialPlan.CHANNEL_VARIABLE, "").isEmpty() ? wire : new Nobody();
    this.crew = Crew.alone(ownHost);
  }

  /** Waits for the other workers, if there are any. Returns false if the trial is over already. */
  boolean take() throws InterruptedException {
    String counted = given.get(TrialPlan.FAILURES_VARIABLE, "0");
    int failures = counted.isEmpty() ? Host.UNKNOWN : Integer.parseInt(counted);
    try {
      if (plan.workers > 1) {
        return meet(failures);
      }
      begin(failures);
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

  RunningTrial trial(Path bundle) {
    RunningTrial running =
        new RunningTrial(
            trial,
            plan.values(given.arguments),
            reporter,
            plan.files(bundle),
            output,
            attempt,
            crew);
    running.join(plan);
    return running;
  }

  /** Frees the claim of what only another attempt would need. A driver does that itself. */
  void succeeded() {
    try {
      if (onKatib && reporter instanceof TrialReporter) {
        Output.discardCheckpoint(folder);
      }
    } catch (IOException e) {
      Log.warn("The trial's checkpoint stays on the claim until clean(): " + e);
    }
  }

  /** Ends the attempt in a JVM that lives on. */
  @Override
  public void close() {
    reporter.close();
    crew.close();
    wire.close();
  }

  private Address hostAddress() {
    String address = given.get(TrialPlan.CHANNEL_VARIABLE, "");
    try {
      return Address.parse(
          address.isEmpty()
              ? Files.readString(folder.resolveSibling(TrialPlan.HOST_FILE))
              : address);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts rank 0's attempt. */
  private void begin(int failures) throws InterruptedException {
    Ticket ticket;
    try {
      ticket =
          onKatib
              ? Ticket.take(host, trial, failures, folder, Clock.SYSTEM)
              : Ticket.given(trial, attempt);
    } catch (IOException e) {
      throw new KatibException(
          "Cannot clear the output of the failed attempt: " + e + ". Check the claim.", e);
    }
    attempt = ticket.attempt;
    if (onKatib && attempt > 1) {
      System.err.println("[katib4j] This is attempt " + attempt + " of the trial.");
    }
    // With no claim, a host that starts anew has forgotten the earlier attempts.
    KatibCopy copy =
        onKatib
            ? new KatibCopy(
                trial,
                Address.configured(),
                plan.declared,
                !(ticket.surelyFirst && plan.hasClaim),
                !plan.hasClaim)
            : null;
    TrialReporter own = plan.reporter(host, ticket, output, copy);
    reporter = own;
    own.keepOnDisk();
    process.whenCut(own::hurry);
    own.start();
  }

  private boolean meet(int failures) throws IOException, InterruptedException {
    Meeting meeting =
        new Meeting(
            plan.workers,
            ownHost,
            host,
            given.required(TrialPlan.MEETING_VARIABLE),
            System::nanoTime);
    if (rank > 0) {
      Follower follower = new Follower(meeting, rank, process::abort);
      enlist(follower);
      attempt = follower.join(failures);
      return attempt > 0;
    }
    if (onKatib && meeting.isOver()) {
      return false;
    }
    Leader leader = new Leader(meeting, this::endLast);
    enlist(leader);
    int others = leader.gather();
    begin(failures == Host.UNKNOWN ? failures : failures + others);
    leader.start(attempt);
    return true;
  }

  private void enlist(Crew joined) {
    crew = joined;
    process.whenCut(joined::close);
  }

  private void endLast(int code, String reason) {
    if (onKatib && code == Exits.FAILED) {
      LockSupport.parkNanos(SECONDS.toNanos(LINGER_SECONDS));
    }
    process.abort(code, reason);
  }

  /**
   * Stands for the host of an experiment that can have none, with neither a Service nor a claim.
   */
  private static final class Nobody implements Host {
    @Override
    public Welcome begin(String trial, String id, int failures) {
      return new Welcome(1 + Math.max(0, failures), false, 0, "");
    }

    @Override
    public Receipt send(Parcel parcel) {
      return new Receipt(0, Word.SUPERSEDED);
    }

    @Override
    public String meet(String meeting, String notice) {
      return notice;
    }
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
