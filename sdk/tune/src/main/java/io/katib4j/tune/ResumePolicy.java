package io.katib4j.tune;

/**
 * What Katib keeps of a finished experiment's algorithm, so that a larger budget can restart it.
 */
public enum ResumePolicy {
  /** Nothing: a finished experiment stays finished. */
  NEVER,
  /** Its suggestion pod, which runs until the experiment is deleted. */
  LONG_RUNNING,
  /** A volume for its suggestion service. */
  FROM_VOLUME
}
