package io.katib4j.internal.trial;

import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Current;
import io.katib4j.internal.Names;
import io.katib4j.internal.Values;
import io.katib4j.internal.program.Dialect;
import io.katib4j.internal.report.Forwarding;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.TrialReporter;
import io.katib4j.internal.workers.WorkerGroup;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The {@link Trial} that an objective is given, and the verdict on its run. */
public final class RunningTrial extends Forwarding implements Trial {
  /** The metric that a returned score is where no experiment names it. */
  public static final String UNNAMED_SCORE = "score";

  private final String name;
  private final Values values;
  private final Recorder reporter;
  private final Map<String, Path> files;
  private final Output output;
  private final int attempt;
  private final WorkerGroup group;
  private final RepeatSeed draw;
  private final StopTasks stopTasks;
  private final Object asking = new Object();
  private final List<Runnable> lastTasks = new CopyOnWriteArrayList<>();

  /** What keeps the history. Null unless this is rank 0 of an experiment's trial. */
  private volatile @Nullable TrialReporter history;

  private volatile BooleanSupplier stopper = () -> false;
  private volatile boolean stopped;
  private volatile @Nullable Scoring scoring;
  private volatile @Nullable Dialect dialect;
  private volatile @Nullable Objective called;
  private volatile boolean stopsEarly;
  private volatile boolean late;
  private volatile boolean scored;
  private volatile @Nullable Double score;

  /** Makes one worker's trial. Rank 0's {@code reporter} is a {@link TrialReporter}. */
  public RunningTrial(
      String name,
      Values values,
      Recorder reporter,
      Map<String, Path> files,
      Output output,
      int attempt,
      WorkerGroup group,
      RepeatSeed draw,
      StopTasks stopTasks) {
    this.draw = draw;
    this.stopTasks = stopTasks;
    this.name = name;
    this.values = values;
    this.reporter = reporter;
    this.files = files;
    this.output = output;
    this.attempt = attempt;
    this.group = group;
  }

  /** Notes that code is about to run which returns its score. */
  public void expectScore() {
    scored = true;
    score = null;
    TrialReporter own = history;
    if (own != null) {
      own.expectScore();
    }
  }

  /** Reports the score that was returned, through {@code given}, as what stands. */
  public void score(double value, Trial given) {
    given.reportMetric(objectiveMetric(), value);
    score = value;
  }

  /** Returns how its experiment scores it, or null if it has none. */
  public @Nullable Scoring scoring() {
    return scoring;
  }

  public @Nullable Dialect dialect() {
    return dialect;
  }

  /** Returns whether that is its whole objective. */
  public boolean runs(Objective objective) {
    return objective.equals(called);
  }

  /** Runs its whole objective from within a wrapper. */
  void runWrapped(Objective objective) throws Exception {
    called = objective;
    objective.run(this);
  }

  /** Returns whether a rule may stop it. */
  public boolean stopsEarly() {
    return stopsEarly;
  }

  /** Asks as {@link #shouldStop} does, but leaves it to {@link #markStopped} to act on it. */
  public boolean isBehind() {
    synchronized (asking) {
      return stopped || stopper.getAsBoolean();
    }
  }

  /** Notes that it had finished by the time it was found to be behind. */
  public void markLate() {
    late = true;
  }

  public void markStopped() {
    stopped = true;
  }

  public Map<String, Path> files() {
    return files;
  }

  private String objectiveMetric() {
    Scoring known = scoring;
    return known == null ? UNNAMED_SCORE : known.objective;
  }

  /** Returns the last step of a metric in this trial's history, or 0. */
  public long lastStep(String metric) {
    return reporter instanceof TrialReporter
        ? ((TrialReporter) reporter).journal().lastStep(metric)
        : 0;
  }

  /** Sets what answers {@link #shouldStop}. Its first true is final. */
  public void stopWhen(BooleanSupplier stopper) {
    this.stopper = stopper;
    stopsEarly = true;
  }

