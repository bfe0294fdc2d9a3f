package io.katib4j;

import io.katib4j.internal.Current;
import io.katib4j.internal.program.EnvironmentParameters;
import io.katib4j.internal.report.Reporters;
import java.util.Map;
import java.util.Optional;

/**
 * Reports metrics from any training code, with no set-up.
 *
 * <p>Inside a trial the values go to that trial. Anywhere else they are printed. In a Kubeflow
 * Trainer job they also reach its status. A reporting call is safe from any thread and does not
 * wait for the network; what is pending is delivered when the JVM exits. {@link MetricSink} has the
 * rules, and {@link MetricsReporter} the settings.
 */
public final class Katib {
  private Katib() {}

  /**
   * Reports one value for each name.
   *
   * @throws IllegalArgumentException if a name or value is invalid; nothing is then recorded
   * @throws KatibException if the thread could be working for more than one trial; see {@link
   *     Trial#wrap(Runnable)}
   */
  public static void reportMetrics(Map<String, ? extends Number> metrics) {
    reporter().reportMetrics(metrics);
  }

  /** Reports one value. NaN and infinities are counted, warned about and left out. */
  public static void reportMetric(String name, double value) {
    reporter().reportMetric(name, value);
  }

  /** Reports one value with the digits of a float: {@code 0.1f} is sent as {@code 0.1}. */
  public static void reportMetric(String name, float value) {
    reporter().reportMetric(name, value);
  }

  /** Reports one whole number exactly. */
  public static void reportMetric(String name, long value) {
    reporter().reportMetric(name, value);
  }

  /**
   * Reports one value for each name, all at one step.
   *
   * @throws IllegalArgumentException if the step is negative, or a name or value is invalid
   */
  public static void reportMetrics(Map<String, ? extends Number> metrics, long step) {
    reporter().reportMetrics(metrics, step);
  }

  /**
   * Reports one value at a step, such as its epoch. Steps are 0 or more, and may skip. Without one,
   * a metric counts its own reports from 1. A {@code tune()} trial keeps the step; Katib's rows
   * have no field for it.
   */
  public static void reportMetric(String name, double value, long step) {
    reporter().reportMetric(name, value, step);
  }

  /** Reports one value at a step, with the digits of a float. */
  public static void reportMetric(String name, float value, long step) {
    reporter().reportMetric(name, value, step);
  }

  /** Reports one whole number at a step, exactly. */
  public static void reportMetric(String name, long value, long step) {
    reporter().reportMetric(name, value, step);
  }

  /**
   * Tells how far training has come, as {@link MetricsReporter#reportProgress} does.
   *
   * @throws IllegalArgumentException if {@code done} is negative, or {@code total} is below 1
   */
  public static void reportProgress(long done, long total) {
    reporter().reportProgress(done, total);
  }

  /**
   * Returns once everything reported so far is stored.
   *
   * @throws KatibException if that has not happened by the deadline
   */
  public static void flush() {
    reporter().flush();
  }

  /**
   * Returns the reporter that this thread's calls reach, for its counters or to hand to other
   * threads. It belongs to the trial or the process, so do not close it.
   */
  public static MetricsReporter reporter() {
    return Reporters.current();
  }

  /**
   * Returns the parameters of the trial that this code runs in: one of {@code tune()}, as a lambda
   * or as its {@link Objective#command}, or one of Kubeflow Trainer's OptimizationJob.
   *
   * @throws KatibException outside a trial, with the cause
   */
  public static Parameters parameters() {
    Trial trial = Current.trial();
    return trial != null ? trial : EnvironmentParameters.read(System.getenv());
  }

  /** Returns the {@code tune()} trial that this thread works for, if there is one. */
  public static Optional<Trial> currentTrial() {
    return Optional.ofNullable(Current.trial());
  }
}
