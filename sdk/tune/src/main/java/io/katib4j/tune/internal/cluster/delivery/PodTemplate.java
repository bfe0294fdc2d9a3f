package io.katib4j.tune.internal.cluster.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.porter.TlsConnections;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The template of a trial's pod, or of one that is made from it. All of ours pass the restricted
 * Pod Security level.
 */
public record PodTemplate(JsonNode json) {
  static final String CLAIM_LABEL = "katib4j.io/claim";
  static final String VOLUME = "katib4j";
  static final int USER = 1000;

  /** Keeps Karpenter from evicting a pod to empty its node. */
  public static final String UNDISTURBED = "karpenter.sh/do-not-disrupt";

  /** Tells the cluster autoscaler whether it may. An emptyDir stops it only on some clouds. */
  public static final String EVICTABLE = "cluster-autoscaler.kubernetes.io/safe-to-evict";

  /** Starts the labels by which Kueue queues a workload. */
  public static final String KUEUE = "kueue.x-k8s.io/";

  /** Lets Kueue end a pod whose node is unreachable, where its failure recovery is on. */
  public static final String ABANDONABLE = KUEUE + "safe-to-forcefully-delete";

  /** Where a {@link #host} has the file that it starts from. */
  public static final String SPEC_FOLDER = "/etc/katib4j";

  private static final String BUNDLES = Placement.ROOT + "/bundles";
  private static final String OUTPUTS = Placement.ROOT + "/outputs";
  private static final String AFFINITY =
      "/spec/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution";

  /** Returns a pod with a writable /tmp, and no command yet. */
  public static ObjectNode base(String image, DeliverySettings settings) {
    ObjectNode pod = Json.object();
    // An Istio sidecar would keep the Job from completing. Old Istio reads the annotation, new the
    // label.
    pod.withObject("/metadata/annotations").put("sidecar.istio.io/inject", "false");
    pod.withObject("/metadata/labels")
        .put("sidecar.istio.io/inject", "false")
        .put("istio.io/dataplane-mode", "none");
    ObjectNode spec =
        pod.putObject("spec")
            .put("restartPolicy", "Never")
            .put("automountServiceAccountToken", false)
            .put("enableServiceLinks", false);
    spec.putObject("nodeSelector").put("kubernetes.io/arch", settings.images().architecture());
    spec.putObject("securityContext")
        .put("runAsNonRoot", true)
        .put("runAsUser", USER)
        .put("runAsGroup", USER)
        .put("fsGroupChangePolicy", "OnRootMismatch")
        .putObject("seccompProfile")
        .put("type", "RuntimeDefault");
    // It would change the group and mode of the user's files, for good.
    if (settings.storage().given() == null && settings.pod().writableClaims().isEmpty()) {
      regroup(pod);
    }
    ObjectNode container =
        spec.putArray("containers")
            .addObject()
            .put("name", PodOptions.CONTAINER)
            .put("image", image);
    container
        .putObject("securityContext")
        .put("allowPrivilegeEscalation", false)
        .withArray("/capabilities/drop")
        .add("ALL");

    ArrayNode volumes = spec.putArray("volumes");
    ArrayNode mounts = container.putArray("volumeMounts");
    mounts.addObject().put("name", "tmp").put("mountPath", "/tmp");
    volumes.addObject().put("name", "tmp").putObject("emptyDir");
    return pod;
  }

  /**
   * Has the kubelet give a pod's volumes to its group, unless the cluster is left to choose one.
   */
  static void regroup(ObjectNode pod) {
    ObjectNode context = pod.withObject("/spec/securityContext");
    if (context.has("runAsGroup")) {
      context.putIfAbsent("fsGroup", context.get("runAsGroup"));
    }
  }

  /** Returns {@link #base} with the user's options. */
  public static PodTemplate placed(String image, DeliverySettings settings) {
    ObjectNode pod = base(image, settings);
    settings.pod().applyTo(pod);
    return new PodTemplate(pod);
  }