  /** Adds a task, such as a listener's last report, to run before the objective is judged. */
  public void whenObjectiveReturns(Runnable task) {
    lastTasks.add(task);
  }

  /** Runs the objective and then its last tasks. A thrown stop marks it as stopped. */
  public void call(Objective objective) throws Exception {
    called = objective;
    try {
      objective.run(this);
    } catch (Exception e) {
      if (!Failures.isStop(e)) {
        throw e;
      }
      stopped = true;
    } finally {
      stopTasks.discard();
    }
    lastTasks.forEach(Runnable::run);
  }

  /** Makes it a trial of an experiment. It comes before any code of the user's. */
  public void join(TrialPlan plan) {
    scoring = plan.scoring;
    dialect = plan.dialect;
    TrialReporter own = group.rank() == 0 ? (TrialReporter) reporter : null;
    history = own;
    // A repeat on a hard fold would look as if it were behind.
    if (plan.decisions.length > 0 && draw.repeat == 0) {
      stopWhen(() -> group.agree(() -> own != null && own.shouldStop()));
    }
  }

  /**
   * Runs the objective, stores its metrics, and waits for the other workers.
   *
   * @return why the trial failed, or null if it did not
   */
  public @Nullable String run(Objective objective, TrialPlan plan) {
    TrialReporter own = history;
    String failure;
    try {
      call(objective);
      failure =
          own == null
              ? null
              : plan.scoring.conclude(
                  own.journal(), stopped, own.missedDecisions() + (late ? 1 : 0), scored, score);
    } catch (Throwable e) {
      failure = Failures.describe("The objective threw ", e);
    }
    try {
      reporter.finish();
    } catch (KatibException e) {
      failure = failure == null ? e.getMessage() : failure + "\n" + e.getMessage();
    }
    return group.finish(failure);
  }

  @Override
  protected MetricsReporter target() {
    return reporter;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Map<String, String> parameters() {
    return values.parameters();
  }

  @Override
  public String getString(String name) {
    return values.getString(name);
  }

  @Override
  public boolean shouldStop() {
    synchronized (asking) {
      if (!stopped && stopper.getAsBoolean()) {
        stopped = true;
      }
      return stopped;
    }
  }

  @Override
  public Path file(String name) {
    Path path = files.get(Checks.notNull("The file name", name));
    if (path == null) {
      throw new IllegalArgumentException(
          "There is no file "
              + Names.quote(name)
              + ". The files are "
              + files.keySet()
              + "."
              + Names.suggestion(name, files.keySet())
              + " Add one to the spec with file(name, path).");
    }
    return path;
  }

  @Override
  public Path outputDirectory() {
    Path folder = output.folder();
    TrialReporter own = history;
    if (own != null) {
      // Whatever is saved there, a later attempt needs the points that go with it.
      own.keepOnDisk();
    }
    return folder;
  }

  @Override
  public void checkpoint() {
    TrialReporter own = history;
    if (own != null) {
      output.checkpoint(own);
    }
  }

  @Override
  public int attempt() {
    return attempt;
  }

  @Override
  public int repeat() {
    return draw.repeat;
  }

  @Override
  public long seed() {
    return draw.seed;
  }

  @Override
  public void onStop(Runnable task) {
    stopTasks.add(wrap(task));
  }

  @Override
  public int rank() {
    return group.rank();
  }

  @Override
  public List<String> peers() {
    return group.peers();
  }

  @Override
  public Runnable wrap(Runnable task) {
    Checks.notNull("task", task);
    return () -> {
      Current.Scope scope = Current.enter(reporter, this);
      try (scope) {
        task.run();
      }
    };
  }

  @Override
  public <T> Callable<T> wrap(Callable<T> task) {
    Checks.notNull("task", task);
    return () -> {
      Current.Scope scope = Current.enter(reporter, this);
      try (scope) {
        return task.call();
      }
    };
  }

  @Override
  public String toString() {
    return name + values.parameters();
  }
}
