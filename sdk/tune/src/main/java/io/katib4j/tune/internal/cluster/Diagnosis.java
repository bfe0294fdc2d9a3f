package io.katib4j.tune.internal.cluster;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Limits;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Looks for what holds a running experiment up. One instance follows one experiment. */
final class Diagnosis {
  private static final long PATIENCE_NANOS = SECONDS.toNanos(20);
  private static final long LOG_INTERVAL_NANOS = SECONDS.toNanos(10);
  private static final Pattern QUOTA =
      Pattern.compile("requested: (\\S+), used: \\S+, limited: (\\S+)");

  private final Kube kube;

  /** When each state that should pass was first seen. */
  private final Map<String, Long> since = new HashMap<>();

  private long logReadNanos = System.nanoTime();

  Diagnosis(Kube kube) {
    this.kube = kube;
  }

  /** Returns whether an event is about the experiment, its algorithm's objects, or a trial's. */
  static Predicate<JsonNode> concerns(Observed observed, Collection<String> trials) {
    String name = Kube.nameOf(observed.experiment());
    String service =
        name + "-" + observed.experiment().at("/spec/algorithm/algorithmName").asText();
    String created = observed.experiment().at("/metadata/creationTimestamp").asText();
    return event -> {
      String about = event.at("/involvedObject/name").asText();
      return timeOf(event).compareTo(created) >= 0
          && (about.equals(name)
              || about.startsWith(service)
              || trials.stream().anyMatch(about::startsWith));
    };
  }

  static String timeOf(JsonNode event) {
    return Stream.of("/lastTimestamp", "/metadata/creationTimestamp")
        .map(event::at)
        .filter(JsonNode::isTextual)
        .findFirst()
        .map(JsonNode::asText)
        .orElse("");
  }

  List<Finding> examine(Observed observed, List<TrialRecord> trials) {
    List<Finding> findings = new ArrayList<>();
    for (JsonNode pod : observed.pods()) {
      if (!Watched.isDeleted(pod) && pod.at("/status/phase").asText().matches("Pending|Running")) {
        boolean ofTrial = !Observed.label(pod, Observed.TRIAL_LABEL).isEmpty();
        Optional.ofNullable(
                PodDiagnosis.waiting(
                    kube, pod, ofTrial ? "A trial's pod" : "The suggestion service"))
            .ifPresent(findings::add);
      }
    }
    List<String> waiting = new ArrayList<>();
    Map<String, JsonNode> pods = observed.podsByTrial();
    for (TrialRecord trial : trials) {
      JsonNode pod = pods.get(trial.name());
      if (trial.state() == TrialState.PENDING) {
        waiting.add(trial.name());
      } else if (trial.state() == TrialState.RUNNING && pod != null) {
        examineRunning(trial, pod, observed.primaryContainer(), findings);
      }
    }
    boolean idle = trials.stream().allMatch(trial -> trial.state().isFinished());
    if (idle || !waiting.isEmpty()) {
      findings.addAll(warnings(observed, waiting));
    }
    if (findings.isEmpty() && idle && lasts("idle after " + trials.size())) {
      findings.add(Finding.note(idleNote(observed, trials.isEmpty())));
    }
    if (findings.isEmpty() && waiting.stream().filter(this::lasts).count() > 0) {
      findings.add(
          Finding.note(
              "A trial has not started after 20 s, and the cluster reports no fault. Its image may"
                  + " be large; events() shows each step."));
    }
    return findings.stream().distinct().toList();
  }

