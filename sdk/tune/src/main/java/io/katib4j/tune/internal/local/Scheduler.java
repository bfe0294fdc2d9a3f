package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Log;
import io.katib4j.proto.Observation;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Clock;
import io.katib4j.tune.internal.display.Latest;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs an experiment until it ends or is stopped. One thread makes every decision. Other threads
 * leave it an outcome or a budget and wake it, which needs no memory and so cannot fail.
 */
final class Scheduler {
  static final Duration STOP_WAIT = Duration.ofSeconds(30);

  private final Archive archive;
  private final Launcher launcher;
  private final Closeable lock;
  private final Clock clock;
  private final Engine engine;
  private final Map<Integer, TrialRecord> trials = Collections.synchronizedMap(new TreeMap<>());
  private final Semaphore news = new Semaphore(0);
  private final Deque<TrialRecord> interrupted = new ArrayDeque<>();
  private final Map<Integer, Attempt> running = new TreeMap<>();
  private final CountDownLatch ended = new CountDownLatch(1);
  private boolean accepting = true;
  private volatile Study study;
  private volatile boolean stopping;
  private volatile @Nullable Ending result;
  private volatile @Nullable Throwable fault;

  /** Takes over the lock and the launcher, and closes both when it ends. */
  Scheduler(Snapshot stored, Archive archive, Launcher launcher, Closeable lock, Clock clock) {
    this.archive = archive;
    this.launcher = launcher;
    this.lock = lock;
    this.clock = clock;
    this.study = stored.study();
    this.engine = new Engine(study, stored.trials(), Engine.busyMillis(stored.trials()), clock);
    for (TrialRecord trial : stored.trials()) {
      trials.put(trial.number(), trial);
      if (trial.state().isFinished()) {
        launcher.recall(trial);
      } else {
        interrupted.add(trial);
      }
    }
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

  Snapshot snapshot() {
    List<TrialRecord> all = List.copyOf(trials.values());
    if (!hasEnded()) {
      List<TrialRecord> shown = Latest.add(all, study.goal().tracked(), launcher::latest);
      return new Snapshot(study, ExperimentState.RUNNING, "", shown, launcher.notes(), null);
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

  boolean hasEnded() {
    return ended.getCount() == 0;
  }

  void awaitEnd(Duration wait) throws InterruptedException {
    ended.await(wait.toNanos(), NANOSECONDS);
  }

  /** Returns what a running trial has reported so far, or null if it is not running. */
  @Nullable List<Observation> liveRows(TrialRecord trial, Predicate<String> metrics)
      throws IOException {
    return launcher.rows(trial, metrics);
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
      Ending ending = loop();
      if (ending != null) {
        archive.saveExperiment(study, ending.state(), ending.message());
        result = ending;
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
                + " call resume().");
  }

  private @Nullable Ending loop() throws IOException, InterruptedException {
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
      Ending ending;
      synchronized (this) {
        engine.setBudget(study.budget());
        ending = engine.ending();
        boolean complete = ending != null && running.isEmpty() && interrupted.isEmpty();
        if (complete || leaving) {
          accepting = false;
          return complete ? ending : null;
        }
      }
      // An ending lets running trials finish, and so also those that were cut short.
      if ((ending == null || !interrupted.isEmpty()) && startOne()) {
        continue;
      }
      if (!stopping) {
        news.tryAcquire(killOverdue(), NANOSECONDS);
      }
    }
  }

  private boolean startOne() throws IOException {
    if (running.size() >= study.budget().parallelTrials()) {
      return false;
    }
    TrialRecord again = interrupted.poll();
    if (again == null && !engine.hasRoom()) {
      return false;
    }
    TrialRecord trial = engine.begin(again);
    archive.saveTrial(trial, Rows.of(List.of()));
    put(trial);
    launch(trial, again == null ? 1 : archive.countAttempt(trial), 0);
    return true;
  }

  private void launch(TrialRecord trial, int count, int retried) throws IOException {
    Attempt attempt = new Attempt(trial, count, retried);
    attempt.kill =
        launcher.start(
            trial,
            count,
            study.budget().parallelTrials(),
            outcome -> {
              attempt.outcome = outcome;
              news.release();
            });
    attempt.startedNanos = clock.nanos();
    running.put(trial.number(), attempt);
  }

  private void finish(Attempt attempt, Launcher.Outcome outcome) throws IOException {
    TrialRecord trial = attempt.trial;
    String failure = outcome.failure();
    if (failure != null && stopping) {
      // The signal that stops this JVM may be what ended the trial, so it runs again on resume.
      return;
    }
    running.remove(trial.number());
    if (failure != null && (outcome.inherited() || attempt.retried < study.limits().retries())) {
      outcome.rows().discard();
      archive.verify();
      archive.discardProgress(trial, true);
      launch(trial, archive.countAttempt(trial), attempt.retried + (outcome.inherited() ? 0 : 1));
      return;
    }
    TrialRecord done =
        Judge.finish(
            trial,
            study.goal(),
            failure,
            outcome.rows().summaries(),
            clock.millis(),
            outcome.rungs());
    if (attempt.count > 1) {
      done =
          done.withMessage((done.message() + "\nThis was attempt " + attempt.count + ".").strip());
    }
    try {
      archive.saveTrial(done, outcome.rows());
    } catch (IOException e) {
      String loss =
          "cannot store "
              + done.name()
              + ", which gave "
              + done.values(study.goal())
              + " for "
              + done.parameters()
              + ": ";
      throw e instanceof Archive.Broken
          ? new Archive.Broken(loss + e.getMessage())
          : new IOException(loss + e, e);
    }
    outcome.rows().discard();
    put(done);
    archive.discardProgress(trial, false);
  }

  private void put(TrialRecord trial) {
    trials.put(trial.number(), trial);
    engine.put(trial);
  }

  /**
   * Ends the attempts that have outlived their timeout, and returns the nanoseconds to the next.
   */
  private long killOverdue() {
    Long timeout = study.limits().trialTimeoutMillis();
    long next = SECONDS.toNanos(1);
    if (timeout == null) {
      return next;
    }
    for (Attempt attempt : running.values()) {
      long left = MILLISECONDS.toNanos(timeout) - (clock.nanos() - attempt.startedNanos);
      if (left > 0) {
        next = Math.min(next, left);
      } else if (!attempt.killed) {
        attempt.killed = true;
        attempt.kill.accept(Deaths.timedOut(timeout));
      }
    }
    return next;
  }

  private static final class Attempt {
    final TrialRecord trial;
    final int count;
    final int retried;
    Consumer<String> kill = reason -> {};
    long startedNanos;
    boolean killed;
    volatile Launcher.@Nullable Outcome outcome;

    Attempt(TrialRecord trial, int count, int retried) {
      this.retried = retried;
      this.trial = trial;
      this.count = count;
    }
  }
}
