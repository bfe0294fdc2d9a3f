package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredAttempts;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs an experiment until it ends or is stopped. One thread makes every decision. Other threads
 * leave it an outcome or a budget and wake it, which needs no memory and so cannot fail.
 */
public final class Scheduler {
  static final Duration STOP_WAIT = Duration.ofSeconds(30);

  private static final long ABANDONED_POLL_NANOS = MILLISECONDS.toNanos(10);

  /** A driver that is killed gives back at most so much of a time budget. */
  private static final Duration SAVE_TIME = Duration.ofSeconds(5);

  private final Archive archive;
  private final Launcher launcher;
  private final Closeable lock;
  private final Clock clock;
  private final Engine engine;
  private final AttemptTracker tracker;
  private final NamedFiles files;
  private final Map<Integer, TrialRecord> trials = Collections.synchronizedMap(new TreeMap<>());
  private final Semaphore news = new Semaphore(0);

  private final Map<Integer, Attempt> running = new TreeMap<>();

  /** The trials that wait for a worker, or for their last attempt to leave their folder. */
  private final Map<String, TrialRecord> due = new LinkedHashMap<>();

  private final CountDownLatch ended = new CountDownLatch(1);
  private boolean accepting = true;
  private long savedNanos;
  private long pauseNanos;
  private volatile Study study;
  private volatile boolean stopping;
  private volatile @Nullable Ending result;
  private volatile @Nullable Throwable fault;

  /** Makes its launcher. It takes over the lock, and closes both when it ends. */
  Scheduler(
      Study study,
      List<TrialRecord> stored,
      Archive archive,
      Launcher.Factory launchers,
      Closeable lock,
      Clock clock)
      throws IOException {
    this.archive = archive;
    this.lock = lock;
    this.clock = clock;
    this.files = new NamedFiles(study, stored);
    this.study = files.recordedIn(study);
    this.engine = Engine.reopen(study, stored, archive.spentMillis(), clock);
    this.savedNanos = clock.nanos();
    this.tracker =
        new AttemptTracker(study, archive, engine.stopper(), clock, launchers.isRemote());
    for (TrialRecord trial : engine.trials()) {
      trials.put(trial.number(), trial);
      if (trial.state().isFinished()) {
        tracker.replay(trial);
      }
    }
    this.launcher = launchers.create(study, tracker.host);
    for (TrialRecord trial : launchers.isRemote() ? stored : List.<TrialRecord>of()) {
      if (!trial.state().isFinished()) {
        adopt(trial);
      }
    }
  }

  /** Starts to run the experiment in a pod's store, with the budget of {@code study}. */
  public static Scheduler inPod(
      Study study, DiskArchive archive, Launcher.Factory launchers, Clock clock)
      throws IOException {
    MailboxServer mailboxServer = new MailboxServer(archive, archive.mailbox(), () -> {}, clock);
    Scheduler scheduler =
        new Scheduler(study, archive.read(true).trials(), archive, launchers, mailboxServer, clock);
    archive.saveExperiment(study, ExperimentState.RUNNING, "");
    mailboxServer.start(scheduler);
    scheduler.start();
    return scheduler;
  }

  private void adopt(TrialRecord trial) throws IOException {
    StoredAttempts stored = tracker.adopt(trial, null);
    if (stored != null) {
      engine.adopt(trial);
      trials.put(trial.number(), trial);
      Attempt attempt = new Attempt(trial, stored.count());
      attempt.kill = launcher.adopt(trial, engine.repeatOf(trial), stored.started(), attempt::end);
      attempt.startedNanos =
          clock.nanos()
              - MILLISECONDS.toNanos(Math.max(0, clock.millis() - stored.startedMillis()));
      running.put(trial.number(), attempt);
    }
  }

  Study study() {
    return study;
  }

  /** Closes the launcher of one that is never started. */
  void abandon() {
    launcher.close();
  }