  private void examineRunning(
      TrialRecord trial, JsonNode pod, String container, List<Finding> findings) {
    String phase = pod.at("/status/phase").asText();
    List<String> outliving = PodDiagnosis.outliving(pod, container);
    if (!outliving.isEmpty()) {
      if (lasts("outlived " + trial.name())) {
        findings.add(
            Finding.note(
                "A trial has ended, but "
                    + outliving
                    + " keeps its pod running. For Istio, put sidecar.istio.io/inject: \"false\" on"
                    + " the pod template; otherwise make that container end."));
      }
    } else if (phase.equals("Failed")) {
      if (lasts("failed " + trial.name())) {
        findings.add(
            Finding.note(
                "A trial's pod has failed, and its Job may try again unless it has backoffLimit: 0."
                    + " "
                    + requireNonNullElse(
                        PodDiagnosis.failure(kube, pod, container, new Limits(0, null, null)),
                        "It shows no reason; events() may.")));
      }
    } else if (!phase.equals("Running")) {
      if (lasts("ended " + trial.name())) {
        findings.add(
            Finding.note(
                "A trial's pod has ended, but Katib has not recorded it. Check that Katib's"
                    + " controller runs, and can reach the DB manager."));
      }
    } else if (System.nanoTime() - logReadNanos > LOG_INTERVAL_NANOS) {
      // A long trial that cannot deliver says so only in its log, until it ends.
      logReadNanos = System.nanoTime();
      kube.logTail(Kube.nameOf(pod), container)
          .lines()
          .filter(line -> line.contains("Cannot store metrics in"))
          .findFirst()
          .ifPresent(
              line ->
                  findings.add(
                      Finding.note(
                          "A trial says: " + line.substring(line.indexOf("Cannot store")))));
    }
  }

  private List<Finding> warnings(Observed observed, List<String> waiting) {
    List<JsonNode> events;
    try {
      events = kube.list(Kube.Kind.EVENTS, "fieldSelector=type%3DWarning");
    } catch (KubeException e) {
      return List.of(Finding.note("Some causes of delay cannot be seen. " + e.getMessage()));
    }
    List<Finding> findings = new ArrayList<>();
    Map<String, JsonNode> pods = observed.podsByTrial();
    for (JsonNode event : events.stream().filter(concerns(observed, waiting)).toList()) {
      String reason = event.path("reason").asText();
      // Each retry names a new pod, which would make the same fault look new.
      String message =
          event.path("message").asText().replaceAll("pods \"[^\"]+\" is", "the pod is");
      String about = event.at("/involvedObject/name").asText();
      if (reason.equals("FailedCreate")
          && !pods.containsKey(about)
          && (waiting.contains(about) || observed.trials().isEmpty())) {
        findings.add(cannotCreate(message));
      } else if (reason.matches(
              "ReconcileError|FailedMount|FailedAttachVolume|FailedCreatePodSandBox")
          && !message.matches("(?s).*(has been modified|already exists).*")
          && event.path("count").asInt() > 1) {
        findings.add(
            Finding.note(
                "The "
                    + event.at("/involvedObject/kind").asText()
                    + " "
                    + about
                    + " reports "
                    + reason
                    + ": "
                    + message));
      }
    }
    return findings;
  }

  private static Finding cannotCreate(String message) {
    if (message.contains("exceeded quota")) {
      return new Finding(
          "The namespace is over quota: "
              + message
              + ". Ask for less, free some, or have the quota raised.",
          exceedsWholeQuota(message));
    }
    return new Finding(
        "A pod cannot be created: " + message + ". Mend that with podPatch(...).",
        message.matches("(?s).*(PodSecurity|must specify|is invalid).*"));
  }

  /** Returns whether one pod asks for more than the quota holds, so that no wait would help. */
  private static boolean exceedsWholeQuota(String message) {
    Matcher parts = QUOTA.matcher(message);
    if (!parts.find()) {
      return false;
    }
    String[] requested = parts.group(1).split(",", -1);
    String[] limited = parts.group(2).split(",", -1);
    return IntStream.range(0, Math.min(requested.length, limited.length))
        .anyMatch(i -> amount(requested[i]).compareTo(amount(limited[i])) > 0);
  }

  private static BigDecimal amount(String assignment) {
    return io.fabric8.kubernetes.api.model.Quantity.parse(
            assignment.substring(assignment.indexOf('=') + 1))
        .getNumericalAmount();
  }

  private String idleNote(Observed observed, boolean noTrialYet) {
    String start =
        noTrialYet ? "The experiment is stuck at Created: " : "No new trial has started for 20 s: ";
    if (observed.suggestion().isMissingNode()) {
      return start
          + "Katib has made no Suggestion for it. Check that Katib's controller is running.";
    }
    return start
        + "its suggestion service gives no parameters. See why with: kubectl logs -n "
        + kube.namespace
        + " -l katib.kubeflow.org/suggestion="
        + Kube.nameOf(observed.experiment());
  }

  private boolean lasts(String state) {
    return System.nanoTime() - since.computeIfAbsent(state, key -> System.nanoTime())
        > PATIENCE_NANOS;
  }
}
