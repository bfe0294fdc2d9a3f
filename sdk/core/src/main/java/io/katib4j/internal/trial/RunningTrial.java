package io.katib4j.internal.trial;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.Parameters;
import io.katib4j.internal.report.Recorder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@link Trial} that an objective is given, and the verdict on its run. */
public final class RunningTrial implements Trial {
  private final String name;
  private final Parameters parameters;
  private final Recorder reporter;
  private final Map<String, Path> files;
  private final Supplier<Path> output;
  private final List<Runnable> lastTasks = new CopyOnWriteArrayList<>();
  private @Nullable Path outputDirectory;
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
    this.output = output;
  }

  /** Returns the name of the first objective, or null if no experiment runs this trial. */
  public @Nullable String objectiveMetric() {
    return objectiveMetric;
  }

  /** Sets what answers {@link #shouldStop}. Its first true is final. */
  public void stopWhen(BooleanSupplier stopper) {
    this.stopper = stopper;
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
   * Runs the objective and stores its metrics.
   *
   * @return why the trial failed, or null if it did not
   */
  public @Nullable String run(Objective objective, TrialPlan plan, RungBoard board) {
    objectiveMetric = plan.objectiveMetric;
    StopRule rule = plan.stopRule;
    EarlyStopper early = rule == null ? null : new EarlyStopper(rule, board);
    if (early != null) {
      stopWhen(early::shouldStop);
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
    String failure;
    try {
      call(objective);
      failure = checkObjective(plan, steps);
      if (failure == null) {
        failure = checkRequired(plan, steps);
      }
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

  /** An older value must not stand in for one that was not finite, and so was never sent. */
  private @Nullable String checkRequired(TrialPlan plan, Steps steps) {
    List<String> reported = reporter.names();
    for (String metric : plan.required) {
      String subject = "An objective or a constraint needs the metric " + Names.quote(metric);
      if (!stopped && !reported.contains(metric)) {
        return subject + ", which was never reported." + Names.suggestion(metric, reported);
      }
      Steps.Pick pick = plan.picks.get(metric);
      if (pick == null
          ? !Double.isFinite(steps.atObjective().getOrDefault(metric, 0.0))
          : pick == Steps.Pick.LATEST && steps.endedNotFinite(metric)) {
        return subject + ", which was NaN or infinite at the step that counts.";
      }
    }
    return null;
  }

  private @Nullable String checkObjective(TrialPlan plan, Steps steps) {
    String metric = plan.objectiveMetric;
    if (steps.wasEverFinite()) {
      return plan.pick != Steps.Pick.LATEST || steps.divergedAt() == 0
          ? null
          : "The trial diverged: from step "
              + steps.divergedAt()
              + " on, the objective metric "
              + Names.quote(metric)
              + " was NaN or infinite, and its latest value counts.";
    }
    List<String> reported = reporter.names();
    if (reported.contains(metric)) {
      return "The objective metric "
          + Names.quote(metric)
          + " was never finite: every value was NaN"
          + " or infinite. Training has probably diverged with these parameters.";
    }
    String nearest = Names.nearest(metric, reported);
    return "The objective metric "
        + Names.quote(metric)
        + " was never reported. "
        + (nearest != null
            ? "The nearest name that was reported is " + Names.quote(nearest) + "."
            : reported.isEmpty()
                ? "Nothing was."
                : "These were: " + reported.subList(0, Math.min(20, reported.size())) + ".")
        + " Call trial.reportMetric("
        + Names.quote(metric)
        + ", value) before the objective returns.";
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
    if (!stopped && stopper.getAsBoolean()) {
      stopped = true;
    }
    return stopped;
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
  public synchronized Path outputDirectory() {
    if (outputDirectory == null) {
      Path wanted = output.get();
      try {
        outputDirectory = Files.createDirectories(wanted);
      } catch (IOException e) {
        throw new KatibException(
            "Cannot create the trial's output folder "
                + wanted
                + ": "
                + e
                + ". Check its disk and permissions.",
            e);
      }
    }
    return outputDirectory;
  }

  @Override
  public String toString() {
    return name + parameters.asMap();
  }
}
