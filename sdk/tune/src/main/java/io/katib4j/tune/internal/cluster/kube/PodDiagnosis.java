package io.katib4j.tune.internal.cluster.kube;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.tune.internal.run.Deaths;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Explains a pod that does not start, and one that ended badly. */
public final class PodDiagnosis {

  private static final Pattern HOPELESS_PULL =
      Pattern.compile(
          "(?i)not found|manifest unknown|name unknown|does not exist|denied|unauthorized|no match"
              + " for platform");
  private static final Pattern NO_PROGRAM =
      Pattern.compile(
          "(?:exec: \\W{1,2}|executable file `)(java|sh)\\W{1,4}(?: executable file)? ?not found");

  private static final int HOPELESS_RESTARTS = 2;
  private static final Pattern QUOTA =
      Pattern.compile("requested: (\\S+), used: \\S+, limited: (\\S+)");

  private PodDiagnosis() {}

  /** Returns why a pod is not running, or null if it is, or may simply need a moment. */
  public static @Nullable Finding waiting(Kube kube, Pod pod, String subject) {
    if (pod.isCutOff()) {
      return Finding.note(
          subject
              + " is on the node "
              + pod.node()
              + ", which does not answer. It starts again elsewhere once Kubernetes gives it up, by"
              + " default after 5 minutes, or at once if you delete that Node."
              + (pod.label("katib.kubeflow.org/trial").isEmpty()
                  ? ""
                  : " Keep waiting until then, since Katib's trial is replaced only for a client in"
                      + " await. With katib(false), none is needed."));
    }
    KubeObject.Condition scheduling = pod.condition("PodScheduled", false);
    String unscheduled = scheduling == null ? "" : scheduling.message();
    if (unscheduled.matches("(?is).*persistentvolumeclaim.*")) {
      return Finding.note(
          subject
              + " waits for a claim that is unbound: "
              + unscheduled
              + " See why with: kubectl describe pvc -n "
              + kube.namespace()
              + ". Check storageClass(...), or name a bound claim with claim(...).");
    }
    String claim = pod.label("katib4j.io/claim");
    if (!claim.isEmpty()
        && unscheduled.matches("(?s).*(volume node affinity|PersistentVolume's node affinity).*")) {
      return Finding.note(
          subject
              + " is unschedulable: "
              + unscheduled
              + " A claim's volume, such as that of "
              + claim
              + ", can be mounted only on some nodes. If those are gone or tainted, use another"
              + " claim(...).");
    }
    if (!claim.isEmpty() && unscheduled.contains("pod affinity")) {
      return Finding.note(
          subject
              + " is unschedulable: "
              + unscheduled
              + " If the claim "
              + claim
              + " is ReadWriteOnce, it keeps all the pods that use it on one node, those of other"
              + " experiments too. Use another claim(...), or a ReadWriteMany one.");
    }
    if (!unscheduled.isEmpty()) {
      return Finding.note(
          subject
              + " is unschedulable: "
              + unscheduled
              + " "
              + requireNonNullElse(
                  PodRejection.architecture(pod, unscheduled),
                  "Ask for less cpu, memory or GPU, or check the node selector and tolerations."));
    }
    for (Pod.Container container : pod.containers()) {
      String message = container.waiting().message();
      String reason = container.waiting().reason();
      if (reason.matches("ErrImagePull|ImagePullBackOff|InvalidImageName|ErrImageNeverPull")) {
        return new Finding(
            subject
                + " cannot pull the image "
                + container.image()
                + ": "
                + message
                + ". Check the image's name, and imagePullSecret(...)."
                + PodRejection.foreignImage(message),
            reason.matches("InvalidImageName|ErrImageNeverPull")
                || HOPELESS_PULL.matcher(message).find());
      }
      if (reason.equals("ImageInspectError")) {
        return new Finding(
            subject
                + " cannot use the image "
                + container.image()
                + ": "
                + message
                + ". Write its name in full, with the registry, as in docker.io/library/NAME.",
            message.contains("short"));
      }
      Matcher missing = NO_PROGRAM.matcher(message + " " + container.lastMessage());
      if (missing.find()) {
        return new Finding(
            subject
                + " cannot start: the image "
                + container.image()
                + " has no "
                + missing.group(1)
                + ". An image for trials needs sh and tar, and an image that lends its Java needs"
                + " java on its path.",
            true);
      }
      if (reason.startsWith("CreateContainer")) {
        return Finding.note(
            subject
                + " cannot start: "
                + message
                + ". Create what is missing, or correct the option that names it.");
      }
      if (container.restarts() > 0 && !container.ready()) {
        // One that has just been started again has not said anything yet.
        String log = kube.logTail(pod.name(), container.name(), container.running()).strip();
        return new Finding(
            subject
                + (container.restarts() == 1 && container.lastExitCode() == 137
                    ? " was killed and starts again"
                    : " keeps failing")
                + ", with exit code "
                + container.lastExitCode()
                + ". Its log ends: "
                + log.substring(Math.max(0, log.length() - 1000))
                + PodRejection.foreignImage(log)
                + (log.contains("load main class io.katib4j")
                    ? " Its bundle is not on the claim: delete and clean() remove those that no"
                        + " experiment uses. Upload it again with tune()."
                    : ""),
            // A Job's failure ends that Job alone.
            container.restarts() >= HOPELESS_RESTARTS && !pod.belongsToJob());
      }
    }
    return null;
  }

