package io.katib4j;

/**
 * Where a {@link MetricsReporter} sends its points. In a Kubeflow Trainer job, every mode but
 * {@link #OFF} updates the job's status too.
 */
public enum ReportMode {
  /** {@link #PUSH} when a trial name is set, {@link #STDOUT} otherwise. */
  AUTO,
  /** To Katib's DB manager, over gRPC. */
  PUSH,
  /** To standard output, as lines that Katib's StdOut collector parses. */
  STDOUT,
  /** Nowhere. Arguments are still checked. */
  OFF
}
