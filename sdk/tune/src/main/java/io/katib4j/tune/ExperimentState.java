package io.katib4j.tune;

/** Where an experiment stands. */
public enum ExperimentState {
  /** Trials are running, or more will start. */
  RUNNING,
  /** It reached its goal, its trial count, its time budget or the end of its space. */
  SUCCEEDED,
  /** Too many trials failed, or none succeeded. */
  FAILED,
  /** It was stopped, or its driver was closed or died. {@link Experiment#resume} carries on. */
  INTERRUPTED
}
