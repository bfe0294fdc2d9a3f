package io.katib4j.tune.internal.cluster.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Json;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The user's additions to a pod template, kept as patches to it. */
public final class PodOptions {
  public static final String CONTAINER = "trial";

  private final ObjectNode template;
  private final List<JsonNode> patches;

  public PodOptions() {
    this(Json.object(), List.of());
  }

  private PodOptions(ObjectNode template, List<JsonNode> patches) {
    this.template = template;
    this.patches = new ArrayList<>(patches);
  }

  public static String objectName(String what, String name) {
    if (!Checks.notNull(what, name).matches("[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?")) {
      throw new IllegalArgumentException(
          "The "
              + what
              + " "
              + Names.quote(name)
              + " is not a Kubernetes name: use lowercase letters, digits, - and .");
    }
    return name;
  }

  public PodOptions copy() {
    return new PodOptions(template.deepCopy(), patches);
  }

  public void imagePullSecret(String secret) {
    template
        .withArray("/spec/imagePullSecrets")
        .addObject()
        .put("name", objectName("Secret", secret));
  }

  public void gpus(int count) {
    container().withObject("/resources/limits").put("nvidia.com/gpu", Integer.toString(count));
  }

  public void cpuLimit(double cores) {
    if (!(cores >= 0.001 && cores <= 1e6)) {
      throw new IllegalArgumentException(
          "cpuLimit must be from 0.001 to 1000000 cores, but is " + cores);
    }
    container().withObject("/resources/limits").put("cpu", Math.round(cores * 1000) + "m");
  }

  /** Returns the limit in cores, which is infinite if there is none. */
  public double cpuLimit() {
    return new PodTemplate(template).cpuLimit();
  }

  public void env(String variable, String source, String name, String key) {
    ObjectNode reference =
        Json.object()
            .put("name", objectName("source", name))
            .put("key", Names.checkStorable("key", key));
    container()
        .withArray("/env")
        .addObject()
        .put("name", Names.checkStorable("variable", variable))
        .putObject("valueFrom")
        .set(source, reference);
  }

  public void envFrom(String source, String name) {
    container()
        .withArray("/envFrom")
        .add(Json.tree(Map.of(source, Map.of("name", objectName("source", name)))));
  }

  public void mount(String kind, String field, String name, String path) {
    if (!Checks.notNull("path", path).startsWith("/")) {
      throw new IllegalArgumentException(
          "The mount path " + Names.quote(path) + " must be absolute");
    }
    ObjectNode source = Json.object().put(field, objectName("volume source", name));
    ArrayNode volumes = template.withArray("/spec/volumes");
    String volume = "mount-" + volumes.size();
    volumes.addObject().put("name", volume).set(kind, source);
    container().withArray("/volumeMounts").addObject().put("name", volume).put("mountPath", path);
  }

  public void mountReadOnly(String claim, String path) {
    mount("persistentVolumeClaim", "claimName", claim, path);
    // The kubelet regroups a volume's files unless the volume itself is read-only.
    int last = template.at("/spec/volumes").size() - 1;
    template.withObject("/spec/volumes/" + last + "/persistentVolumeClaim").put("readOnly", true);
    container().withObject("/volumeMounts/" + last).put("readOnly", true);
  }

  /**
   * Throws if a read-only claim is also mounted to write, which would regroup its files after all.
   *
   * @param ours the claim for code or outputs, if any
   */
  public void checkReadOnly(@Nullable String ours) {
    Set<String> written = new HashSet<>();
    Set<String> readOnly = new HashSet<>();
    for (JsonNode source : template.at("/spec/volumes").findValues("persistentVolumeClaim")) {
      (source.has("readOnly") ? readOnly : written).add(source.path("claimName").asText());
    }
    for (String claim : readOnly) {
      if (claim.equals(ours) || written.contains(claim)) {
        throw new IllegalArgumentException(
            "The claim "
                + claim
                + " cannot be read-only, as "
                + (claim.equals(ours)
                    ? "trials' outputs go to it. Name another with claim(...)."
                    : "mountClaim(...) mounts it too. Keep one of the two."));
      }
    }
  }

