package io.katib4j.internal.trial;

/**
 * The metrics by which a trial tells how it went. Katib keeps nothing else of a trial, and gives it
 * to every client and to the suggestion service.
 */
public final class TrialMarks {
  /** What the names of marks start with. */
  public static final String PREFIX = "katib4j-";

  /** The step at which it was stopped. */
  public static final String STOPPED = PREFIX + "stopped";

  /** The step from which its objective stayed not finite. */
  public static final String DIVERGED = PREFIX + "diverged";

  private static final int MAX_NAME = 200;

  private TrialMarks() {}

  /** Returns whether a metric's name is a mark's, and so not the user's. */
  public static boolean isMark(String name) {
    return name.equals(STOPPED) || name.equals(DIVERGED) || name.startsWith(atObjective(""));
  }

  /** Returns the mark for a metric's value at the step that the objective is taken from. */
  public static String atObjective(String metric) {
    return PREFIX
        + "at-objective-"
        + (metric.length() <= MAX_NAME ? metric : Integer.toHexString(metric.hashCode()));
  }
}
