package io.katib4j.tune.internal.analysis;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** How much each parameter matters to the first objective. See {@code docs/importance.md}. */
public final class Importance {
  /** The fewest trials with an objective from which anything is said. */
  public static final int LEAST_TRIALS = 10;

  /** The method, for a reader of the report. */
  public static final String METHOD =
      "Method: each parameter's share of the total-effect Sobol indices, which count interactions,"
          + " of a Gaussian process fitted to the trials and read evenly over the ranges they"
          + " covered. Failed trials are left out, diverged ones count as merely bad, and a"
          + " parameter whose effect cannot be told from noise gets 0.";

  private Importance() {}

  /**
   * Returns every parameter's share, the largest first. The shares add up to 1, or are all 0 if
   * nothing is seen to matter. It is empty with fewer than {@link #LEAST_TRIALS} usable trials.
   */
  public static Map<String, Double> of(Study study, List<TrialRecord> trials) {
    List<TrialRecord> usable = usable(study, trials);
    if (usable.size() < LEAST_TRIALS) {
      return Map.of();
    }
    double[] shares = new Landscape(study, usable).shares();
    Map<String, Double> byName = new LinkedHashMap<>();
    IntStream.range(0, shares.length)
        .boxed()
        .sorted(Comparator.comparingDouble(i -> -shares[i]))
        .forEachOrdered(i -> byName.put(study.dimensions().get(i).name(), shares[i]));
    return Collections.unmodifiableMap(byName);
  }

  /** Returns the trials that ended with a finite objective, by number. */
  static List<TrialRecord> usable(Study study, List<TrialRecord> trials) {
    return trials.stream()
        .filter(trial -> trial.state().isFinished() && trial.state() != TrialState.FAILED)
        .filter(trial -> Double.isFinite(trial.objective(study.goal())))
        .sorted(Comparator.comparingInt(TrialRecord::number))
        .toList();
  }
}
