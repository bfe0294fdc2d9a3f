package io.katib4j.benchmarks;

import org.jspecify.annotations.Nullable;

/** One search of a {@link Window}, ours or a peer's. Trials are numbered from 1. */
interface Tuner {
  /** Takes the seconds that the search has, before its first trial. */
  default void allow(double seconds) {}

  /** Takes the seconds that the latest trial took, before it is told. */
  default void spend(double seconds) {}

  /** Returns a trial's values, or null if every point has had one. */
  double @Nullable [] ask(int trial);

  /** Takes a step's loss, and returns whether the trial stops there. */
  boolean report(int trial, int step, double loss);

  /** Takes the share of a training that is done, before a report. Peers have no use for it. */
  default void progress(int trial, double share) {}

  /** Takes a trial's least loss, which is NaN if none was finite. */
  void tell(int trial, double loss, boolean stopped);
}