  /** Returns the claims that are mounted to write, by an option or by a patch. */
  List<String> writableClaims() {
    ObjectNode pod = Json.object();
    applyTo(pod);
    return pod.at("/spec/volumes").findValues("persistentVolumeClaim").stream()
        .filter(source -> !source.path("readOnly").asBoolean())
        .map(source -> source.path("claimName").asText())
        .toList();
  }

  public void serviceAccount(String name) {
    template
        .withObject("/spec")
        .put("serviceAccountName", objectName("service account", name))
        .put("automountServiceAccountToken", true);
  }

  public void nodeSelector(String key, String value) {
    template
        .withObject("/spec/nodeSelector")
        .put(Names.checkStorable("label key", key), labelValue(value));
  }

  public void toleration(String key, String value, String effect) {
    if (!Set.of("", "NoSchedule", "PreferNoSchedule", "NoExecute")
        .contains(Checks.notNull("effect", effect))) {
      throw new IllegalArgumentException(
          "The effect "
              + Names.quote(effect)
              + " must be NoSchedule, PreferNoSchedule, NoExecute or empty");
    }
    ObjectNode toleration = Json.object().put("key", Names.checkStorable("taint key", key));
    toleration.put("operator", labelValue(value).isEmpty() ? "Exists" : "Equal");
    if (!value.isEmpty()) {
      toleration.put("value", value);
    }
    template
        .withArray("/spec/tolerations")
        .add(effect.isEmpty() ? toleration : toleration.put("effect", effect));
  }

  public void label(String key, String value) {
    template
        .withObject("/metadata/labels")
        .put(Names.checkStorable("label key", key), labelValue(value));
  }

  public void patch(String text) {
    JsonNode patch;
    try {
      patch =
          Json.tree(
              new org.snakeyaml.engine.v2.api.Load(
                      org.snakeyaml.engine.v2.api.LoadSettings.builder()
                          .setSchema(new org.snakeyaml.engine.v2.schema.CoreSchema())
                          .build())
                  .loadFromString(Checks.notNull("patch", text)));
    } catch (org.snakeyaml.engine.v2.exceptions.YamlEngineException e) {
      throw new IllegalArgumentException("The pod patch is not YAML or JSON: " + e.getMessage(), e);
    }
    if (!patch.isObject()
        || !patch.properties().stream()
            .allMatch(field -> Set.of("metadata", "spec").contains(field.getKey()))) {
      throw new IllegalArgumentException(
          "The pod patch must be a pod template, with only metadata and spec at its top");
    }
    patches.add(patch);
  }

  public JsonNode labels() {
    return template.at("/metadata/labels");
  }

  public void applyTo(ObjectNode pod) {
    merge(pod, template);
    patches.forEach(patch -> merge(pod, patch));
  }

  private ObjectNode container() {
    return template.withObject("/spec/containers/0").put("name", CONTAINER);
  }

  private static String labelValue(String value) {
    if (!Checks.notNull("value", value)
        .matches("([A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?)?")) {
      throw new IllegalArgumentException(
          "The label value "
              + Names.quote(value)
              + " must be up to 63 letters, digits, -, _ and .");
    }
    return value;
  }

  private static void merge(ObjectNode target, JsonNode patch) {
    for (Map.Entry<String, JsonNode> field : patch.properties()) {
      JsonNode old = target.path(field.getKey());
      JsonNode value = field.getValue();
      if (value.isNull()) {
        target.remove(field.getKey());
      } else if (old instanceof ObjectNode object && value.isObject()) {
        merge(object, value);
      } else if (old instanceof ArrayNode list && value.isArray()) {
        value.forEach(item -> mergeItem(list, item));
      } else {
        target.set(field.getKey(), value.deepCopy());
      }
    }
  }

  private static void mergeItem(ArrayNode list, JsonNode item) {
    for (JsonNode old : list) {
      if (item.has("name")
          && old.path("name").equals(item.get("name"))
          && old.path("mountPath").equals(item.path("mountPath"))) {
        merge((ObjectNode) old, item);
        return;
      }
    }
    list.add(item.<JsonNode>deepCopy());
  }
}
