package io.katib4j.tune.internal.display;

import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Artifacts;
import io.katib4j.tune.internal.spec.Study;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The last values of the metrics that a spec does not name, which only histories hold. As with the
 * declared ones, a trial that failed or has not ended has none.
 *
 * @param missing why some could not be read
 */
record Undeclared(Map<Integer, Map<String, Double>> byTrial, @Nullable String missing) {
  /** Warns where it cannot read, so that the rest of a result can still be saved. */
  static Undeclared read(Study study, List<TrialRecord> trials, Artifacts run) {
    List<String> declared = study.goal().tracked();
    Map<Integer, Map<String, Double>> byTrial = new HashMap<>();
    for (TrialRecord trial : trials) {
      if (!trial.state().isFinished() || trial.state() == TrialState.FAILED) {
        continue;
      }
      Map<String, Double> values = new TreeMap<>();
      try {
        values.putAll(run.lastValues(trial));
      } catch (KatibException e) {
        // Each further read could wait as long as this one did.
        String missing =
            "The export lacks undeclared metrics from trial "
                + trial.number()
                + " on. "
                + e.getMessage();
        Log.warn(missing);
        return new Undeclared(byTrial, missing);
      }
      declared.forEach(values::remove);
      byTrial.put(trial.number(), values);
    }
    return new Undeclared(byTrial, null);
  }

  List<String> names() {
    return byTrial.values().stream()
        .flatMap(values -> values.keySet().stream())
        .distinct()
        .sorted()
        .toList();
  }

  Map<String, Double> of(TrialRecord trial) {
    return byTrial.getOrDefault(trial.number(), Map.of());
  }
}
