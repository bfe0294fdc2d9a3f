package io.katib4j.tune;

import static java.util.stream.Collectors.joining;

import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.Objective;
import io.katib4j.internal.Checks;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.display.ProgressTracker;
import io.katib4j.tune.internal.display.ProgressView;
import io.katib4j.tune.internal.display.Update;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.page.LiveFile;
import io.katib4j.tune.internal.page.LiveReport;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.search.StudyCheck;
import io.katib4j.tune.internal.spec.Budget;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * An experiment, running or finished, on any backend. Once it has been deleted, what reads or
 * changes it throws {@link io.katib4j.ExperimentNotFoundException}.
 *
 * <p>A local experiment that another process or client is running can be watched, stopped and given
 * another budget. A change returns once that process has taken it. If it has not within 10 seconds,
 * the change is withdrawn with a {@link KatibTimeoutException}. A process of a release that takes
 * no requests gives an {@link io.katib4j.ExperimentLockedException}. If nobody runs it, a change of
 * budget resumes it in this process.
 */
public final class Experiment {
  private static final Duration TICK = Duration.ofMillis(200);

  private final Run run;
  private final ProgressTracker tracker;
  private final List<Listener> listeners = new CopyOnWriteArrayList<>();
  private final Map<LiveFile, LiveReport> reports = new ConcurrentHashMap<>();
  private volatile boolean quiet;

  Experiment(Run run) {
    this.run = run;
    this.tracker = new ProgressTracker(run.clock());
  }

  /** Returns the experiment's name. */
  public String name() {
    return run.name();
  }

  /** Turns off the progress that {@link #await} prints, as {@code KATIB4J_PROGRESS=false} does. */
  public Experiment quiet() {
    quiet = true;
    return this;
  }

  /**
   * Calls {@code listener} whenever progress changes during {@link #await}, on the waiting thread.
   */
  public Experiment onProgress(Consumer<Progress> listener) {
    listeners.add(
        new Listener(Checks.notNull("listener", listener), new ProgressTracker(run.clock())));
    return this;
  }

  /**
   * Writes the report over an {@code .html} file now, and keeps it current from a daemon thread
   * until the experiment ends or the client closes. An open page follows within seconds, through
   * {@code FILE.live.css} beside it, and says when its writer has gone.
   *
   * <p>By the time that {@link #await}, {@link #stop} or {@link #result} tells of the end, the file
   * holds {@link ExperimentResult#toHtml}. It is live again if this object resumes the experiment
   * or raises its budget. A later failure to write is a warning, and the search goes on.
   *
   * @throws IllegalArgumentException if the name does not end with {@code .html}
   * @throws KatibException if the file cannot be written, or is the live report of another
   *     experiment; the experiment runs on
   */
  public Experiment liveReport(Path file) {
    reports
        .computeIfAbsent(
            LiveFile.checked(Checks.notNull("file", file)).freeFor(name()),
            each -> new LiveReport(run, each))
        .start();
    return this;
  }

  /**
   * Shows progress until the experiment and all its trials have ended. An experiment that ends
   * because trials failed is returned, not thrown: see {@link ExperimentResult#state}.
   *
   * @throws KatibException if the experiment cannot go on, or the thread is interrupted
   */
  public ExperimentResult await() {
    return await(ChronoUnit.FOREVER.getDuration());
  }

