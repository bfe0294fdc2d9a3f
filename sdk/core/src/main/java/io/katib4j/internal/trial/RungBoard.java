package io.katib4j.internal.trial;

import java.util.List;

/** Where an experiment's trials show each other their losses, as one trial sees it. */
@FunctionalInterface
public interface RungBoard {
  /** Posts this trial's loss at a step, and returns the others'; none if they cannot be read. */
  List<Double> exchange(long step, double loss);
}
