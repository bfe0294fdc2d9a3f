package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.cluster.kube.Event;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Job;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.NetworkLabel;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.cluster.kube.PodRejection;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.porter.GpuWatch;
import io.katib4j.tune.internal.porter.Porter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks for what holds a running experiment up. One instance follows one experiment. */
final class Diagnosis {
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);

  private final Kube kube;

  /** When each state that should pass was first seen. */
  private final Map<String, Long> since = new HashMap<>();

  private long logReadNanos;

  Diagnosis(Kube kube) {
    this.kube = kube;
    this.logReadNanos = kube.clock().nanos();
  }

  List<Finding> examine(Observed observed, List<TrialRecord> trials) {
    List<Finding> findings = new ArrayList<>();
    for (Pod pod : observed.pods()) {
      if (pod.isLive()) {
        boolean ofTrial = !pod.label(TrialView.LABEL).isEmpty();
        Optional.ofNullable(
                PodDiagnosis.waiting(
                    kube,
                    pod,
                    ofTrial
                        ? "A trial's pod"
                        : pod.label(Pod.HOST_LABEL).isEmpty()
                            ? "The suggestion service"
                            : HostPod.SUBJECT))
            .ifPresent(findings::add);
      }
    }
    List<String> waiting = new ArrayList<>();
    Map<String, Pod> pods = observed.podsByTrial();
    for (TrialRecord trial : trials) {
      Pod pod = pods.get(trial.name());
      if (!trial.state().isFinished()) {
        Optional.ofNullable(TrialJob.partlyScheduled(observed.podsOf(trial.name())))
            .ifPresent(findings::add);
      }
      if (trial.state() == TrialState.PENDING) {
        waiting.add(trial.name());
      } else if (trial.state() == TrialState.RUNNING && pod != null && !pod.isCutOff()) {
        examineRunning(trial, pod, observed.experiment().primaryContainer(), findings);
      }
    }
    waiting.stream()
        .filter(name -> observed.podsOf(name).stream().noneMatch(Pod::isLive))
        .findFirst()
        .map(name -> queued(name, job -> job.queued("A trial")))
        .ifPresent(findings::add);
    if (observed.experiment().hasHost() && host(observed) == null) {
      Optional.ofNullable(
              queued(
                  ExperimentView.hostName(observed.experiment().name()), Job::queuedBehindTrials))
          .ifPresent(findings::add);
    }
    boolean idle = trials.stream().allMatch(trial -> trial.state().isFinished());
    if (idle || !waiting.isEmpty()) {
      findings.addAll(warnings(observed, waiting));
    }
    if (idle && lasts("idle after " + trials.size())) {
      if (findings.isEmpty()) {
        findings.add(Finding.note(idleNote(observed, trials.isEmpty())));
      }
      Optional.ofNullable(namesake(observed)).ifPresent(findings::add);
    }
    if (findings.isEmpty() && waiting.stream().filter(this::lasts).count() > 0) {
      findings.add(
          Finding.note(
              "A trial has not started after 20 s, and the cluster reports no fault. Its image may"
                  + " be large; "
                  + Advice.EVENTS
                  + " shows each step."));
    }
    return findings.stream().distinct().toList();
  }

  private void examineRunning(
      TrialRecord trial, Pod pod, String container, List<Finding> findings) {
    List<String> outliving = pod.outliving(container);
    if (!outliving.isEmpty()) {
      if (lasts("outlived " + trial.name())) {
        findings.add(
            Finding.note(
                "A trial has ended, but "
                    + outliving
                    + " keeps its pod running. For Istio, put sidecar.istio.io/inject: \"false\" on"
                    + " the pod template; otherwise make that container end."));
      }
    } else if (pod.is("DisruptionTarget")) {
      findings.add(
          Finding.note(
              "The pod of " + trial.name() + " was evicted: " + pod.message("DisruptionTarget")));
    } else if (pod.hasFailed()) {
      if (lasts("failed " + trial.name())) {
        findings.add(
            Finding.note(
                "A trial's pod has failed, and its Job may try again unless it has backoffLimit: 0."
                    + " "
                    + requireNonNullElse(
                        PodDiagnosis.failure(kube, pod, container, null),
                        "It shows no reason; " + Advice.EVENTS + " may.")));
      }
    } else if (!pod.isRunning()) {
      if (lasts("ended " + trial.name())) {
        findings.add(
            Finding.note(
                "A trial's pod has ended, but Katib has not recorded it. Check that Katib's"
                    + " controller runs, and can reach the DB manager."));
      }
    } else if (kube.clock().passed(logReadNanos, LOG_INTERVAL)) {
      // A long trial that cannot deliver says so only in its log, until it ends.
      logReadNanos = kube.clock().nanos();
      kube.logTail(pod.name(), container)
          .lines()
          .filter(
              line ->
                  Stream.of(
                          "Cannot store metrics in",
                          Porter.UNREACHABLE,
                          Porter.REFUSED,
                          GpuWatch.UNUSED)
                      .anyMatch(line::contains))
          .findFirst()
          .ifPresent(
              line ->
                  findings.add(
                      Finding.note(
                          "A trial says: "
                              + line.replaceFirst("^.*?(?=Cannot |The )", "")
                              + NetworkLabel.hint(kube, line))));
    }
  }

  private static @Nullable Pod host(Observed observed) {
    return observed.pods().stream()
        .filter(pod -> pod.isLive() && !pod.label(Pod.HOST_LABEL).isEmpty())
        .findFirst()
        .orElse(null);
  }

  private @Nullable Finding queued(String name, Function<Job, @Nullable Finding> finding) {
    try {
      Job job = kube.get(Kind.JOB, name);
      return job == null ? null : finding.apply(job);
    } catch (KubeException e) {
      // Not every user may read Jobs.
      return null;
    }
  }

  private List<Finding> warnings(Observed observed, List<String> waiting) {
    List<Event> events;
    try {
      events = kube.listWhere(Kind.EVENT, "type=Warning");
    } catch (KubeException e) {
      return List.of(Finding.note("Some causes of delay cannot be seen. " + e.getMessage()));
    }
    List<Finding> findings = new ArrayList<>();
    Map<String, Pod> pods = observed.podsByTrial();
    for (Event event : events.stream().filter(observed.concerns(waiting)).toList()) {
      String message = PodDiagnosis.withoutPodName(event.message());
      String about = event.subject();
      if (event.reason().equals("FailedCreate")
          && !pods.containsKey(about)
          && (waiting.contains(about) || observed.trials().isEmpty())) {
        if (!event.subjectKind().equals("ReplicaSet")) {
          findings.add(
              PodDiagnosis.cannotCreate(message, waiting.contains(about) ? host(observed) : null));
        } else if (observed.pods().stream()
            .noneMatch(pod -> pod.isLive() && !pod.label(SuggestionView.LABEL).isEmpty())) {
          // Once the service has a pod, the refusal is a thing of the past.
          findings.add(
              observed.experiment().hasOwnService()
                  ? PodDiagnosis.cannotCreate(message)
                  : PodRejection.stockService(message));
        }
      } else if (event
              .reason()
              .matches("ReconcileError|FailedMount|FailedAttachVolume|FailedCreatePodSandBox")
          && !message.matches("(?s).*(has been modified|already exists).*")
          && !message.contains(Suggester.OVER)
          && event.count() > 1) {
        findings.add(
            Finding.note(
                "The "
                    + event.subjectKind()
                    + " "
                    + about
                    + " reports "
                    + event.reason()
                    + ": "
                    + message));
      }
    }
    return findings;
  }

  /**
   * Katib gives a service the trials of every experiment, anywhere, that has this one's name and
   * labels.
   */
  private @Nullable Finding namesake(Observed observed) {
    ExperimentView experiment = observed.experiment();
    if (!observed.suggestion().is("DeploymentReady")) {
      return null;
    }
    String effect =
        " an experiment called "
            + experiment.name()
            + ", even a finished one, Katib mixes their trials up and this one hangs."
            + " Create it again under another name, or with a label that no other has.";
    try {
      return kube.namesakes(ExperimentView.KIND, experiment.name()).stream()
          .filter(
              other ->
                  !other.uid().equals(experiment.uid())
                      && other.labels().entrySet().containsAll(experiment.labels().entrySet()))
          .findFirst()
          .map(
              other -> Finding.note("As the namespace " + other.namespace() + " also has" + effect))
          .orElse(null);
    } catch (KubeException e) {
      return experiment.label(Annotations.KEY).isEmpty()
          ? Finding.note("If another namespace has" + effect)
          : null;
    }
  }

  private String idleNote(Observed observed, boolean noTrialYet) {
    String start =
        noTrialYet ? "The experiment is stuck at Created: " : "No new trial has started for 20 s: ";
    if (!observed.suggestion().exists()) {
      return start
          + "Katib has made no Suggestion for it. Check that Katib's controller is running.";
    }
    return start
        + "its suggestion service gives no parameters. See why with: kubectl logs -n "
        + kube.namespace()
        + " -l "
        + SuggestionView.LABEL
        + "="
        + observed.experiment().name();
  }

  private boolean lasts(String state) {
    return kube.clock().passed(since.computeIfAbsent(state, key -> kube.clock().nanos()), PATIENCE);
  }
}
