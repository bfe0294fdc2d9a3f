package io.katib4j.tune.internal.cluster.pool;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.katib.ObjectiveSecret;
import io.katib4j.tune.internal.cluster.kube.Event;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Job;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Looks for what holds a pool up, and mends what a client can. One instance follows one pool. */
final class PoolDiagnosis {
  private static final Duration MOMENT = Duration.ofSeconds(3);
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  /** Explaining a pod can take a request, and a pool's pods mostly fail alike. */
  private static final int MOST_PODS = 10;

  private final Kube kube;

  /** When each state was first seen, for as long as each look has seen it. */
  private Map<String, Long> since = Map.of();

  private Map<String, Long> seen = new HashMap<>();

  PoolDiagnosis(Kube kube) {
    this.kube = kube;
  }

  /** Returns how many workers a pool needs. */
  static int workersFor(Snapshot now) {
    Budget budget = now.study().budget();
    int left = Math.max(1, budget.maxTrials() - now.finished());
    return Math.min(budget.parallelTrials(), left) * now.study().resources().workers();
  }

  /**
   * Takes the next look.
   *
   * @param unread why the driver's store could not be read, or nothing
   */
  synchronized List<Finding> examine(
      PoolPods pods, PoolPods.Driver driver, Snapshot now, String unread) {
    since = seen;
    seen = new HashMap<>();
    Job job = driver.job();
    if (job == null || job.hasDeadline()) {
      return lasts("ending", PATIENCE) ? List.of(Finding.note("Its pods are ending.")) : List.of();
    }
    if (driver.shell() == null) {
      List<Finding> findings = whyShort(job, driver.pods(), null);
      // Workers that have taken its share of a quota or a queue would wait for it for good.
      if ((job.isSuspended() || findings.stream().anyMatch(Finding::overQuota))
          && lasts("no room", PATIENCE)) {
        pods.dismissWorkers();
      }
      return findings;
    }
    if (!unread.isEmpty()) {
      return lasts("unread", PATIENCE) ? List.of(Finding.note(unread)) : List.of();
    }
    Job workers = pods.workers();
    if (workers == null || workers.hasEnded()) {
      if (lasts("no workers", MOMENT)) {
        pods.staff(job, workersFor(now));
      }
      return List.of();
    }
    if (workers.ready() < workers.unfinished()) {
      return lasts("short", MOMENT)
          ? ofWorkers(pods, workers, driver.pods().get(0), now)
          : List.of();
    }
    if (now.count(TrialState.RUNNING) > 0 || !lasts("idle after " + now.finished(), PATIENCE)) {
      return List.of();
    }
    return List.of(
        Finding.note(
            "No trial has started for 20 s, though the workers run. They may be fetching the code,"
                + " or a NetworkPolicy may close the driver's port 6790. See with: kubectl logs -n "
                + kube.namespace()
                + " job/"
                + workers.name()));
  }

  private List<Finding> ofWorkers(PoolPods pods, Job workers, Pod driver, Snapshot now) {
    String loss = ObjectiveSecret.loss(kube, pods.view().experiment(), pods.view().key());
    if (loss != null) {
      return List.of(new Finding(loss, true));
    }
    List<Finding> findings = whyShort(workers, pods.podsOf(workers), driver);
    int group = now.study().resources().workers();
    if (!findings.isEmpty() && workers.ready() > 0) {
      findings.add(
          Finding.note(
              workers.ready() < group
                  ? "No trial can start until "
                      + group
                      + " workers run. Lower workers(...), or make room."
                  : "The search goes on with the workers that run."));
    }
    return findings;
  }

  /** Explains why a Job has too few ready pods: the driver's, or those that run beside it. */
  private List<Finding> whyShort(Job job, List<Pod> pods, @Nullable Pod driver) {
    String subject = driver == null ? "The driver's pod" : "A worker's pod";
    List<Finding> findings = new ArrayList<>();
    Optional.ofNullable(job.queued(subject)).ifPresent(findings::add);
    List<Pod> unready = pods.stream().filter(pod -> !pod.is("Ready")).limit(MOST_PODS).toList();
    for (Pod pod : unready) {
      Finding found = PodDiagnosis.waiting(kube, pod, subject);
      if (found != null) {
        // One that has run may have been killed, as for a trial's memory, and then goes on.
        findings.add(
            new Finding(found.text(), pod.keepsCrashing() || (found.fatal() && !pod.isRunning())));
      }
    }
    if (findings.isEmpty() && pods.size() < job.unfinished()) {
      lastEvent(job)
          .filter(event -> event.reason().equals("FailedCreate"))
          .map(event -> PodDiagnosis.cannotCreate(event.message(), driver))
          .ifPresent(findings::add);
    }
    if (findings.isEmpty() && lasts(subject, PATIENCE)) {
      findings.add(
          Finding.note(
              subject
                  + " has not started after 20 s. "
                  + (unready.isEmpty()
                      ? "After losing a pod, Kubernetes pauses for up to some minutes."
                      : lastWords(unready.get(0)))));
    }
    return findings;
  }

  /** The events of a pod that runs would only tell that its port is not open yet. */
  private String lastWords(Pod pod) {
    return pod.isRunning()
        ? kube.logTail(pod.name(), PodOptions.CONTAINER).strip()
        : lastEvent(pod).map(Event::message).orElse("");
  }

  private Optional<Event> lastEvent(KubeObject subject) {
    return kube.listWhere(Kind.EVENT, "involvedObject.uid=" + subject.uid()).stream()
        .reduce((one, other) -> other.lastMillis() >= one.lastMillis() ? other : one);
  }

  private boolean lasts(String state, Duration limit) {
    long first = since.getOrDefault(state, kube.clock().nanos());
    seen.put(state, first);
    return kube.clock().passed(first, limit);
  }
}
