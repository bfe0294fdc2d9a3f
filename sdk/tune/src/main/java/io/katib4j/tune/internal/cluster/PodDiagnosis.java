package io.katib4j.tune.internal.cluster;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.spec.Limits;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Explains a pod that does not start, and one that ended badly. */
final class PodDiagnosis {
  private static final Pattern HOPELESS_PULL =
      Pattern.compile(
          "(?i)not found|manifest unknown|name unknown|does not exist|denied|unauthorized|no match"
              + " for platform");
  private static final int HOPELESS_RESTARTS = 2;

  private PodDiagnosis() {}

  /** Returns why a pod is not running, or null if it is, or may simply need a moment. */
  static @Nullable Finding waiting(Kube kube, JsonNode pod, String subject) {
    String unscheduled = Kube.condition(pod, "PodScheduled", "False").path("message").asText();
    if (unscheduled.matches("(?is).*persistentvolumeclaim.*")) {
      return Finding.note(
          subject
              + " waits for a claim that is unbound: "
              + unscheduled
              + " See why with: kubectl describe pvc -n "
              + kube.namespace
              + ". Check storageClass(...), or name a bound claim with claim(...).");
    }
    if (!unscheduled.isEmpty()) {
      return Finding.note(
          subject
              + " is unschedulable: "
              + unscheduled
              + " Ask for less cpu, memory or GPU, or check the node selector and tolerations.");
    }
    for (JsonNode container : containers(pod)) {
      JsonNode waiting = container.at("/state/waiting");
      String message = waiting.path("message").asText();
      String reason = waiting.path("reason").asText();
      if (reason.matches("ErrImagePull|ImagePullBackOff|InvalidImageName|ErrImageNeverPull")) {
        return new Finding(
            subject
                + " cannot pull the image "
                + container.path("image").asText()
                + ": "
                + message
                + ". Check the image's name, and imagePullSecret(...).",
            reason.matches("InvalidImageName|ErrImageNeverPull")
                || HOPELESS_PULL.matcher(message).find());
      }
      if (reason.startsWith("CreateContainer")) {
        return Finding.note(
            subject
                + " cannot start: "
                + message
                + ". Create what is missing, or correct the option that names it.");
      }
      if (container.path("restartCount").asInt() > 0 && !container.path("ready").asBoolean()) {
        String log = kube.logTail(Kube.nameOf(pod), container.path("name").asText()).strip();
        return new Finding(
            subject
                + " keeps failing, with exit code "
                + container.at("/lastState/terminated/exitCode").asInt()
                + ". Its log ends: "
                + log.substring(Math.max(0, log.length() - 1000)),
            // A trial's failure ends that trial alone.
            container.path("restartCount").asInt() >= HOPELESS_RESTARTS
                && Observed.label(pod, Observed.TRIAL_LABEL).isEmpty());
      }
    }
    return null;
  }

  /** Returns why a trial's pod failed, or null if it shows no reason. */
  static @Nullable String failure(Kube kube, JsonNode pod, String container, Limits limits) {
    String reason = pod.at("/status/reason").asText();
    if (reason.equals("DeadlineExceeded")) {
      return Deaths.timedOut(
          requireNonNullElse(
              limits.trialTimeoutMillis(), 1000 * pod.at("/spec/activeDeadlineSeconds").asLong()));
    }
    if (reason.equals("Evicted") || Kube.is(pod, "DisruptionTarget")) {
      return evicted(
          Kube.condition(pod, "DisruptionTarget")
              .path("message")
              .asText(pod.at("/status/message").asText()));
    }
    for (JsonNode status : containers(pod)) {
      JsonNode ended = status.at("/state/terminated");
      if (ended.path("reason").asText().equals("OOMKilled")) {
        return "The trial was OOMKilled: it used more than its pod's memory limit of "
            + pod.at("/spec/containers/0/resources/limits/memory").asText("none")
            + ". Give it more with memory(...), or use less.";
      }
      if (status.path("name").asText().equals(container) && ended.path("exitCode").asInt() != 0) {
        String message = ended.path("message").asText();
        return message.isBlank()
            ? Deaths.explain(
                ended.path("exitCode").asInt(), kube.logTail(Kube.nameOf(pod), container))
            : message;
      }
    }
    return reason.isEmpty()
        ? null
        : "The trial's pod failed with " + reason + ": " + pod.at("/status/message").asText();
  }

  /** Returns the containers that still run though the one that trains has ended. */
  static List<String> outliving(JsonNode pod, String primary) {
    List<JsonNode> statuses = pod.at("/status/containerStatuses").valueStream().toList();
    boolean ended =
        statuses.stream()
            .anyMatch(
                each ->
                    each.path("name").asText().equals(primary)
                        && each.at("/state/terminated").isObject());
    return statuses.stream()
        .filter(each -> ended && each.at("/state/running").isObject())
        .map(each -> each.path("name").asText())
        .toList();
  }

  static String evicted(String detail) {
    return "The trial's pod was evicted ("
        + detail
        + "). Run on nodes that are not being drained, preempted or starved.";
  }

  private static List<JsonNode> containers(JsonNode pod) {
    return Stream.concat(
            pod.at("/status/initContainerStatuses").valueStream(),
            pod.at("/status/containerStatuses").valueStream())
        .toList();
  }
}
