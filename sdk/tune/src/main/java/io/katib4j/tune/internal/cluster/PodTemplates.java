package io.katib4j.tune.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Settings;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The pods of trials and of the volume's helper. Both pass the restricted Pod Security level. */
final class PodTemplates {
  static final String HELPER_LABEL = "katib4j.io/helper";
  static final String CLAIM_LABEL = "katib4j.io/claim";
  static final String VOLUME = "katib4j";
  static final String TRIAL_NAME_PARAMETER = "trialName";
  static final int USER = 1000;

  private static final double DEFAULT_CPU = 1;
  private static final long DEFAULT_MEMORY = 2L << 30;
  private static final String BRACE = "KATIB4J_BRACE";

  /**
   * Longer than the reporter's flush, so that a pod that is told to stop can still print its
   * points.
   */
  private static final int GRACE_SECONDS = 45;

  /** A helper whose client has died ends by itself. */
  private static final int HELPER_SECONDS = 6 * 3600;

  private PodTemplates() {}

  static String parameterName(int index) {
    return "p" + index;
  }

  static ObjectNode trial(Study study, String key, Placement placement, ClusterSettings settings) {
    ObjectNode pod = base(placement, settings);
    ObjectNode spec = pod.withObject("/spec").put("terminationGracePeriodSeconds", GRACE_SECONDS);
    Long timeout = study.limits().trialTimeoutMillis();
    if (timeout != null) {
      // On the pod and not the Job, which would count time in the queue and delete the log.
      spec.put("activeDeadlineSeconds", Math.min(Integer.MAX_VALUE, (timeout + 999) / 1000));
    }
    Resources resources = study.resources();
    TrialJvm jvm =
        new TrialJvm(
            resources,
            requireNonNullElse(resources.cpu(), DEFAULT_CPU),
            requireNonNullElse(resources.memoryBytes(), DEFAULT_MEMORY),
            placement.offHeap());
    ObjectNode container = pod.withObject("/spec/containers/0").put("workingDir", "/tmp");
    String memory = (jvm.memoryBytes() >> 20) + "Mi";
    container
        .withObject("/resources/requests")
        .put("cpu", Math.round(jvm.cpu() * 1000) + "m")
        .put("memory", memory);
    container.withObject("/resources/limits").put("memory", memory);

    // JavaCPP unpacks its natives under the home folder, which must be writable.
    ArrayNode command = container.putArray("command").add("java").add("-Duser.home=/tmp");
    jvm.arguments(placement.bundleFolder() + "/" + TrialPlan.LAUNCHER)
        .forEach(argument -> command.add(literal(argument)));
    ArrayNode arguments = container.putArray("args");
    IntStream.range(0, study.dimensions().size())
        .forEach(i -> arguments.add(placeholder(parameterName(i))));

    Map<String, String> env = new LinkedHashMap<>();
    if (Stream.concat(resources.env().values().stream(), resources.jvmOptions().stream())
        .anyMatch(text -> text.contains("${"))) {
      env.put(BRACE, "{");
    }
    String trialName = placeholder(TRIAL_NAME_PARAMETER);
    env.put("HOME", "/tmp");
    env.put("LANG", "C.UTF-8");
    env.put(Settings.TRIAL_NAME, trialName);
    env.put(Settings.DB_MANAGER_ADDRESS, settings.dbManager().toString());
    env.put(TrialPlan.OUTCOME_VARIABLE, "/dev/termination-log");
    env.put(
        TrialPlan.OUTPUT_VARIABLE,
        placement.claim() == null
            ? "/tmp/output"
            : Placement.ROOT + "/outputs/" + key + "/" + trialName);
    env.put(TrialPlan.RUNG_KEY_VARIABLE, key);
    jvm.environment().forEach((name, value) -> env.put(name, literal(value)));
    env.forEach(
        (name, value) -> {
          ObjectNode variable = container.withArray("/env").addObject().put("name", name);
          // Katib's webhook refuses a Job that spells out an empty value.
          if (!value.isEmpty()) {
            variable.put("value", value);
          }
        });

    spec.withArray("/volumes").addObject().put("name", "tmp").putObject("emptyDir");
    ArrayNode mounts = container.putArray("volumeMounts");
    mounts.addObject().put("name", "tmp").put("mountPath", "/tmp");
    if (placement.claim() != null) {
      mounts
          .addObject()
          .put("name", VOLUME)
          .put("mountPath", Placement.ROOT + "/bundles")
          .put("subPath", Volume.FOLDER + "/bundles")
          .put("readOnly", true);
      mounts
          .addObject()
          .put("name", VOLUME)
          .put("mountPath", Placement.ROOT + "/outputs")
          .put("subPath", Volume.FOLDER + "/outputs");
    }
    settings.pod().applyTo(pod);
    return pod;
  }

