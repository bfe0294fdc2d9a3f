package io.katib4j;

import io.katib4j.internal.Checks;
import io.katib4j.internal.trial.WrappedPool;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;

/**
 * One run of an {@link Objective}: its parameters, its files and the way to report its metrics.
 *
 * <p>Safe for use from any thread.
 */
public interface Trial extends Parameters, MetricSink {
  /** Returns the trial's name, which is unique in its experiment. */
  String name();

  // Declared again, since a serializable method reference to an inherited method cannot be read
  // back by a class that was compiled when the method was here.

  @Override
  void reportMetrics(Map<String, ? extends Number> metrics);

  @Override
  void reportMetric(String name, double value);

  @Override
  void reportMetric(String name, float value);

  @Override
  void reportMetric(String name, long value);

  @Override
  void reportMetrics(Map<String, ? extends Number> metrics, long step);

  @Override
  void reportMetric(String name, double value, long step);

  @Override
  void reportMetric(String name, float value, long step);

  @Override
  void reportMetric(String name, long value, long step);

  /**
   * Returns whether the experiment's early-stopping rule wants this trial to end. Ask after
   * reporting the objective, and return from the objective when it is true. Always false without a
   * rule. It waits at most 3 s for the answer, and is false if none comes. With several workers,
   * each one's nth call gets the same answer.
   */
  boolean shouldStop();

  /**
   * Returns the file or folder that the spec ships under {@code name}. Treat it as read-only: other
   * trials share it.
   */
  Path file(String name);

  /**
   * Returns an existing folder, this trial's alone, for its model and other output. Its workers
   * share it.
   */
  Path outputDirectory();

  /**
   * Keeps the {@link #outputDirectory} and the points so far as one state, from which the next
   * attempt starts. Whenever the process dies, that is this state or the one before. Until the
   * first call there is none, and the next attempt finds the folder as it was left, so call it once
   * before training too.
   *
   * <p>Reports without a step follow the checkpoint's points, and with no checkpoint start a new
   * history. A report with a step replaces earlier attempts' points from that step on.
   *
   * <p>It copies the files that have changed, and returns when they are on disk. Nothing may write
   * to the folder meanwhile. With several workers, only rank 0's call has an effect.
   *
   * @throws KatibException if the state cannot be written; the one before still stands
   */
  void checkpoint();

  /**
   * Returns how many times this trial has been started, from 1. After a preemption, a {@code
   * stop()} or the death of its driver, it goes on from its last {@link #checkpoint}. After a
   * failure that is retried, it starts with nothing.
   */
  int attempt();

  /**
   * Returns how many trials of the same parameters came before this one, which is below the spec's
   * {@code repeats}. It can choose a fold.
   */
  int repeat();

  /**
   * Returns a seed, from 0 to {@link Integer#MAX_VALUE}, that depends on the experiment's seed and
   * on {@link #repeat} alone. With it, all points meet the same splits and the same luck.
   */
  long seed();

  /**
   * Runs a task, on another thread, if the trial is cut short before the objective has ended: by
   * its timeout, a {@code stop()}, an eviction or another worker's failure. Use it to cancel work
   * outside this thread. A JVM that is ending gives it 2 seconds.
   */
  void onStop(Runnable task);

  /** Returns which of the trial's workers this is, from 0. Only rank 0's metrics count. */
  int rank();

  /**
   * Returns each worker's {@code host:port}, by rank. The port is free for that worker to listen
   * on.
   */
  List<String> peers();

  /** Returns a task whose calls to {@link Katib} reach this trial, whichever thread runs it. */
  Runnable wrap(Runnable task);

  /** Returns a task whose calls to {@link Katib} reach this trial, whichever thread runs it. */
  <T> Callable<T> wrap(Callable<T> task);

  /** Returns a view of an executor that {@linkplain #wrap(Runnable) wraps} each task. */
  default Executor wrap(Executor executor) {
    Checks.notNull("executor", executor);
    return task -> executor.execute(wrap(task));
  }

  /**
   * Returns a view of a pool that {@linkplain #wrap(Runnable) wraps} each task. Its shutdown is the
   * pool's.
   */
  default ExecutorService wrap(ExecutorService pool) {
    return new WrappedPool(Checks.notNull("pool", pool), this::wrap);
  }
}