  void start() {
    // Not a daemon: a program that forgets to wait still gets its results stored.
    try {
      Thread thread = new Thread(null, this::run, "katib4j-scheduler", 0, false);
      thread.setDaemon(false);
      thread.start();
    } catch (Error e) {
      fault = e;
      release();
      throw e;
    }
  }

  public Snapshot snapshot() {
    List<TrialRecord> all = List.copyOf(trials.values());
    if (!hasEnded()) {
      List<TrialRecord> shown = Latest.add(all, study.goal().tracked(), this::latest);
      return new Snapshot(
          study, ExperimentState.RUNNING, "", shown, launcher.notes(), null, engine.spent());
    }
    Snapshot cut = Archive.interrupted(study, all);
    Ending ending = result;
    Throwable cause = fault;
    String obstacle = cause == null ? null : obstacle(cause);
    return ending != null
        ? new Snapshot(study, ending.state(), ending.message(), cut.trials(), List.of(), null)
        : new Snapshot(
            study,
            cut.state(),
            requireNonNullElse(obstacle, cut.message()),
            cut.trials(),
            List.of(),
            obstacle);
  }

  public boolean hasEnded() {
    return ended.getCount() == 0;
  }

  public void awaitEnd(Duration wait) throws InterruptedException {
    ended.await(wait.toNanos(), NANOSECONDS);
  }

  /** Has the archive's log of a running trial catch up with it, where that takes no wait. */
  void catchUp(TrialRecord trial) {
    launcher.catchUp(trial);
  }

  private @Nullable Double latest(TrialRecord trial, String metric) {
    launcher.catchUp(trial);
    Double own = tracker.host.latest(trial.name()).get(metric);
    return own != null ? own : launcher.latest(trial, metric);
  }

  /** Changes the budget, and returns false if the experiment had already decided to end. */
  synchronized boolean setBudget(Function<Study, Budget> change) throws IOException {
    if (accepting) {
      Study changed = study.withBudget(change.apply(study));
      archive.saveExperiment(changed, ExperimentState.RUNNING, "");
      study = changed;
      news.release();
    }
    return accepting;
  }

  /** Starts to end the running trials. Results that have already arrived are stored. */
  void askToStop() {
    stopping = true;
    news.release();
  }

