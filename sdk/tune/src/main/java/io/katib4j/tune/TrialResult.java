package io.katib4j.tune;

import io.katib4j.KatibException;
import io.katib4j.Parameters;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.Values;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.Repeats;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Artifacts;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** One trial at one moment. Two are equal if they show the same trial in the same state. */
public final class TrialResult implements Parameters {
  private final Artifacts run;
  private final IntSupplier repeat;
  private final Study study;
  private final TrialRecord trial;
  private final Values values;

  TrialResult(Artifacts run, Snapshot snapshot, TrialRecord trial) {
    this(
        run,
        snapshot.study(),
        trial,
        () -> new Repeats(snapshot.study(), snapshot.trials()).of(trial));
  }

  TrialResult(Artifacts run, Study study, TrialRecord trial, IntSupplier repeat) {
    this.repeat = repeat;
    this.run = run;
    this.study = study;
    this.trial = trial;
    this.values = study.values(trial.parameters());
  }

  /** Returns the trial's name. */
  public String name() {
    return trial.name();
  }

  /** Returns its place in the order of creation, from 1. */
  public int number() {
    return trial.number();
  }

  /** Returns what its {@code trial.repeat()} was. */
  public int repeat() {
    return repeat.getAsInt();
  }

  /** Returns what its {@code trial.seed()} was. */
  public long seed() {
    return Repeats.seed(study, repeat());
  }

  /** Returns where it stood. */
  public TrialState state() {
    return trial.state();
  }

  /** Returns why it failed, stopped or waits; empty if there is nothing to say. */
  public String message() {
    return trial.message();
  }

  /**
   * Returns the value that stands for the objective, or NaN if the trial failed, has not ended, or
   * was stopped before it reported one.
   */
  public double objective() {
    return trial.objective(study.goal());
  }

  /** Returns the objective and the additional metrics that it reported, each by its strategy. */
  public Map<String, Double> metrics() {
    return Collections.unmodifiableMap(trial.values(study.goal()));
  }

  /**
   * Returns the objective, and the additional metrics as they stood at the step that it is taken
   * from: such as the f1 of the epoch with the best accuracy. It leaves out those that had no value
   * then, and all for a trial of format 1 or of a hand-written Experiment.
   */
  public Map<String, Double> metricsAtObjective() {
    return Collections.unmodifiableMap(trial.valuesAtObjective(study.goal()));
  }

  /**
   * Returns the latest value of each declared metric while the trial runs, on any backend, and
   * otherwise none. They are no result yet.
   */
  public Map<String, Double> latestMetrics() {
    return Collections.unmodifiableMap(Latest.of(trial));
  }

  /** Returns how long it ran, or has been running. */
  public Duration duration() {
    return trial.duration();
  }

  /** Returns the active parameters as text, in the order they were declared. */
  @Override
  public Map<String, String> parameters() {
    return Collections.unmodifiableMap(trial.parameters());
  }

  /** Returns the experiment's constants as text. */
  public Map<String, String> constants() {
    return Collections.unmodifiableMap(study.constants());
  }

  @Override
  public boolean has(String name) {
    return values.has(name);
  }

  /**
   * Returns whether it has an objective, and meets every constraint. Its message names those that
   * it breaks.
   */
  public boolean isFeasible() {
    return Judge.isFeasible(study.goal(), trial);
  }

  @Override
  public String getString(String name) {
    return values.getString(name);
  }

  /**
   * Returns the finite values of any metric that the trial reported, with their steps, oldest
   * first. While it runs, those so far.
   *
   * @throws KatibException if they cannot be read, with what is missing
   */
  public List<MetricPoint> history(String metric) {
    return run.history(trial, Names.checkStorable("metric name", metric));
  }

  /**
   * Returns the {@link #history} of every metric that the trial reported, declared or not, in order
   * of name.
   *
   * @throws KatibException if they cannot be read, with what is missing
   */
  public Map<String, List<MetricPoint>> histories() {
    return run.histories(trial);
  }

  /**
   * Returns what the trial's JVM has printed. Empty for an in-process trial, which prints as usual.
   */
  public String log() {
    return run.log(trial, 0);
  }

  /**
   * Returns what one of the trial's workers has printed. {@link #log()} is that of rank 0.
   *
   * @throws IllegalArgumentException if the trial has no worker of that rank
   */
  public String log(int rank) {
    int workers = study.resources().workers();
    if (rank < 0 || rank >= workers) {
      throw new IllegalArgumentException(
          "The rank is " + rank + ", but those of " + name() + " are 0 to " + (workers - 1) + ".");
    }
    return run.log(trial, rank);
  }

  /** Passes each line of the log to {@code lines} as it is written, until the trial ends. */
  public void followLog(Consumer<String> lines) {
    try {
      run.followLog(trial, Checks.notNull("lines", lines));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KatibException("Following the log of " + name() + " was interrupted.", e);
    }
  }

  /**
   * Returns the folder with what the trial wrote to its own {@code outputDirectory()}. On a cluster
   * each call copies it from the claim to the trial's one temporary folder, which is removed when
   * this JVM exits. {@link #copyOutputTo} makes a copy that lasts.
   *
   * @throws KatibException if the output cannot be had, with the reason
   */
  public Path outputDirectory() {
    return run.output(trial);
  }

  /**
   * Copies what the trial wrote to its own {@code outputDirectory()} into a folder, which is made
   * if need be. Files of the same names are replaced, once all has arrived; other files stay.
   *
   * @return {@code folder}
   * @throws KatibException if the output cannot be had or written, with the reason
   */
  public Path copyOutputTo(Path folder) {
    run.copyOutput(trial, Disk.absolute(Checks.notNull("folder", folder)));
    return folder;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TrialResult that
        && trial.equals(that.trial)
        && study.goal().equals(that.study.goal())
        && study.constants().equals(that.study.constants());
  }

  @Override
  public int hashCode() {
    return trial.hashCode();
  }

  @Override
  public String toString() {
    return Text.trial(trial, study.goal());
  }
}
