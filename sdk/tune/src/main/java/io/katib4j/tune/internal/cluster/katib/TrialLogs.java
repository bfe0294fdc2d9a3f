package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.KatibException;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads what an experiment's trials have printed. */
final class TrialLogs {
  private final Kube kube;
  private final ExperimentView experiment;

  TrialLogs(Kube kube, ExperimentView experiment) {
    this.kube = kube;
    this.experiment = experiment;
  }

  String read(TrialRecord trial) {
    Pod pod = startedPod(trial);
    return pod == null ? "" : kube.log(pod.name(), experiment.primaryContainer(), 0);
  }

  /** Passes on each line, and says why while the trial does not start. */
  void follow(TrialRecord trial, Run run, Consumer<String> lines) throws InterruptedException {
    Pod pod = startedPod(trial);
    for (Set<String> told = new HashSet<>(); pod == null; pod = startedPod(trial)) {
      Snapshot snapshot = run.poll(Duration.ofSeconds(1));
      snapshot.notes().stream().filter(told::add).forEach(Notices::say);
      if (snapshot.obstacle() != null) {
        throw new KatibException(snapshot.obstacle());
      }
      if (snapshot.state() != ExperimentState.RUNNING
          || snapshot.trials().stream()
              .anyMatch(each -> each.name().equals(trial.name()) && each.state().isFinished())) {
        read(trial).lines().forEach(lines);
        return;
      }
    }
    kube.followLog(pod.name(), experiment.primaryContainer(), lines);
  }

  /** Returns the trial's pod once it has a log, or null before that. */
  private @Nullable Pod startedPod(TrialRecord trial) {
    List<Pod> pods = kube.list(Kind.POD, Map.of(TrialView.LABEL, trial.name()));
    Pod pod =
        new Observed(experiment, SuggestionView.NONE, List.of(), pods)
            .podsByTrial()
            .get(trial.name());
    if (pod == null && trial.state().isFinished()) {
      throw new KatibException(
          "Cannot read the log of "
              + trial.name()
              + ": its pod is gone. Pods are kept with retain(true), unless they are evicted.");
    }
    return pod == null || pod.isPending() ? null : pod;
  }
}
