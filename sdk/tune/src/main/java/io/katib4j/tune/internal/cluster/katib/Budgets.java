package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.util.Map;

/**
 * A budget as Katib has it. A service cannot tell Katib that a space is used up, so with ours the
 * number of trials is cut to the size of the space.
 */
final class Budgets {
  private Budgets() {}

  static Budget forOwnService(Study study) {
    return atMost(study.budget(), Engine.capacity(study));
  }

  /** Returns the study with Katib's counts, and the cut undone. */
  static Study fromKatib(Study first, Budget katibs) {
    boolean cut =
        katibs.maxTrials() == Engine.capacity(first)
            && first.budget().maxTrials() > katibs.maxTrials();
    return first.withBudget(cut ? katibs.withMaxTrials(first.budget().maxTrials()) : katibs);
  }

  static Budget atMost(Budget budget, long trials) {
    int most = (int) Math.min(budget.maxTrials(), trials);
    Integer maxFailed = budget.maxFailedTrials();
    return new Budget(
        most,
        Math.min(most, budget.parallelTrials()),
        maxFailed == null ? null : Math.min(most, maxFailed),
        budget.timeMillis());
  }

  /** Returns the fields of an Experiment's spec. */
  static ObjectNode fields(Budget budget) {
    ObjectNode fields = Json.object().put("parallelTrialCount", budget.parallelTrials());
    if (budget.maxTrials() != Integer.MAX_VALUE) {
      fields.put("maxTrialCount", budget.maxTrials());
    }
    return budget.maxFailedTrials() == null
        ? fields
        : fields.put("maxFailedTrialCount", budget.maxFailedTrials());
  }

  /** Sends only the counts that change, so as not to undo another client's change of the rest. */
  static ExperimentView send(Kube kube, ExperimentView experiment, Budget budget) {
    ObjectNode changed = fields(budget);
    ObjectNode now = fields(experiment.budget());
    changed.remove(
        now.propertyStream()
            .filter(field -> field.getValue().equals(changed.get(field.getKey())))
            .map(Map.Entry::getKey)
            .toList());
    return kube.patch(ExperimentView.KIND, experiment.name(), Json.object().set("spec", changed));
  }
}
