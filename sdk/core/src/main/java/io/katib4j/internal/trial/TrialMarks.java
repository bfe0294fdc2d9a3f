package io.katib4j.internal.trial;

import io.katib4j.internal.Names;
import io.katib4j.internal.log.Journal;
import java.util.List;

/**
 * The metrics by which a trial tells how it went. Katib keeps nothing else of a trial, and gives it
 * to every client.
 */
public final class TrialMarks {
  /** What the names of marks start with. */
  public static final String PREFIX = Names.RESERVED_PREFIX;

  /** The step at which it was stopped. */
  public static final String STOPPED = PREFIX + "stopped";

  /** The step from which its objective stayed not finite. */
  public static final String DIVERGED = PREFIX + "diverged";

  /** The step of the objective's value that stands for it, or {@link #NO_STEP}. */
  public static final String STEP = PREFIX + "step";

  /**
   * The objective's last step, of a trial that ran to its end, unless that is its {@link #STEP}.
   */
  public static final String LENGTH = PREFIX + "length";

  /** How many decisions on early stopping came too late for it. */
  public static final String MISSED = PREFIX + "missed";

  /** The value that stands for a trial whose objective is one that returns its score. */
  public static final String SCORE = PREFIX + "score";

  /** The name of such a trial's objective in Katib's rows, where no value of it must count. */
  public static final String REPORTED = PREFIX + "reported";

  /** The objective's one row in Katib, of a trial that has a score or no value at all. */
  public static final String STAND_IN = PREFIX + "stand-in";

  /** The share of its training that a trial has done. Only the host's early stopper reads it. */
  public static final String PROGRESS = Journal.PROGRESS;

  /** The {@link #STEP} of a trial that was stopped before it had a value. */
  public static final long NO_STEP = -1;

  /** The marks that an Experiment declares, and that are not of one metric. */
  public static final List<String> FIXED =
      List.of(STOPPED, DIVERGED, STEP, LENGTH, MISSED, SCORE, REPORTED);

  private static final int MAX_NAME = 200;

  private TrialMarks() {}

  /** Returns whether a metric's name is a mark's, and so not the user's. */
  public static boolean isMark(String name) {
    return FIXED.contains(name)
        || name.equals(STAND_IN)
        || name.equals(PROGRESS)
        || name.startsWith(atObjective(""));
  }

  /** Returns the mark for a metric's value at the step that the objective is taken from. */
  public static String atObjective(String metric) {
    return PREFIX
        + "at-objective-"
        + (metric.length() <= MAX_NAME ? metric : Integer.toHexString(metric.hashCode()));
  }
}