  /**
   * Like {@link #await()}, with a limit.
   *
   * @throws KatibTimeoutException when the time is up; the experiment runs on
   */
  public ExperimentResult await(Duration timeout) {
    long deadline = run.clock().nanos() + Checks.positive("timeout", timeout).toNanos();
    tracker.restart();
    listeners.forEach(listener -> listener.tracker().restart());
    try (ProgressView view = quiet ? ProgressView.NONE : ProgressView.forThisProcess()) {
      for (Duration wait = Duration.ZERO; ; ) {
        Snapshot snapshot = run.poll(wait);
        Update update = tracker.next(snapshot);
        view.show(update);
        for (Listener listener : listeners) {
          Update own = listener.tracker().next(snapshot);
          if (own.changed()) {
            listener.consumer().accept(new Progress(run, own));
          }
        }
        settle(snapshot);
        if (snapshot.obstacle() != null) {
          throw new KatibException(snapshot.obstacle());
        }
        if (snapshot.state() != ExperimentState.RUNNING) {
          return new ExperimentResult(run, snapshot);
        }
        long left = deadline - run.clock().nanos();
        if (left <= 0) {
          throw new KatibTimeoutException(
              "Gave up waiting after "
                  + Text.duration(timeout)
                  + ". "
                  + update.summary()
                  + ". "
                  + snapshot.notes().stream().map(note -> note + " ").collect(joining())
                  + stillThere());
        }
        wait = Duration.ofNanos(Math.min(left, TICK.toNanos()));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KatibException("The wait was interrupted. " + stillThere(), e);
    }
  }

  /** Returns the results so far, without waiting. */
  public ExperimentResult result() {
    Snapshot snapshot = run.snapshot();
    settle(snapshot);
    return new ExperimentResult(run, snapshot);
  }

  /** Changes the number of trials. A larger one restarts an experiment that had used them up. */
  public Experiment setMaxTrials(int count) {
    return changeBudget(now -> now.withMaxTrials(count));
  }

  /** Changes how many trials run at once. */
  public Experiment setParallelTrials(int count) {
    return changeBudget(now -> now.withParallelTrials(count));
  }

  /** Changes how many trials may fail. */
  public Experiment setMaxFailedTrials(int count) {
    return changeBudget(now -> now.withMaxFailedTrials(count));
  }

  /**
   * Changes the time budget, which includes the time already spent. A larger one restarts an
   * experiment that had used it up, if it has trials left.
   */
  public Experiment setTimeBudget(Duration budget) {
    long millis = Math.max(1, Checks.positive("budget", budget).toMillis());
    return changeBudget(now -> now.withTime(millis));
  }

  /**
   * Ends the running trials and starts no more. All results are kept, and the experiment is {@link
   * ExperimentState#INTERRUPTED} until {@link #resume}. Does nothing to a finished experiment.
   *
   * @throws KatibTimeoutException if its trials do not end in time, or the process that runs it
   *     does not answer
   * @throws io.katib4j.ExperimentLockedException if it is a local experiment, and the process that
   *     runs it takes no requests
   */
  public Experiment stop() {
    run.stop();
    reports.values().forEach(LiveReport::settle);
    return this;
  }

  /**
   * Carries on with an {@link ExperimentState#INTERRUPTED} experiment, using the code stored with
   * it. Trials that were cut short run again. Does nothing to a running or finished experiment.
   *
   * @throws io.katib4j.ExperimentLockedException if another process is running it
   */
  public Experiment resume() {
    run.resume();
    reports.values().forEach(LiveReport::restart);
    return this;
  }

  /**
   * Like {@link #resume()}, for an experiment of {@link KatibClient#inProcess(Path)}, whose code is
   * not stored. Later changes of the budget use this objective too.
   *
   * @throws IllegalStateException if it is of another kind of client
   */
  public Experiment resume(Objective objective) {
    run.use(Checks.notNull("objective", objective));
    return resume();
  }

  /** Returns the parameters that the algorithm has proposed so far, oldest first. */
  public List<Map<String, String>> suggestions() {
    return run.suggestions();
  }

  /** Returns what has happened to the experiment and its trials, a line each, oldest first. */
  public List<String> events() {
    return run.events();
  }

  @Override
  public String toString() {
    return "Experiment " + name();
  }

  Experiment changeBudget(UnaryOperator<Budget> change) {
    List<TrialRecord> trials = run.glance().trials();
    run.setBudget(
        study -> {
          Budget budget = change.apply(study.budget());
          List<String> problems =
              new ArrayList<>(StudyCheck.budgetProblems(study.withBudget(budget)));
          if (budget.maxTrials() != study.budget().maxTrials()
              || !Objects.equals(budget.timeMillis(), study.budget().timeMillis())) {
            Optional.ofNullable(Ending.whyNotBudget(study.withBudget(budget), trials))
                .ifPresent(problems::add);
          }
          StudyCheck.refuse("The new budget of " + name(), problems);
          if (!Objects.equals(budget.timeMillis(), study.budget().timeMillis())
              && trials.size() >= budget.maxTrials()) {
            Notices.say(
                name()
                    + " has started all its trials, so more time alone runs none. Raise "
                    + Advice.MAX_TRIALS
                    + " too.");
          }
          return budget;
        });
    reports.values().forEach(LiveReport::restart);
    return this;
  }

  private void settle(Snapshot snapshot) {
    if (snapshot.state() != ExperimentState.RUNNING) {
      reports.values().forEach(LiveReport::settle);
    }
  }

  private String stillThere() {
    return "The experiment runs on: " + Advice.AWAIT_AGAIN.of(name()) + ".";
  }

  private record Listener(Consumer<Progress> consumer, ProgressTracker tracker) {}
}
