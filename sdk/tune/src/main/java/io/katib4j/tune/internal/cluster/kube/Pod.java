package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pod's state. */
public final class Pod extends KubeObject {
  /** The label of an experiment's own pod, whose value is the experiment's key. */
  public static final String HOST_LABEL = "katib4j.io/suggests-for";

  Pod(JsonNode json) {
    super(json);
  }

  public boolean isPending() {
    return phase().equals("Pending");
  }

  public boolean isRunning() {
    return phase().equals("Running");
  }

  public boolean hasSucceeded() {
    return phase().equals("Succeeded");
  }

  public boolean hasFailed() {
    return phase().equals("Failed");
  }

  /** Returns whether it runs or will. */
  public boolean isLive() {
    return !isDeleted() && (isPending() || isRunning());
  }

  /** Returns whether its failure ends only its own trial. */
  boolean belongsToJob() {
    return !text("/spec/restartPolicy").equals("Always") && label(HOST_LABEL).isEmpty();
  }

  /**
   * Returns whether the control plane has marked it as unready, because its node has fallen silent.
   */
  public boolean isCutOff() {
    return isRunning() && is("ContainersReady") && !is("Ready");
  }

  /** Returns whether it should have ended by now, and its node has not said that it has. */
  public boolean isOverdue(long nowMillis) {
    return isDeleted()
        && (isPending() || isRunning())
        && !is("Ready")
        && millis("/metadata/deletionTimestamp") < nowMillis;
  }

  public String node() {
    return text("/spec/nodeName");
  }

  /** Returns its address, or nothing yet. */
  public String ip() {
    return text("/status/podIP");
  }

  /** Returns what its first container left as its termination message. */
  public String lastWords() {
    return text("/status/containerStatuses/0/state/terminated/message");
  }

  /** Returns when its node took it on, or 0. */
  public long startedMillis() {
    return millis("/status/startTime");
  }

  /** Returns why the pod as a whole ended, such as {@code Evicted}. */
  Condition status() {
    return new Condition(text("/status/reason"), text("/status/message"));
  }

  /** Returns a copy of the labels that its node must have. */
  Map<String, String> nodeSelector() {
    return strings("/spec/nodeSelector");
  }

  boolean hasNodeAffinity() {
    return json.at("/spec/affinity/nodeAffinity")
        .has("requiredDuringSchedulingIgnoredDuringExecution");
  }

  /** Returns whether it mounts a claim, and does not have its files regrouped. */
  boolean leavesClaimAlone() {
    return json.at("/spec/volumes").findValue("claimName") != null
        && !json.at("/spec/securityContext").has("fsGroup");
  }

  /** Returns what its first container takes of a quota's entry, such as {@code limits.cpu}. */
  String share(String entry) {
    String field = entry.matches("(limits|requests)\\..*") ? entry : "requests." + entry;
    return entry.matches("(count/)?pods")
        ? "1"
        : json.at("/spec/containers/0/resources/" + field.replaceFirst("\\.", "/")).asText("0");
  }

  long deadlineSeconds() {
    return json.at("/spec/activeDeadlineSeconds").asLong();
  }

  String memoryLimit() {
    return json.at("/spec/containers/0/resources/limits/memory").asText("none");
  }

  /** Returns the init containers, then the others. */
  List<Container> containers() {
    return Stream.concat(items("/status/initContainerStatuses"), items("/status/containerStatuses"))
        .map(Pod::container)
        .toList();
  }

  /** Returns a container's exit code, or -1 if it has not ended. */
  public int exitCode(String container) {
    return containers().stream()
        .filter(each -> each.name().equals(container))
        .map(Container::ended)
        .filter(Objects::nonNull)
        .mapToInt(Exit::code)
        .findFirst()
        .orElse(-1);
  }

  /** Returns whether a container keeps ending by itself, and not by the kernel's signal. */
  public boolean keepsCrashing() {
    return containers().stream()
        .anyMatch(each -> each.restarts() > 1 && !each.ready() && each.lastExitCode() != 137);
  }

  /** Returns the containers that still run though {@code primary} has ended. */
  public List<String> outliving(String primary) {
    List<Container> all = items("/status/containerStatuses").map(Pod::container).toList();
    boolean ended =
        all.stream().anyMatch(each -> each.name().equals(primary) && each.ended() != null);
    return all.stream().filter(each -> ended && each.running()).map(Container::name).toList();
  }

  private String phase() {
    return text("/status/phase");
  }

  private static Container container(JsonNode status) {
    JsonNode waiting = status.at("/state/waiting");
    JsonNode ended = status.at("/state/terminated");
    return new Container(
        status.path("name").asText(),
        status.path("image").asText(),
        status.path("ready").asBoolean(),
        status.at("/state/running").isObject(),
        new Condition(waiting.path("reason").asText(), waiting.path("message").asText()),
        ended.isObject()
            ? new Exit(
                ended.path("exitCode").asInt(),
                ended.path("reason").asText(),
                ended.path("message").asText())
            : null,
        status.path("restartCount").asInt(),
        status.at("/lastState/terminated/exitCode").asInt(),
        status.at("/lastState/terminated/message").asText());
  }

  record Container(
      String name,
      String image,
      boolean ready,
      boolean running,
      Condition waiting,
      @Nullable Exit ended,
      int restarts,
      int lastExitCode,
      String lastMessage) {}

  record Exit(int code, String reason, String message) {}
}
