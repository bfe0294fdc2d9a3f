package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Log;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.proto.Observation;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.search.Searcher;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs an experiment until it ends or is stopped. One thread makes every decision and every write;
 * other threads reach it through a queue that holds at most a few events per running trial.
 */
final class Scheduler {
  private final Archive archive;
  private final Launcher launcher;
  private final Closeable lock;
  private final Ledger ledger;
  private final Searcher searcher;
  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
  private final Deque<TrialRecord> interrupted = new ArrayDeque<>();
  private final Map<Integer, Attempt> running = new HashMap<>();
  private final CountDownLatch ended = new CountDownLatch(1);
  private boolean accepting = true;
  private volatile boolean stopping;
  private volatile @Nullable Snapshot last;

  /** Takes over the lock and the launcher, and closes both when it ends. */
  Scheduler(Snapshot stored, Archive archive, Launcher launcher, Closeable lock) {
    this.archive = archive;
    this.launcher = launcher;
    this.lock = lock;
    this.ledger = new Ledger(stored.study(), stored.trials());
    this.searcher = new Searcher(stored.study());
    for (TrialRecord trial : stored.trials()) {
      searcher.adopt(trial.parameters());
      if (trial.state().isFinished()) {
        tell(trial);
        launcher.recall(trial);
      } else {
        interrupted.add(trial);
      }
    }
  }

  void start() {
    // Not a daemon: a program that forgets to wait still gets its results stored.
    Thread thread = new Thread(null, this::run, "katib4j-scheduler", 0, false);
    thread.setDaemon(false);
    thread.start();
  }

  Snapshot snapshot() {
    Snapshot end = last;
    return end != null
        ? end
        : new Snapshot(
            ledger.study(), ExperimentState.RUNNING, "", ledger.trials(), List.of(), null);
  }

  boolean hasEnded() {
    return last != null;
  }

  void awaitEnd(Duration wait) throws InterruptedException {
    ended.await(wait.toNanos(), NANOSECONDS);
  }

  /** Returns what a running trial has reported so far, or null if it is not running. */
  @Nullable List<Observation> liveRows(TrialRecord trial) {
    return launcher.rows(trial);
  }

  /** Changes the budget, and returns false if the experiment had already decided to end. */
  synchronized boolean setBudget(Budget budget) {
    if (accepting) {
      ledger.setBudget(budget);
      events.add(() -> archive.saveExperiment(ledger.study(), ExperimentState.RUNNING, ""));
    }
    return accepting;
  }

  /** Starts to end the running trials, without recording them. */
  void askToStop() {
    stopping = true;
    events.add(() -> {});
  }

  /** Does the same, and waits until they are gone. */
  void stop() {
    askToStop();
    boolean interruptedHere = Thread.interrupted();
    try {
      awaitEnd(Duration.ofSeconds(30));
    } catch (InterruptedException e) {
      interruptedHere = true;
    }
    if (interruptedHere) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    Ledger.Ending ending = null;
    String obstacle = null;
    try {
      ending = loop();
      if (ending != null) {
        archive.saveExperiment(ledger.study(), ending.state(), ending.message());
      }
    } catch (IOException | InterruptedException | RuntimeException | Error e) {
      obstacle =
          "The experiment "
              + ledger.study().name()
              + " cannot go on: "
              + e
              + ". Its finished trials are kept. Mend the"
              + " cause, such as a full disk, and call resume().";
      Log.warn(obstacle);
    } finally {
      synchronized (this) {
        accepting = false;
      }
      try (lock) {
        launcher.close();
      } catch (IOException | RuntimeException e) {
        Log.warn("Cannot release the experiment " + ledger.study().name() + ": " + e);
      }
      Snapshot cut = Archive.interrupted(ledger.study(), ledger.trials());
      last =
          ending != null && obstacle == null
              ? new Snapshot(
                  cut.study(), ending.state(), ending.message(), cut.trials(), List.of(), null)
              : new Snapshot(
                  cut.study(),
                  cut.state(),
                  requireNonNullElse(obstacle, cut.message()),
                  cut.trials(),
                  List.of(),
                  obstacle);
      ended.countDown();
    }
  }

