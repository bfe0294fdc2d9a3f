package io.katib4j;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * One run of an {@link Objective}: its parameters, its files and the way to report its metrics.
 *
 * <p>Each getter reads a parameter or a constant, and throws {@link IllegalArgumentException} if
 * there is none of that name or its value is not of that type. Safe for use from any thread.
 */
public interface Trial {
  /** Returns the trial's name, which is unique in its experiment. */
  String name();

  /** Returns every active parameter and constant as text, in the order they were declared. */
  Map<String, String> parameters();

  /**
   * Returns whether this trial has a parameter or constant. It lacks one whose condition does not
   * hold.
   */
  default boolean has(String name) {
    return parameters().containsKey(name);
  }

  /** Returns a number. */
  double getDouble(String name);

  /** Returns a whole number. */
  int getInt(String name);

  /** Returns a whole number that may not fit an int. */
  long getLong(String name);

  /** Returns any value as text. */
  String getString(String name);

  /** Returns a boolean. */
  boolean getBoolean(String name);

  /** Returns a constant of the enum {@code type}. */
  <E extends Enum<E>> E getEnum(String name, Class<E> type);

  /** Reports one value for each name, by the rules of {@link MetricsReporter}. */
  void reportMetrics(Map<String, ? extends Number> metrics);

  /** Reports one value. NaN and infinities are counted, warned about and left out. */
  void reportMetric(String name, double value);

  /** Reports one value with the digits of a float. */
  void reportMetric(String name, float value);

  /** Reports one whole number exactly. */
  void reportMetric(String name, long value);

  /**
   * Returns whether the experiment's early-stopping rule wants this trial to end. Ask after
   * reporting the objective, and return from the objective when it is true. Always false without a
   * rule. With several workers, each one's nth call gets the same answer.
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
   * Returns how many times this trial has been started, from 1. After a preemption, a {@code
   * stop()} or the death of its driver, {@link #outputDirectory} is as the last attempt left it.
   * After a failure that is retried, it is empty.
   *
   * <p>Ask before reporting the objective to go on from a checkpoint there: the earlier points up
   * to that checkpoint then count as this attempt's, for its history and its early stopping. An
   * attempt that does not ask starts a new history.
   */
  default int attempt() {
    return 1;
  }

  /** Returns which of the trial's workers this is, from 0. Only rank 0's metrics count. */
  default int rank() {
    return 0;
  }

  /**
   * Returns each worker's {@code host:port}, by rank. The port is free for that worker to listen
   * on.
   */
  default List<String> peers() {
    return List.of("127.0.0.1:0");
  }
}
