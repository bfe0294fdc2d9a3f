package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.internal.Log;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.spec.Budget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What a waiting client does for one of our experiments: mends its pods, and closes it down. */
final class PodMaintenance {
  private static final Duration INTERVAL = Duration.ofSeconds(3);

  /** How long past its grace a node that lives may take to report a pod's end. */
  private static final Duration OVERDUE = Duration.ofSeconds(15);

  private final Kube kube;
  private final ExperimentReader reader;
  private final StopAndResume stopAndResume;
  private long checkedNanos;
  private int unansweredAt = -1;
  private int mended;
  private final Set<String> abandoned = new HashSet<>();

  PodMaintenance(Kube kube, ExperimentReader reader, StopAndResume stopAndResume) {
    this.stopAndResume = stopAndResume;
    this.kube = kube;
    this.reader = reader;
    this.checkedNanos = kube.clock().nanos() - INTERVAL.toNanos();
  }

  /** Acts on how things stand, and returns what the user should hear of. */
  List<Finding> tend(KatibState standing) {
    ExperimentView experiment = standing.experiment();
    if (!experiment.isOurs()) {
      return List.of();
    }
    try {
      if (experiment.end() == null) {
        lowerBudget(standing);
      }
      if (standing.hasEnded()) {
        if (experiment.hasPod() && (experiment.end() == null || !experiment.isLongRunning())) {
          new HostPod(kube, experiment, standing.study()).rest();
        }
      } else if (standing.isRunning() && kube.clock().passed(checkedNanos, INTERVAL)) {
        checkedNanos = kube.clock().nanos();
        return Stream.concat(abandonLost(standing).stream(), mend(standing).stream()).toList();
      }
    } catch (KubeException e) {
      if (e.code == 403) {
        return List.of(
            Finding.note("This client cannot look after the experiment's pods. " + e.getMessage()));
      }
      // Katib has changed something meanwhile. The next look tries again.
      Log.info("Cannot look after " + experiment.name() + " yet: " + e.getMessage());
    }
    return List.of();
  }

  private List<Finding> mend(KatibState standing) {
    if (!standing.experiment().hasHost()) {
      return List.of();
    }
    HostPod service = new HostPod(kube, standing.experiment(), standing.study());
    String fault = service.ensure();
    if (stopAndResume.giveWay(standing.observed(), service)) {
      return List.of(
          Finding.note(
              HostPod.SUBJECT
                  + " is over the namespace's quota, so some trials are held until it has started."
                  + " If it does not, free some quota or have it raised."));
    }
    SuggestionView suggestion = standing.observed().suggestion();
    boolean waits = suggestion.isUnanswered() && standing.ending() == null;
    if (waits && unansweredAt == suggestion.given() && service.isReady()) {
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

  /**
   * A Job replaces a pod only once its node says that it has ended, which a lost node never does.
   */
  private List<Finding> abandonLost(KatibState standing) {
    List<Finding> findings = new ArrayList<>();
    for (Pod seen : standing.observed().pods()) {
      if (seen.isOverdue(kube.clock().millis() - OVERDUE.toMillis())
          && !abandoned.contains(seen.uid())) {
        Pod pod = kube.get(Kind.POD, seen.name());
        if (pod != null && pod.uid().equals(seen.uid())) {
          kube.abandon(pod);
          findings.add(
              Finding.note(
                  "The node "
                      + pod.node()
                      + " is lost, so its pod "
                      + pod.name()
                      + " is given up and starts again elsewhere."));
        }
        abandoned.add(seen.uid());
      }
    }
    return findings;
  }

  /** Applies the two endings that Katib has no field for, by lowering the counts that it has. */
  private void lowerBudget(KatibState standing) {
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
      Budgets.send(kube, standing.experiment(), budget.withMaxFailedTrials(failed));
    } else if (ending.cause() == Ending.Cause.TIME
        && !standing.experiment().hasOwnService()
        && least < budget.maxTrials()
        // A budget that the user has changed since lifts the limit.
        && budget.maxTrials() == reader.first().budget().maxTrials()) {
      Budgets.send(kube, standing.experiment(), Budgets.atMost(budget, least));
    }
  }
}
