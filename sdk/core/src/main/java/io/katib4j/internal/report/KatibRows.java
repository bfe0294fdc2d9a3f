package io.katib4j.internal.report;

import java.util.Collection;
import java.util.Set;

/**
 * Where the rows of a trial of ours lie in Katib's database. Katib's UI counts every metric that
 * the Experiment does not declare as the objective, so those go under a second trial name.
 */
public final class KatibRows {
  private final String trialName;
  private final Set<String> declared;

  public KatibRows(String trialName, Collection<String> declared) {
    this.trialName = trialName;
    this.declared = Set.copyOf(declared);
  }

  /** Returns the name for a trial's undeclared metrics. No Trial can have it. */
  public static String undeclared(String trialName) {
    return trialName + "/undeclared";
  }

  /** Returns the trial name that a metric is stored under. */
  public String nameFor(String metric) {
    return declared.contains(metric) ? trialName : undeclared(trialName);
  }
}