  /**
   * Keeps a pod on the node of the others that have this label. The first of them may be anywhere.
   */
  private static void tie(ObjectNode pod, String label, String value) {
    pod.withObject("/metadata/labels").put(label, value);
    pod.withArray(AFFINITY)
        .addObject()
        .put("topologyKey", "kubernetes.io/hostname")
        .withObject("/labelSelector/matchLabels")
        .put(label, value);
  }

  /** Keeps a trial's pod on the node of each ReadWriteOnce claim that the user has it mount. */
  public static void tieToMounts(ObjectNode pod, Placement placement) {
    for (String claim : new PodTemplate(pod).claims()) {
      if (placement.oneNode().contains(claim)) {
        tie(
            pod,
            claim.equals(placement.claim()) ? CLAIM_LABEL : "claim.katib4j.io/" + claimLabel(claim),
            claimLabel(claim));
      }
    }
  }

  /**
   * Returns it free of the trials' nodes and queue. A pod of ours must follow its claim, could not
   * pass a GPU node's taint, and should not keep such a node alive.
   */
  public PodTemplate apart() {
    ObjectNode pod = json.deepCopy();
    pod.withObject("/metadata/annotations").remove(List.of(UNDISTURBED, EVICTABLE, ABANDONABLE));
    pod.withObject("/metadata/labels")
        .properties()
        .removeIf(
            label -> label.getKey().startsWith(KUEUE) || label.getKey().contains("katib4j.io/"));
    ObjectNode spec =
        pod.withObject("/spec")
            .remove(
                List.of(
                    "affinity",
                    "nodeName",
                    "runtimeClassName",
                    "schedulingGates",
                    "topologySpreadConstraints"));
    spec.withObject("/nodeSelector").retain("kubernetes.io/arch", "kubernetes.io/os");
    spec.withArray("/tolerations")
        .removeIf(each -> devices().containsKey(each.path("key").asText()));
    return new PodTemplate(pod);
  }

  /** Returns it with the claim's outputs mounted, and its bundles if need be. */
  public PodTemplate onClaim(String claim, boolean hasBundle, boolean oneNode) {
    ObjectNode pod = json.deepCopy();
    pod.withObject("/metadata/labels").put(CLAIM_LABEL, claimLabel(claim));
    pod.withArray("/spec/volumes")
        .addObject()
        .put("name", VOLUME)
        .putObject("persistentVolumeClaim")
        .put("claimName", claim);
    ArrayNode mounts = containerOf(pod).withArray("/volumeMounts");
    if (hasBundle) {
      mounts
          .addObject()
          .put("name", VOLUME)
          .put("mountPath", BUNDLES)
          .put("subPath", Volume.FOLDER + "/bundles")
          .put("readOnly", true);
    }
    mounts
        .addObject()
        .put("name", VOLUME)
        .put("mountPath", OUTPUTS)
        .put("subPath", Volume.FOLDER + "/outputs");
    if (claim.equals(DeliverySettings.Storage.OURS)) {
      regroup(pod);
    }
    if (oneNode) {
      tie(pod, CLAIM_LABEL, claimLabel(claim));
    }
    return new PodTemplate(pod);
  }

  /** Returns it on the image that its Java comes from, for a pod that needs nothing else. */
  public PodTemplate onJavaImage() {
    ObjectNode pod = json.deepCopy();
    Optional.ofNullable(CopiedJava.of(json))
        .ifPresent(image -> containerOf(pod).put("image", image));
    pod.withObject("/spec").remove("initContainers");
    return new PodTemplate(pod);
  }

  /** Returns all the claims that it mounts. */
  Set<String> claims() {
    return new TreeSet<>(json.at("/spec/volumes").findValuesAsText("claimName"));
  }

  public boolean hasGpu() {
    return devices().entrySet().stream()
        .anyMatch(each -> each.getKey().startsWith("nvidia.com/") && amount(each.getValue()) > 0);
  }

  /** Returns the container that runs our code, to change. */
  public static ObjectNode containerOf(ObjectNode pod) {
    return pod.withObject("/spec/containers/0");
  }