  private Ledger.@Nullable Ending loop() throws IOException, InterruptedException {
    while (!stopping) {
      Ledger.Ending ending;
      synchronized (this) {
        ending = ledger.ending(searcher.isExhausted());
        if (ending != null && running.isEmpty() && interrupted.isEmpty()) {
          accepting = false;
          return ending;
        }
      }
      // An ending lets running trials finish, and so also those that were cut short.
      if ((ending == null || !interrupted.isEmpty()) && startOne()) {
        continue;
      }
      Event event = events.poll(killOverdue(), NANOSECONDS);
      if (event != null && !stopping) {
        event.handle();
      }
    }
    return null;
  }

  private boolean startOne() throws IOException {
    Study study = ledger.study();
    if (running.size() >= study.budget().parallelTrials()) {
      return false;
    }
    TrialRecord again = interrupted.poll();
    if (again == null && (ledger.size() >= study.budget().maxTrials() || searcher.isExhausted())) {
      return false;
    }
    int number = again != null ? again.number() : ledger.nextNumber();
    TrialRecord trial =
        TrialRecord.open(
            number,
            study.name() + "-t" + number,
            TrialState.RUNNING,
            "",
            again != null ? again.parameters() : searcher.ask(),
            System.currentTimeMillis());
    archive.saveTrial(trial, List.of());
    ledger.put(trial);
    launch(trial, 1);
    return true;
  }

  private void launch(TrialRecord trial, int attempt) throws IOException {
    Consumer<String> kill =
        launcher.start(
            trial,
            ledger.study().budget().parallelTrials(),
            outcome -> events.add(() -> finish(trial, attempt, outcome)));
    running.put(trial.number(), new Attempt(kill));
  }

  private void finish(TrialRecord trial, int attempt, Launcher.Outcome outcome) throws IOException {
    running.remove(trial.number());
    String failure = outcome.failure();
    if (failure != null && attempt <= ledger.study().limits().retries()) {
      launch(trial, attempt + 1);
      return;
    }
    Map<String, MetricSummary> metrics = MetricSummary.of(outcome.rows());
    MetricSummary mark = metrics.get(TrialPlan.STOPPED_METRIC);
    metrics.keySet().retainAll(failure == null ? ledger.study().goal().tracked() : List.of());
    TrialState state =
        failure != null
            ? TrialState.FAILED
            : mark != null ? TrialState.EARLY_STOPPED : TrialState.SUCCEEDED;
    String message = failure != null ? failure : mark != null ? TrialRecord.stoppedAt(mark) : "";
    if (attempt > 1) {
      message = (message + "\nThis was attempt " + attempt + ".").strip();
    }
    TrialRecord done =
        new TrialRecord(
            trial.number(),
            trial.name(),
            state,
            message,
            trial.parameters(),
            metrics,
            trial.startedMillis(),
            System.currentTimeMillis(),
            outcome.rungs());
    try {
      archive.saveTrial(done, outcome.rows());
    } catch (IOException e) {
      throw new IOException(
          "cannot store "
              + done.name()
              + ", which gave "
              + done.values(ledger.study().goal())
              + " for "
              + done.parameters()
              + ": "
              + e,
          e);
    }
    ledger.put(done);
    tell(done);
  }

  private void tell(TrialRecord trial) {
    Goal goal = ledger.study().goal();
    searcher.tell(trial.parameters(), goal.loss(trial.objective(goal)));
  }

  /**
   * Ends the attempts that have outlived their timeout, and returns the nanoseconds to the next.
   */
  private long killOverdue() {
    Long timeout = ledger.study().limits().trialTimeoutMillis();
    long next = SECONDS.toNanos(1);
    if (timeout == null) {
      return next;
    }
    for (Attempt attempt : running.values()) {
      long left = MILLISECONDS.toNanos(timeout) - (System.nanoTime() - attempt.startedNanos);
      if (left > 0) {
        next = Math.min(next, left);
      } else if (!attempt.killed) {
        attempt.killed = true;
        attempt.kill.accept(Deaths.timedOut(timeout));
      }
    }
    return next;
  }

  private interface Event {
    void handle() throws IOException;
  }

  private static final class Attempt {
    final Consumer<String> kill;
    final long startedNanos = System.nanoTime();
    boolean killed;

    Attempt(Consumer<String> kill) {
      this.kill = kill;
    }
  }
}