  /** Returns a pod with the bundle's image and volume, for {@link #helper} to start from. */
  static ObjectNode placed(Placement placement, ClusterSettings settings) {
    ObjectNode pod = base(placement, settings);
    settings.pod().applyTo(pod);
    return pod;
  }

  /**
   * Returns a pod that is placed like {@code template}, mounts its volume whole, and only waits.
   *
   * @param binds whether the claim will be bound where this pod runs, which must then have the
   *     trials' GPUs
   */
  static ObjectNode helper(JsonNode template, boolean binds) {
    ObjectNode pod = template.deepCopy();
    pod.put("apiVersion", "v1").put("kind", "Pod");
    pod.withObject("/metadata")
        .put("generateName", "katib4j-helper-")
        .withObject("/labels")
        .put(HELPER_LABEL, "true");
    ObjectNode spec =
        pod.withObject("/spec")
            .put("activeDeadlineSeconds", HELPER_SECONDS)
            .put("terminationGracePeriodSeconds", 0);
    spec.remove("initContainers");
    JsonNode volume = spec.at("/volumes/0");
    spec.putArray("volumes").add(volume);
    ObjectNode container =
        pod.withObject("/spec/containers/0")
            .retain("name", "image", "imagePullPolicy", "securityContext");
    spec.putArray("containers").add(container);
    container.putArray("command").add("sleep").add(Integer.toString(HELPER_SECONDS));
    container.withObject("/resources/requests").put("cpu", "50m").put("memory", "64Mi");
    container.withObject("/resources/limits").put("cpu", "1").put("memory", "256Mi");
    template.at("/spec/containers/0/resources/limits").properties().stream()
        .filter(limit -> binds && limit.getKey().contains("/"))
        .forEach(
            limit ->
                container.withObject("/resources/limits").set(limit.getKey(), limit.getValue()));
    container
        .putArray("volumeMounts")
        .addObject()
        .put("name", VOLUME)
        .put("mountPath", Placement.ROOT);
    return pod;
  }

  static String claimLabel(String claim) {
    return claim.length() <= 63 ? claim : Digests.of(claim.getBytes(UTF_8)).substring(0, 32);
  }

  private static ObjectNode base(Placement placement, ClusterSettings settings) {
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
    String claim = placement.claim();
    if (claim != null) {
      labels.put(CLAIM_LABEL, claimLabel(claim));
      spec.putArray("volumes")
          .addObject()
          .put("name", VOLUME)
          .putObject("persistentVolumeClaim")
          .put("claimName", claim);
      if (placement.oneNode()) {
        // A pod that matches its own affinity may be the first anywhere; the rest then join it.
        spec.withObject("/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution/0")
            .put("topologyKey", "kubernetes.io/hostname")
            .withObject("/labelSelector/matchLabels")
            .put(CLAIM_LABEL, claimLabel(claim));
      }
    }
    return pod;
  }

  private static String placeholder(String name) {
    return "${trialParameters." + name + "}";
  }

  /** Kubernetes turns $$ into $. Katib has no escape, so a brace after $ comes from a variable. */
  private static String literal(String text) {
    return text.replace("$", "$$").replace("${", "$$(" + BRACE + ")");
  }
}