  /**
   * Returns why a trial's pod failed, or null if it shows no reason.
   *
   * @param timeoutMillis the time limit as the user gave it, if known
   */
  public static @Nullable String failure(
      Kube kube, Pod pod, String container, @Nullable Long timeoutMillis) {
    String reason = pod.status().reason();
    if (reason.equals("DeadlineExceeded")) {
      return Deaths.withUnfinished(
          Deaths.timedOut(requireNonNullElse(timeoutMillis, 1000 * pod.deadlineSeconds())),
          pod.lastWords());
    }
    if (pod.is("DisruptionTarget")) {
      return evicted(pod.message("DisruptionTarget"));
    }
    if (pod.is("TerminationTarget")) {
      return evicted(pod.message("TerminationTarget"));
    }
    if (reason.equals("Evicted")) {
      return evicted(pod.status().message());
    }
    for (Pod.Container each : pod.containers()) {
      Pod.Exit exit = each.ended();
      if (exit != null && exit.reason().equals("OOMKilled")) {
        return "The trial was OOMKilled: it used more than its pod's memory limit of "
            + pod.memoryLimit()
            + ". Give it more with memory(...), or use less.";
      }
      if (exit != null && each.name().equals(container) && exit.code() != 0) {
        String told =
            exit.message().isBlank()
                ? Deaths.explain(exit.code(), kube.logTail(pod.name(), container))
                : exit.message();
        return told
            + PodRejection.foreignImage(told)
            + PodRejection.closedClaim(pod, told)
            + (told.contains("Could not store") ? NetworkLabel.hint(kube, told) : "");
      }
    }
    return reason.isEmpty()
        ? null
        : "The trial's pod failed with " + reason + ": " + pod.status().message();
  }

  /** Explains a controller's message that it may not create a pod. */
  public static Finding cannotCreate(String told) {
    return cannotCreate(told, null);
  }

  /** Does the same for a pod that is of no use without the experiment's own, {@code host}. */
  public static Finding cannotCreate(String told, @Nullable Pod host) {
    String message = withoutPodName(told);
    if (message.contains("exceeded quota")) {
      boolean never = exceedsWholeQuota(message, host);
      return new Finding(
          "The namespace is over quota: "
              + message
              + (never
                  ? ". The whole quota cannot hold one trial and the experiment's own pod. Lower"
                      + " the spec's memory(...), which is 2Gi by default, or its cpu(...), or"
                      + " have the quota raised."
                  : ". Ask for less, free some, or have the quota raised."),
          never,
          true);
    }
    String bounds =
        PodRejection.limitRange(
            "A pod", message, "Fit its cpu and memory to that, or have it changed.");
    if (bounds != null) {
      return new Finding(bounds, true);
    }
    return new Finding(
        "A pod cannot be created: "
            + message
            + (message.contains("must specify limits.cpu")
                ? ". Set cpuLimit(...)."
                : ". Mend that with podPatch(...)."),
        message.matches("(?s).*(PodSecurity|must specify|is invalid).*"));
  }

  /** Each retry names a new pod, which would make the same fault look new. */
  public static String withoutPodName(String message) {
    return message.replaceAll("pods \"[^\"]+\" is", "the pod is");
  }

  public static String evicted(String detail) {
    return "The trial's pod was evicted ("
        + detail
        + (detail.matches("(?is).*(ephemeral|emptydir).*")
            ? "). It needs disk for its code and four copies of its output. Ask for more with"
                + " podPatch(\"spec: {containers: [{name: trial, resources: {requests:"
                + " {ephemeral-storage: 8Gi}, limits: {ephemeral-storage: 8Gi}}}]}\")."
            : "). Run on nodes that are not being drained, preempted or starved.");
  }

  /** Returns whether one pod asks for more than the quota holds, so that no wait would help. */
  private static boolean exceedsWholeQuota(String message, @Nullable Pod host) {
    Matcher parts = QUOTA.matcher(message);
    if (!parts.find()) {
      return false;
    }
    String[] requested = parts.group(1).split(",", -1);
    String[] limited = parts.group(2).split(",", -1);
    return IntStream.range(0, Math.min(requested.length, limited.length))
        .anyMatch(
            i -> {
              String beside = host == null ? "0" : host.share(requested[i].split("=", -1)[0]);
              return amount(requested[i]).add(amount(beside)).compareTo(amount(limited[i])) > 0;
            });
  }

  private static BigDecimal amount(String assignment) {
    return io.fabric8.kubernetes.api.model.Quantity.parse(
            assignment.substring(assignment.indexOf('=') + 1))
        .getNumericalAmount();
  }
}
