package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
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

  private final HostFiles files;

  TrialLogs(HostFiles files) {
    this.kube = files.kube;
    this.experiment = files.experiment;
    this.files = files;
  }

  String read(TrialRecord trial, int rank) {
    Pod pod = latestPod(trial, rank);
    if (pod == null ? trial.state().isFinished() : pod.isCutOff()) {
      return stored(trial, rank);
    }
    try {
      return pod == null || pod.isPending()
          ? ""
          : kube.log(pod.name(), experiment.primaryContainer(), 0);
    } catch (KubeException e) {
      if (!experiment.hasLogsOnClaim()) {
        throw e;
      }
      // Its node has gone, or has cleared its disk.
      return stored(trial, rank);
    }
  }

  private String stored(TrialRecord trial, int rank) {
    if (!experiment.hasLogsOnClaim()) {
      throw new KatibException(
          "Cannot read the log of "
              + trial.name()
              + ": its pod is gone. Pods are kept with retain(true), unless they are evicted.");
    }
    return files.log(trial.name(), rank);
  }

  /** Passes on each line, and says why while the trial does not start. */
  void follow(TrialRecord trial, Run run, Consumer<String> lines) throws InterruptedException {
    Pod pod = startedPod(trial);
    for (Set<String> told = new HashSet<>(); pod == null; pod = startedPod(trial)) {
      Snapshot snapshot = run.poll(Duration.ofSeconds(1));
      snapshot.tell(told, Notices::say);
      if (snapshot.isOver(trial)) {
        read(trial, 0).lines().forEach(lines);
        return;
      }
    }
    // A trial that is evicted or retried goes on in another pod.
    while (pod != null) {
      kube.followLog(pod.name(), experiment.primaryContainer(), lines);
      pod = successor(pod, trial, run);
    }
  }

  private @Nullable Pod successor(Pod followed, TrialRecord trial, Run run)
      throws InterruptedException {
    while (true) {
      Pod latest = latestPod(trial, 0);
      if (latest != null && !latest.isPending() && !latest.uid().equals(followed.uid())) {
        return latest;
      }
      if ((latest != null && latest.hasSucceeded())
          || run.poll(Duration.ofSeconds(1)).isOver(trial)) {
        return null;
      }
    }
  }

  /** Returns the trial's pod once it has a log, or null before that. */
  private @Nullable Pod startedPod(TrialRecord trial) {
    Pod pod = latestPod(trial, 0);
    return pod == null || pod.isPending() ? null : pod;
  }

  private @Nullable Pod latestPod(TrialRecord trial, int rank) {
    List<Pod> pods =
        kube.list(Kind.POD, Map.of(TrialView.LABEL, trial.name())).stream()
            .filter(each -> TrialJob.rank(each) == rank)
            .toList();
    return new Observed(experiment, SuggestionView.NONE, List.of(), pods)
        .podsByTrial()
        .get(trial.name());
  }
}
