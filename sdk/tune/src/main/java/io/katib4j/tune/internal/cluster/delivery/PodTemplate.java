package io.katib4j.tune.internal.cluster.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.bundle.Digests;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The template of a pod that can read a bundle. All of ours pass the restricted Pod Security level.
 */
public record PodTemplate(JsonNode json) {
  static final String CLAIM_LABEL = "katib4j.io/claim";
  static final String VOLUME = "katib4j";
  static final int USER = 1000;

  private static final String BUNDLES = Placement.ROOT + "/bundles";
  private static final String OUTPUTS = Placement.ROOT + "/outputs";
  private static final String AFFINITY =
      "/spec/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution";

  /** Returns a pod with the bundle's image and volume and a writable /tmp, and no command yet. */
  public static ObjectNode base(Placement placement, DeliverySettings settings) {
    ObjectNode pod = Json.object();
    // An Istio sidecar would keep the Job from completing. Old Istio reads the annotation, new the
    // label.
    pod.withObject("/metadata/annotations").put("sidecar.istio.io/inject", "false");
    ObjectNode labels = pod.withObject("/metadata/labels").put("sidecar.istio.io/inject", "false");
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
        .put("fsGroup", USER)
        .put("fsGroupChangePolicy", "OnRootMismatch")
        .putObject("seccompProfile")
        .put("type", "RuntimeDefault");
    ObjectNode container =
        spec.putArray("containers")
            .addObject()
            .put("name", PodOptions.CONTAINER)
            .put("image", placement.image());
    container
        .putObject("securityContext")
        .put("allowPrivilegeEscalation", false)
        .withArray("/capabilities/drop")
        .add("ALL");

    ArrayNode volumes = spec.putArray("volumes");
    ArrayNode mounts = container.putArray("volumeMounts");
    mounts.addObject().put("name", "tmp").put("mountPath", "/tmp");
    String claim = placement.outputClaim();
    if (claim != null) {
      labels.put(CLAIM_LABEL, claimLabel(claim));
      volumes
          .addObject()
          .put("name", VOLUME)
          .putObject("persistentVolumeClaim")
          .put("claimName", claim);
      if (placement.claim() != null) {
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
      if (placement.oneNode()) {
        // A pod that matches its own affinity may be the first anywhere; the rest then join it.
        pod.withObject(AFFINITY + "/0")
            .put("topologyKey", "kubernetes.io/hostname")
            .withObject("/labelSelector/matchLabels")
            .put(CLAIM_LABEL, claimLabel(claim));
      }
    }
    volumes.addObject().put("name", "tmp").putObject("emptyDir");
    return pod;
  }

  /** Returns {@link #base} with the user's options. */
  static PodTemplate placed(Placement placement, DeliverySettings settings) {
    ObjectNode pod = base(placement, settings);
    settings.pod().applyTo(pod);
    return new PodTemplate(pod);
  }

  /** Returns the container that runs our code, to change. */
  public static ObjectNode containerOf(ObjectNode pod) {
    return pod.withObject("/spec/containers/0");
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

  /** Returns a {@link #companion} that can also write where the trials' outputs are. */
  public ObjectNode host(List<String> command) {
    ObjectNode pod = companionOnClaim(command, PodSize.SERVICE);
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
    return pod;
  }

  /** Returns its limit in cores, which is infinite if it has none. */
  double cpuLimit() {
    JsonNode limit = container().at("/resources/limits/cpu");
    return limit.isValueNode() ? amount(limit.asText()) : Double.POSITIVE_INFINITY;
  }

  /** Returns the node that a pod has been given, or nothing. */
  String node() {
    return json.at("/spec/nodeName").asText();
  }

  /** Returns the GPUs and other devices that it asks for. */
  Map<String, String> devices() {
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
