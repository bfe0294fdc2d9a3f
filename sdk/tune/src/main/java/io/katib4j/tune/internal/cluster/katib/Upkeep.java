package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.internal.Log;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.spec.Budget;
import java.time.Duration;
import java.util.List;

/** What a waiting client does for one of our experiments: mends its service, and closes it down. */
final class Upkeep {
  private static final Duration INTERVAL = Duration.ofSeconds(3);

  private final Kube kube;
  private final ExperimentReader reader;
  private long checkedNanos;
  private int unansweredAt = -1;
  private int mended;

  Upkeep(Kube kube, ExperimentReader reader) {
    this.kube = kube;
    this.reader = reader;
    this.checkedNanos = kube.clock().nanos() - INTERVAL.toNanos();
  }

  /** Acts on how things stand, and returns what the user should hear of. */
  List<Finding> tend(Standing standing) {
    ExperimentView experiment = standing.experiment();
    if (!experiment.isOurs()) {
      return List.of();
    }
    try {
      if (experiment.end() != null) {
        if (standing.hasEnded()
            && experiment.hasPod()
            && !experiment.hasOwnService()
            && !experiment.isLongRunning()) {
          new OwnService(kube, experiment, standing.study()).remove();
        }
        return List.of();
      }
      if (!experiment.hasOwnService()) {
        lowerBudget(standing);
      }
      if (!experiment.hasPod()) {
        return List.of();
      } else if (standing.hasEnded()) {
        // Were the service deleted, Katib would make its own, and go on.
        new OwnService(kube, experiment, standing.study()).ensure(0);
        lowerBudget(standing);
      } else if (standing.isRunning() && kube.clock().passed(checkedNanos, INTERVAL)) {
        checkedNanos = kube.clock().nanos();
        return mend(standing);
      }
    } catch (KubeException e) {
      if (e.code == 403 && experiment.hasPod()) {
        return List.of(
            Finding.note(
                "This client cannot look after the suggestion service. " + e.getMessage()));
      }
      // Katib has changed something meanwhile. The next look tries again.
      Log.info("Cannot look after " + experiment.name() + " yet: " + e.getMessage());
    }
    return List.of();
  }

  private List<Finding> mend(Standing standing) {
    OwnService service = new OwnService(kube, standing.experiment(), standing.study());
    String fault = service.ensure(1);
    SuggestionView suggestion = standing.observed().suggestion();
    boolean waits = suggestion.isUnanswered() && standing.ending() == null;
    if (waits
        && standing.experiment().hasOwnService()
        && unansweredAt == suggestion.given()
        && service.isReady()) {
      service.nudge();
    }
    unansweredAt = waits ? suggestion.given() : -1;
    return fault == null
        ? List.of()
        : List.of(
            Finding.note(
                fault
                    + ", so it has been restored"
                    + (mended++ == 0 ? "" : " (" + mended + " times now)")
                    + ". No trial is lost."));
  }

  /** Applies the two endings that Katib has no field for, by lowering the counts that it has. */
  private void lowerBudget(Standing standing) {
    Ending ending = standing.ending();
    Budget budget = standing.experiment().budget();
    // Katib accepts a change only if it leaves room for one more trial.
    int least = standing.trials().size() + 1;
    if (ending == null || least > budget.maxTrials()) {
      return;
    }
    if (ending.cause() == Ending.Cause.HOPELESS && budget.maxFailedTrials() == null) {
      int failed =
          (int)
              standing.trials().stream()
                  .filter(trial -> trial.state() == TrialState.FAILED)
                  .count();
      Budgets.send(
          kube,
          standing.experiment(),
          new Budget(budget.maxTrials(), budget.parallelTrials(), failed));
    } else if (ending.cause() == Ending.Cause.TIME
        && !standing.experiment().hasOwnService()
        && least < budget.maxTrials()
        // A budget that the user has changed since lifts the limit.
        && budget.maxTrials() == reader.first().budget().maxTrials()) {
      Budgets.send(kube, standing.experiment(), Budgets.atMost(budget, least));
    }
  }
}
