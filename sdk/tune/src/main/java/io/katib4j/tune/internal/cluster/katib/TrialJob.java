package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.spec.Study;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The Job of a trial: how many pods it has, and which of their ends start it again. */
final class TrialJob {
  static final String RANK = "batch.kubernetes.io/job-completion-index";

  private static final String FAILURES = "batch.kubernetes.io/job-index-failure-count";

  private TrialJob() {}

  /**
   * Returns the Job.
   *
   * @param modern whether Katib's webhook knows failure policies, as it does from 0.18 on
   */
  static ObjectNode of(Study study, ObjectNode pod, boolean modern) {
    int workers = study.resources().workers();
    int retries = Attempts.mostFailures(study.limits());
    if (workers > 1 && !modern) {
      throw new KatibException(
          "Cannot run trials with several workers: this cluster's Katib is older than 0.18. Upgrade"
              + " it, or leave workers(...) unset.");
    }
    ObjectNode job = Json.object().put("apiVersion", "batch/v1").put("kind", "Job");
    // Queues and policies look at the Job.
    job.putObject("metadata").set("labels", pod.at("/metadata/labels").deepCopy());
    // Several ranks can fail in one attempt, so the host keeps the exact count.
    ObjectNode spec =
        job.putObject("spec")
            .put("backoffLimit", (int) Math.min(Integer.MAX_VALUE, (long) retries * workers));
    if (modern) {
      // With a policy, a pod on a silent node is never replaced unless someone ends it.
      pod.withObject("/metadata/annotations").put(PodTemplate.ABANDONABLE, "true");
      ArrayNode rules = spec.withArray("/podFailurePolicy/rules");
      ArrayNode interrupted =
          rules.addObject().put("action", "Ignore").withArray("/onPodConditions");
      // The second is how Kueue marks a pod that it preempts.
      Stream.of("DisruptionTarget", "TerminationTarget")
          .forEach(type -> interrupted.addObject().put("type", type).put("status", "True"));
      onExit(rules, "FailJob").add(ExitCodes.NO_RETRY_LEFT).add(ExitCodes.NO_RESTART_LEFT);
      if (workers > 1) {
        onExit(rules, "Ignore").add(ExitCodes.FOLLOWED);
      }
    }
    if (workers > 1 || (retries > 0 && modern)) {
      spec.put("completionMode", "Indexed").put("completions", workers).put("parallelism", workers);
    }
    if (retries > 0 && modern) {
      // Only then does a pod learn whether the one before it crashed or was evicted.
      spec.put("backoffLimitPerIndex", retries).put("maxFailedIndexes", 0);
    }
    if (retries > 0) {
      PodTemplate.fromField(
          pod, TrialPlan.FAILURES_VARIABLE, "metadata.annotations['" + FAILURES + "']");
    }
    if (workers > 1) {
      PodTemplate.fromField(pod, TrialPlan.RANK_VARIABLE, "metadata.annotations['" + RANK + "']");
      PodTemplate.fromField(
          pod,
          TrialPlan.RENDEZVOUS_VARIABLE,
          "metadata.labels['batch.kubernetes.io/controller-uid']");
      PodTemplate.fromField(pod, TrialPlan.HOST_VARIABLE, "status.podIP");
    }
    spec.set("template", pod);
    return job;
  }

  /** Returns which worker a pod is. */
  static int rank(Pod pod) {
    String index = pod.annotation(RANK);
    return index.isEmpty() ? 0 : Integer.parseInt(index);
  }

  /** Returns the pod whose end explains a failed trial's, or null if none has failed. */
  static @Nullable Pod culprit(Collection<Pod> pods, String container) {
    return pods.stream()
        .filter(Pod::hasFailed)
        .max(
            Comparator.comparing(
                    (Pod pod) ->
                        !Set.of(ExitCodes.FOLLOWED, ExitCodes.NO_RETRY_LEFT)
                            .contains(pod.exitCode(container)))
                // A Job that has failed deletes its other pods, and so makes them fail too.
                .thenComparing(pod -> !pod.isDeleted())
                .thenComparingLong(Pod::createdMillis))
        .orElse(null);
  }

  /** Says so if some of a trial's pods have a node and others can get none. */
  static @Nullable Finding partlyScheduled(Collection<Pod> pods) {
    List<Pod> live = pods.stream().filter(Pod::isLive).toList();
    long waiting =
        live.stream().filter(pod -> pod.condition("PodScheduled", false) != null).count();
    return waiting == 0 || waiting == live.size()
        ? null
        : Finding.note(
            "Only "
                + (live.size() - waiting)
                + " of a trial's "
                + live.size()
                + " workers can be scheduled. They hold their room while they wait for the rest,"
                + " and fail after 30 minutes. Lower workers(...) or parallelTrials(...), ask for"
                + " less, or add nodes.");
  }

  private static ArrayNode onExit(ArrayNode rules, String action) {
    return rules
        .addObject()
        .put("action", action)
        .putObject("onExitCodes")
        .put("containerName", PodOptions.CONTAINER)
        .put("operator", "In")
        .putArray("values");
  }
}
