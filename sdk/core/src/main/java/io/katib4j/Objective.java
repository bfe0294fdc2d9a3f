package io.katib4j;

import io.katib4j.internal.Checks;
import java.io.Serializable;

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
}
