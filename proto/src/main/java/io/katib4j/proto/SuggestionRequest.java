package io.katib4j.proto;

import java.util.List;
import java.util.Map;

/** What Katib's controller tells a suggestion service when it wants more trials. */
public interface SuggestionRequest {
  /** Returns how many trials it wants now. An answer with another number is thrown away. */
  int wanted();

  /** Returns how many it has been given before. */
  int given();

  /** Returns the experiment's trial budget, or 0 if it has none. */
  int maxTrials();

  /** Returns how many trials run at once. */
  int parallelTrials();

  /** Returns the algorithm's settings. */
  Map<String, String> settings();

  /**
   * Returns its trials, in no order. Those not yet created, or left with no metrics, are missing.
   */
  List<PastTrial> trials();

  /** A trial as the controller tells of it. */
  interface PastTrial {
    /** Returns its name. */
    String name();

    /** Returns its parameters, as they were suggested. */
    Map<String, String> parameters();

    /** Returns whether it has ended, well or not. */
    boolean hasEnded();

    /** Returns whether it has ended badly. */
    boolean hasFailed();

    /** Returns the value that stands for each declared metric, or {@code unavailable}. */
    Map<String, String> metrics();

    /** Returns when it was created, to the second, or 0. */
    long startedMillis();

    /** Returns when it ended, to the second, or 0. */
    long finishedMillis();
  }
}
