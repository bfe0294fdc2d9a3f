package io.katib4j.internal.trial;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.internal.Address;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.Parameters;
import io.katib4j.internal.crew.Crew;
import io.katib4j.internal.report.Journal;
import io.katib4j.internal.report.Recorder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@link Trial} that an objective is given, and the verdict on its run. */
public final class RunningTrial implements Trial {
  private final String name;
  private final Parameters parameters;
  private final Recorder reporter;
  private final Map<String, Path> files;
  private final Carryover carryover;
  private final Object asking = new Object();
  private final List<Runnable> lastTasks = new CopyOnWriteArrayList<>();
  private volatile Crew crew = Crew.alone(Address.LOOPBACK);
  private volatile IntSupplier attempt = () -> 1;
  private volatile BooleanSupplier stopper = () -> false;
  private volatile boolean stopped;
  private volatile @Nullable String objectiveMetric;

  /**
   * Makes a trial.
   *
   * @param output names the output folder, which is created when the objective first asks for it
   */
  public RunningTrial(
      String name,
      Map<String, String> values,
      Recorder reporter,
      Map<String, Path> files,
      Supplier<Path> output) {
    this(name, new Parameters(values), reporter, files, output);
  }

  /** Makes a trial whose parameters may have conditions. */
  public RunningTrial(
      String name,
      Parameters parameters,
      Recorder reporter,
      Map<String, Path> files,
      Supplier<Path> output) {
    this.name = name;
    this.parameters = parameters;
    this.reporter = reporter;
    this.files = files;
    this.carryover = new Carryover(output, reporter);
  }

  /** Returns the name of the first objective, or null if no experiment runs this trial. */
  public @Nullable String objectiveMetric() {
    return objectiveMetric;
  }

  /** Sets what answers {@link #shouldStop}. Its first true is final. */
  public void stopWhen(BooleanSupplier stopper) {
    this.stopper = stopper;
  }

  /** Sets what gives the attempt's number, which may have to wait for it. */
  public void numberedBy(IntSupplier attempt) {
    this.attempt = attempt;
  }

  /** Makes this one of several workers. */
  public void join(Crew crew) {
    this.crew = crew;
  }

  /** Returns the record of this attempt's points, which an interruption must write out. */
  public Journal journal() {
    return carryover.journal;
  }

  /** Makes the points so far last, and returns what a checkpoint stores for {@link #goOnFrom}. */
  public long checkpointMark() {
    carryover.folder();
    journal().write();
    return System.currentTimeMillis() * 1000;
  }

  /** Takes the earlier attempts' points up to a checkpoint's mark for this attempt's history. */
  public void goOnFrom(long mark) {
    carryover.goOn(mark);
  }

  /** Adds a task, such as a listener's last report, to run before the objective is judged. */
  public void whenObjectiveReturns(Runnable task) {
    lastTasks.add(task);
  }

  /** Runs the objective and then its last tasks. A thrown stop marks it as stopped. */
  public void call(Objective objective) throws Exception {
    try {
      objective.run(this);
    } catch (Exception e) {
      if (!Failures.isStop(e)) {
        throw e;
      }
      stopped = true;
    }
    lastTasks.forEach(Runnable::run);
  }

  /**
   * Runs the objective, stores its metrics, and waits for the other workers.
   *
   * @return why the trial failed, or null if it did not
   */
  public @Nullable String run(Objective objective, TrialPlan plan, RungBoard board) {
    objectiveMetric = plan.objectiveMetric;
    return crew.finish(crew.rank() == 0 ? lead(objective, plan, board) : follow(objective, plan));
  }

  private @Nullable String follow(Objective objective, TrialPlan plan) {
    if (plan.stopRule != null) {
      stopWhen(() -> crew.agree(() -> false));
    }
    try {
      call(objective);
      return null;
    } catch (Throwable e) {
      return Failures.describe("The objective threw ", e);
    }
  }

  private @Nullable String lead(Objective objective, TrialPlan plan, RungBoard board) {
    StopRule rule = plan.stopRule;
    EarlyStopper early = rule == null ? null : new EarlyStopper(rule, board);
    if (early != null) {
      stopWhen(() -> crew.agree(early::shouldStop));
    }
    Steps steps = new Steps(plan.pick);
    plan.additional.forEach(metric -> reporter.observe(metric, steps.follow(metric)));
    reporter.observeSteps(
        plan.objectiveMetric,
        value -> {
          steps.objective(value);
          if (early != null) {
            early.accept(value);
          }
        });
    carryover.follow(plan.objectiveMetric, early == null ? () -> {} : early::tookOver);
    String failure;
    try {
      try {
        call(objective);
      } finally {
        journal().close();
      }
      failure = Shortfalls.of(plan, steps, reporter.names(), stopped);
      if (early != null) {
        early.shareRemaining();
      }
      if (failure == null) {
        mark(steps);
      }
    } catch (Throwable e) {
      failure = Failures.describe("The objective threw ", e);
    }
    try {
      reporter.finish();
    } catch (KatibException e) {
      failure = failure == null ? e.getMessage() : failure + "\n" + e.getMessage();
    }
    return failure;
  }

  private void mark(Steps steps) {
    if (stopped) {
      reporter.reportMetric(TrialMarks.STOPPED, steps.count());
    }
    if (steps.divergedAt() != 0) {
      reporter.reportMetric(TrialMarks.DIVERGED, steps.divergedAt());
    }
    steps
        .atObjective()
        .forEach(
            (metric, value) -> {
              if (Double.isFinite(value)) {
                reporter.reportMetric(TrialMarks.atObjective(metric), (double) value);
              }
            });
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Map<String, String> parameters() {
    return parameters.asMap();
  }

  @Override
  public double getDouble(String name) {
    return parameters.getDouble(name);
  }

  @Override
  public int getInt(String name) {
    return parameters.getInt(name);
  }

  @Override
  public long getLong(String name) {
    return parameters.getLong(name);
  }

  @Override
  public String getString(String name) {
    return parameters.getString(name);
  }

  @Override
  public boolean getBoolean(String name) {
    return parameters.getBoolean(name);
  }

  @Override
  public <E extends Enum<E>> E getEnum(String name, Class<E> type) {
    return parameters.getEnum(name, type);
  }

  @Override
  public void reportMetrics(Map<String, ? extends Number> metrics) {
    reporter.reportMetrics(metrics);
  }

  @Override
  public void reportMetric(String name, double value) {
    reporter.reportMetric(name, value);
  }

  @Override
  public void reportMetric(String name, float value) {
    reporter.reportMetric(name, value);
  }

  @Override
  public void reportMetric(String name, long value) {
    reporter.reportMetric(name, value);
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
    return carryover.folder();
  }

  @Override
  public int attempt() {
    int number = attempt.getAsInt();
    if (number > 1) {
      carryover.goOn(null);
    }
    return number;
  }

  @Override
  public int rank() {
    return crew.rank();
  }

  @Override
  public List<String> peers() {
    return crew.peers();
  }

  @Override
  public String toString() {
    return name + parameters.asMap();
  }
}
