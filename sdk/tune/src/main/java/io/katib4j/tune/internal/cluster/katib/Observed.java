package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.tune.internal.cluster.kube.Event;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.spec.Budget;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * An experiment's objects at one moment.
 *
 * @param trials in the order that they were suggested
 * @param pods with those that were deleted while watched, since they tell how their trials ended
 */
record Observed(
    ExperimentView experiment,
    SuggestionView suggestion,
    List<TrialView> trials,
    Collection<Pod> pods) {

  /** Returns each trial's latest pod, by the trial's name. */
  Map<String, Pod> podsByTrial() {
    // A distributed job has many pods, and the template's labels say which one reports.
    Set<Map.Entry<String, String>> primary = experiment.primaryPodLabels().entrySet();
    Map<String, Pod> latest = new HashMap<>();
    pods.stream()
        .sorted(
            Comparator.comparing((Pod pod) -> pod.labels().entrySet().containsAll(primary))
                .thenComparing(pod -> TrialJob.rank(pod) == 0)
                .thenComparingLong(Pod::createdMillis)
                .thenComparing(pod -> !pod.isDeleted()))
        .forEach(pod -> latest.put(pod.label(TrialView.LABEL), pod));
    return latest;
  }

  List<Pod> podsOf(String trial) {
    return pods.stream().filter(pod -> pod.label(TrialView.LABEL).equals(trial)).toList();
  }

  List<TrialView> underWay() {
    return trials.stream().filter(trial -> !trial.hasEnded()).toList();
  }

  /** Returns whether Katib has room for another trial, and so asks for one. */
  boolean wantsMore() {
    Budget budget = experiment.budget();
    return experiment.end() == null
        && trials.size() < budget.maxTrials()
        && underWay().size() < budget.parallelTrials();
  }

  /** Returns whether every suggestion has become a trial. */
  boolean hasAllTrials() {
    return suggestion.given() <= trials.size();
  }

  long spentMillis(long nowMillis) {
    TimeSpent spent =
        new TimeSpent(experiment.stoppedMillis() != 0 ? experiment.stoppedMillis() : nowMillis);
    trials.forEach(trial -> spent.add(trial.startedMillis(), trial.finishedMillis()));
    return spent.less(experiment.pausedMillis());
  }

  /**
   * Returns whether an event is about the experiment, its algorithm's objects, or one of these
   * trials.
   */
  Predicate<Event> concerns(Collection<String> names) {
    return event ->
        event.lastMillis() >= experiment.createdMillis()
            && (event.subject().equals(experiment.name())
                || event.subject().startsWith(experiment.serviceName())
                || names.stream().anyMatch(event.subject()::startsWith));
  }
}