  /** Mounts a new volume, and returns it for its source. */
  public static ObjectNode mount(ObjectNode pod, String name, String path) {
    containerOf(pod)
        .withArray("/volumeMounts")
        .addObject()
        .put("name", name)
        .put("mountPath", path);
    return pod.withArray("/spec/volumes").addObject().put("name", name);
  }

  /** Has a {@link #host} find an annotation in a file, and count as started once it listens. */
  public static void serve(
      ObjectNode pod, String annotation, String file, String secret, int port, int seconds) {
    pod.withObject("/metadata/annotations").put(EVICTABLE, "true");
    pod.withObject("/spec")
        .put("restartPolicy", "OnFailure")
        .put("terminationGracePeriodSeconds", 2);
    mount(pod, "katib4j-spec", SPEC_FOLDER)
        .withObject("/downwardAPI/items/0")
        .put("path", file)
        .putObject("fieldRef")
        .put("fieldPath", "metadata.annotations['" + annotation + "']");
    PorterPod.mountHostSecret(pod, secret, true);
    containerOf(pod)
        .putObject("startupProbe")
        .put("periodSeconds", 1)
        .put("failureThreshold", seconds)
        .putObject("tcpSocket")
        .put("port", port);
  }

  /** Gives a pod's container a variable, in place of any of that name. */
  public static void setVariable(ObjectNode pod, String name, String value) {
    ObjectNode variable =
        containerOf(pod)
            .withArray("/env")
            .removeIf(each -> isNamed(each, name))
            .addObject()
            .put("name", name);
    // Katib's webhook refuses a Job that spells out an empty value.
    if (!value.isEmpty()) {
      variable.put("value", value);
    }
  }

  /** Gives a pod's container a variable with one of the pod's own fields. */
  public static void fromField(ObjectNode pod, String variable, String field) {
    containerOf(pod)
        .withArray("/env")
        .addObject()
        .put("name", variable)
        .withObject("/valueFrom/fieldRef")
        .put("fieldPath", field);
  }

  /** Returns where a pod with the volume writes a trial's output. */
  public static String outputFolder(String key, String trial) {
    return OUTPUTS + "/" + key + "/" + trial;
  }

  static String claimLabel(String claim) {
    return claim.length() <= 63 ? claim : Digests.of(claim.getBytes(UTF_8)).substring(0, 32);
  }

  /** Returns a Kubernetes quantity as a number. */
  static double amount(String quantity) {
    return io.fabric8.kubernetes.api.model.Quantity.parse(quantity)
        .getNumericalAmount()
        .doubleValue();
  }

  /** Returns whether the bundle is on the claim, and not in the image. */
  public boolean hasBundleOnClaim() {
    return mounts().anyMatch(each -> isAt(each, BUNDLES));
  }

  /** Returns the claim that holds the outputs, or null if they end with the pod. */
  public @Nullable String claim() {
    return volumes()
        .filter(each -> isNamed(each, VOLUME))
        .findFirst()
        .map(each -> each.at("/persistentVolumeClaim/claimName").asText())
        .orElse(null);
  }

  /** Returns a variable's value, or null. */
  public @Nullable String variable(String name) {
    return container()
        .path("env")
        .valueStream()
        .filter(each -> isNamed(each, name))
        .findFirst()
        .map(each -> each.path("value").asText())
        .orElse(null);
  }

  /**
   * Returns a small pod that runs where this one can and reads its bundle, but has none of the
   * user's secrets, mounts, devices or rights. It holds the claim only if the bundle is there.
   */
  public ObjectNode companion(List<String> command, PodSize size) {
    ObjectNode pod = companionOnClaim(command, size);
    if (hasBundleOnClaim()) {
      return pod;
    }
    pod.withObject("/metadata/labels").remove(CLAIM_LABEL);
    pod.withArray("/spec/volumes").removeIf(each -> isNamed(each, VOLUME));
    if (pod.at(AFFINITY) instanceof ArrayNode terms) {
      terms.removeIf(term -> term.at("/labelSelector/matchLabels").has(CLAIM_LABEL));
    }
    return pod;
  }