  /** Does the same, and waits until they are gone. */
  void stop() {
    askToStop();
    boolean interruptedHere = Thread.interrupted();
    try {
      awaitEnd(STOP_WAIT);
    } catch (InterruptedException e) {
      interruptedHere = true;
    }
    if (interruptedHere) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      while (!advance()) {
        news.tryAcquire(pauseNanos, NANOSECONDS);
      }
    } catch (Throwable e) {
      fault = e;
      Log.warn(obstacle(e));
    } finally {
      release();
    }
  }

  private void release() {
    synchronized (this) {
      accepting = false;
    }
    try (lock) {
      launcher.close();
    } catch (IOException | RuntimeException e) {
      Log.warn("Cannot release the experiment " + study.name() + ": " + e);
    } finally {
      ended.countDown();
    }
  }

  private String obstacle(Throwable cause) {
    return "The experiment "
        + study.name()
        + " cannot go on: "
        + (cause instanceof Archive.Broken
            ? cause.getMessage()
            : cause
                + ". Its finished trials are kept. Mend the cause, such as a full disk or heap, and"
                + " go on with "
                + Advice.RESUME
                + ".");
  }

  /** Does all that can be done now, and returns whether the run is over. */
  boolean advance() throws IOException {
    while (true) {
      boolean leaving = stopping;
      news.drainPermits();
      for (Attempt attempt : List.copyOf(running.values())) {
        Launcher.Outcome outcome = attempt.outcome;
        if (outcome != null) {
          finish(attempt, outcome);
        }
      }
      archive.verify();
      synchronized (this) {
        engine.setBudget(study.budget());
        Ending ending = engine.conclusion();
        if (ending != null || leaving) {
          accepting = false;
          archive.saveSpent(engine.spent());
          if (ending != null) {
            archive.saveExperiment(study, ending.state(), ending.message());
            result = ending;
          }
          return true;
        }
      }
      long next = killOverdue();
      if (study.budget().timeMillis() != null && clock.passed(savedNanos, SAVE_TIME)) {
        archive.saveSpent(engine.spent());
        savedNanos = clock.nanos();
      }
      Set<String> abandoned = launcher.abandoned();
      boolean hasRoom =
          running.size() + abandoned.size() < study.budget().parallelTrials()
              && launcher.hasRoom(news::release);
      String ready =
          due.keySet().stream().filter(name -> !abandoned.contains(name)).findFirst().orElse(null);
      if (hasRoom && ready != null) {
        launch(requireNonNull(due.remove(ready)), true);
      } else if (hasRoom && engine.canBegin()) {
        startOne();
      } else if (!stopping) {
        if (running.isEmpty()) {
          launcher.requireHope();
        }
        launcher.tend(!due.isEmpty() || engine.mayBeginLater());
        pauseNanos = abandoned.isEmpty() ? next : Math.min(next, ABANDONED_POLL_NANOS);
        return false;
      }
    }
  }

  private void startOne() throws IOException {
    verifyFiles();
    TrialRecord trial = engine.begin();
    boolean again = trials.containsKey(trial.number());
    archive.saveTrial(trial);
    put(trial);
    if (again) {
      due.put(trial.name(), trial);
    } else {
      launch(trial, false);
    }
  }

  private void verifyFiles() throws IOException {
    files.verify();
    synchronized (this) {
      Study now = files.recordedIn(study);
      if (!Objects.equals(now.command(), study.command())) {
        archive.saveExperiment(now, ExperimentState.RUNNING, "");
        study = now;
      }
    }
  }

  private void launch(TrialRecord trial, boolean again) throws IOException {
    Attempt attempt = new Attempt(trial, tracker.begin(trial, again, null).count());
    attempt.kill =
        launcher.start(
            trial,
            engine.repeatOf(trial),
            attempt.count.started(),
            study.budget().parallelTrials(),
            attempt::end);
    attempt.startedNanos = clock.nanos();
    running.put(trial.number(), attempt);
  }

  private void finish(Attempt attempt, Launcher.Outcome outcome) throws IOException {
    TrialRecord trial = attempt.trial;
    if (outcome.failure() != null && stopping) {
      // The signal that stops this JVM may be what ended the trial, so it runs again on resume.
      return;
    }
    running.remove(trial.number());
    // Before it is stored, so that a trial which may have seen a change runs again on resume.
    verifyFiles();
    TrialRecord done = tracker.end(trial, attempt.count, outcome, launcher::tidy);
    if (done == null) {
      due.put(trial.name(), trial);
    } else {
      put(done);
      files.see(done);
    }
    launcher.settled(trial);
  }

  private void put(TrialRecord trial) {
    trials.put(trial.number(), trial);
    engine.put(trial);
  }

  /**
   * Ends the attempts that have outlived their timeout, and returns the nanoseconds to the next.
   */
  private long killOverdue() {
    long next = SECONDS.toNanos(1);
    for (Attempt attempt : running.values()) {
      Duration left = Attempts.timeLeft(study.limits(), clock.since(attempt.startedNanos));
      if (left != null && left.compareTo(Duration.ZERO) > 0) {
        next = Math.min(next, NANOSECONDS.convert(left));
      } else if (left != null && !attempt.killed) {
        attempt.killed = true;
        attempt.kill.accept(Deaths.timedOut(requireNonNull(study.limits().trialTimeoutMillis())));
      }
    }
    return next;
  }

  private final class Attempt {
    final TrialRecord trial;
    final Attempts count;
    Consumer<String> kill = reason -> {};
    long startedNanos;
    boolean killed;
    volatile Launcher.@Nullable Outcome outcome;

    Attempt(TrialRecord trial, Attempts count) {
      this.trial = trial;
      this.count = count;
    }

    void end(Launcher.Outcome how) {
      outcome = how;
      news.release();
    }
  }
}
