package io.katib4j;

import io.katib4j.internal.Checks;
import io.katib4j.internal.program.Program;
import java.io.Serializable;
import java.util.Arrays;

/**
 * The code to tune: trains once with a trial's parameters and reports the objective metric.
 *
 * <p>To run in another JVM it is serialized with the values it captures. The class that encloses a
 * lambda is loaded again there, so its static initializers run again.
 */
@FunctionalInterface
public interface Objective extends Serializable {
  /**
   * Runs one trial.
   *
   * @throws Exception to fail the trial; the stack trace becomes its message
   */
  void run(Trial trial) throws Exception;

  /**
   * Makes an objective of code that returns its score, as in {@code tune(spec,
   * Objective.scored(trial -> train(trial)))}.
   */
  static Objective scored(ScoredObjective objective) {
    return Checks.notNull("objective", objective);
  }

  /**
   * Makes an objective of a program and its arguments. No shell runs, so each word stays one
   * argument. A word may hold {@code ${trialParameters.NAME}}, {@code ${trialFiles.NAME}}, {@code
   * ${trial.output}}, {@code ${trial.repeat}} and {@code ${trial.seed}}. One whose parameter is
   * inactive is left out, with its option. The word {@code ${trial.arguments}} becomes {@code
   * --NAME=VALUE} for each active parameter and constant; a boolean is {@code --NAME} or nothing.
   *
   * <p>The spec's metrics are read from its output: as {@code loss=0.3}, in a JSON object on a line
   * of its own, or by the spec's {@code metricPattern}. A {@code step} on that line is their step.
   * Standard error counts for a metric that standard output never has, and a progress bar does not
   * count. A JVM can use {@link Katib} instead. An exit code other than 0 fails the trial. When the
   * trial is stopped, the program and all that it started are told to end, and killed 1.5 seconds
   * later.
   */
  static Objective command(String... words) {
    return new Program(Arrays.asList(Checks.notNull("words", words)));
  }
}