  /** Returns a {@link #companion} that runs a class of ours, and can write the trials' outputs. */
  public ObjectNode host(List<String> heap, String bundle, Class<?> main, String... arguments) {
    List<String> command = new ArrayList<>(List.of("java"));
    command.addAll(TlsConnections.JVM_OPTIONS);
    command.addAll(heap);
    command.add("-XX:+ExitOnOutOfMemoryError");
    command.addAll(List.of("-cp", bundle + "/" + Bundle.TOOLS, main.getName()));
    command.addAll(List.of(arguments));
    ObjectNode pod = companionOnClaim(command, PodSize.SERVICE);
    // For the names of the trials' files.
    containerOf(pod).withArray("/env").addObject().put("name", "LANG").put("value", "C.UTF-8");
    mounts()
        .filter(each -> isAt(each, OUTPUTS))
        .forEach(containerOf(pod).withArray("/volumeMounts")::add);
    return pod;
  }

  /** Returns a {@link #companion} that holds the claim wherever the bundle is. */
  ObjectNode companionOnClaim(List<String> command, PodSize size) {
    ObjectNode pod = json.deepCopy();
    ObjectNode spec = pod.withObject("/spec").put("automountServiceAccountToken", false);
    spec.remove(List.of("initContainers", "activeDeadlineSeconds", "resourceClaims"));
    spec.putArray("volumes")
        .addAll(volumes().filter(each -> isNamed(each, VOLUME) || isNamed(each, "tmp")).toList());
    ObjectNode container =
        containerOf(pod).retain("name", "image", "imagePullPolicy", "securityContext");
    spec.putArray("containers").add(container);
    command.forEach(container.putArray("command")::add);
    container.withObject("/resources/requests").put("cpu", "50m").put("memory", size.least + "Mi");
    // No more than a trial, as a namespace that admits one must admit this too.
    long millicores = Math.max(50, Math.round(1000 * Math.min(1, cpuLimit())));
    container
        .withObject("/resources/limits")
        .put("cpu", millicores + "m")
        .put("memory", size.most + "Mi");
    container
        .putArray("volumeMounts")
        .addAll(
            mounts()
                .filter(each -> isAt(each, BUNDLES) || (isAt(each, "/tmp") && isNamed(each, "tmp")))
                .toList());
    if (command.get(0).equals("java")) {
      CopiedJava.addTo(pod, CopiedJava.of(json));
    }
    return pod;
  }

  /** Returns its limit in cores, which is infinite if it has none. */
  double cpuLimit() {
    JsonNode limit = container().at("/resources/limits/cpu");
    return limit.isValueNode() ? amount(limit.asText()) : Double.POSITIVE_INFINITY;
  }

  /** Returns the GPUs and other devices that it asks for. */
  private Map<String, String> devices() {
    return container()
        .at("/resources/limits")
        .propertyStream()
        .filter(limit -> limit.getKey().contains("/"))
        .collect(Collectors.toMap(Map.Entry::getKey, limit -> limit.getValue().asText()));
  }

  /** Returns the volume's folder of outputs, which format 1 had at its root. */
  String outputsOnVolume() {
    return mounts()
        .filter(each -> isAt(each, OUTPUTS))
        .findFirst()
        .map(each -> each.path("subPath").asText())
        .orElse(Volume.FOLDER + "/outputs");
  }

  private JsonNode container() {
    return json.at("/spec/containers/0");
  }

  private Stream<JsonNode> volumes() {
    return json.at("/spec/volumes").valueStream();
  }

  private Stream<JsonNode> mounts() {
    return container().path("volumeMounts").valueStream();
  }

  private static boolean isNamed(JsonNode item, String name) {
    return item.path("name").asText().equals(name);
  }

  private static boolean isAt(JsonNode mount, String path) {
    return mount.path("mountPath").asText().equals(path);
  }
}
