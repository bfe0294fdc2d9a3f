package io.katib4j.tune.internal.cluster.delivery;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.internal.trial.SealedObjective;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.porter.Porter;
import io.katib4j.tune.internal.porter.TlsConnections;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The pod in which a porter runs trials' JVMs.
 *
 * @param hostSecret the name of the Secret by which it finds its host
 * @param sealSecret the name of the one with the objective and {@code env}
 */
public record PorterPod(
    Study study, String key, Placement placement, String hostSecret, String sealSecret) {
  /** The porter's key in the host's Secret. */
  public static final String PORTER_JAR = "porter.jar";

  /** The objective's key in the seal. */
  public static final String OBJECTIVE = "objective";

  /** Starts the key of each variable in the seal. */
  public static final String ENV = "env.";

  private static final String SEAL_FOLDER = "/etc/katib4j-seal";
  private static final double DEFAULT_CPU = 1;
  private static final long DEFAULT_MEMORY = 2L << 30;

  /** Time for a pod that is told to stop to send its last checkpoint and points. */
  private static final int GRACE_SECONDS = 45;

  private static final int PORTER_MEBIBYTES = 96;

  private static final List<String> PORTER =
      List.of(
          "-Xmx128m",
          "-Xms8m",
          "-Xmn4m",
          "-XX:+UseSerialGC",
          "-XX:-UsePerfData",
          "-cp",
          TlsConnections.FOLDER + "/" + PORTER_JAR,
          Porter.class.getName());

  /**
   * Returns its template.
   *
   * @param completion adds what its backend needs, before the user's options are applied
   */
  public ObjectNode template(DeliverySettings settings, Consumer<ObjectNode> completion) {
    ObjectNode pod = PodTemplate.base(placement.image(), settings);
    pod.withObject("/metadata/annotations")
        .put(PodTemplate.UNDISTURBED, "true")
        .put(PodTemplate.EVICTABLE, "false");
    pod.withObject("/spec").put("terminationGracePeriodSeconds", GRACE_SECONDS);
    PodTemplate.mount(pod, "katib4j-work", Porter.WORK).putObject("emptyDir");
    mountHostSecret(pod, hostSecret, false);
    PodTemplate.mount(pod, "katib4j-seal", SEAL_FOLDER)
        .putObject("secret")
        .put("secretName", sealSecret)
        .putArray("items")
        .addObject()
        .put("key", OBJECTIVE)
        .put("path", OBJECTIVE);
    Resources resources = study.resources();
    TrialJvm jvm =
        new TrialJvm(
            resources,
            cpu(resources, settings.pod().cpuLimit()),
            requireNonNullElse(resources.memoryBytes(), DEFAULT_MEMORY),
            placement.offHeap());
    ObjectNode container = PodTemplate.containerOf(pod).put("workingDir", "/tmp");
    String memory = jvm.mebibytesWith(PORTER_MEBIBYTES) + "Mi";
    container
        .withObject("/resources/requests")
        .put("cpu", Math.round(jvm.cpu() * 1000) + "m")
        .put("memory", memory);
    container.withObject("/resources/limits").put("memory", memory);

    ArrayNode command = container.putArray("command");
    command.add("java");
    TlsConnections.JVM_OPTIONS.forEach(command::add);
    PORTER.forEach(command::add);
    // JavaCPP unpacks its natives under the home folder, which must be writable.
    command.add("java").add("-Duser.home=/tmp");
    String bundle =
        placement.inImage() ? Placement.bundleFolder(false, "") : Porter.WORK + "/bundle";
    // Kubernetes turns $$ into $.
    jvm.arguments(bundle + "/" + TrialPlan.LAUNCHER)
        .forEach(argument -> command.add(argument.replace("$", "$$")));

    completion.accept(pod);
    variables(jvm).forEach((name, value) -> PodTemplate.setVariable(pod, name, value));
    settings.pod().applyTo(pod);
    for (JsonNode each : container.path("env")) {
      ObjectNode variable = (ObjectNode) each;
      String name = variable.path("name").asText();
      if (resources.env().containsKey(name) && variable.size() == 1) {
        variable
            .withObject("/valueFrom/secretKeyRef")
            .put("name", sealSecret)
            .put("key", ENV + name);
      }
      if (Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS").contains(name)) {
        variable.put("name", Porter.HELD_BACK + name);
      }
    }
    PodPreflight.askForDisk(pod, placement.diskMebibytes());
    if (new PodTemplate(pod).hasGpu()) {
      PodTemplate.setVariable(pod, Porter.GPU_VARIABLE, "true");
      // NCCL needs more than the 64 MiB that a container has there.
      if (!container.findValuesAsText("mountPath").contains("/dev/shm")) {
        PodTemplate.mount(pod, "katib4j-shm", "/dev/shm")
            .putObject("emptyDir")
            .put("medium", "Memory");
      }
    }
    PodTemplate.setVariable(pod, Porter.SCRATCH_VARIABLE, scratch(pod));
    PodTemplate.tieToMounts(pod, placement);
    CopiedJava.addTo(pod, placement.javaImage());
    return pod;
  }

  /**
   * Gives a pod its part of that Secret. Only the host has the key, so no trial can pose as that.
   */
  public static void mountHostSecret(ObjectNode pod, String secret, boolean isHost) {
    ArrayNode items =
        PodTemplate.mount(pod, "katib4j-secret", TlsConnections.FOLDER)
            .putObject("secret")
            .put("secretName", secret)
            .putArray("items");
    Stream.concat(
            Stream.of(TlsConnections.TOKEN, TlsConnections.CERTIFICATE),
            isHost ? Stream.of(TlsConnections.KEY) : Stream.of(TlsConnections.ADDRESS, PORTER_JAR))
        .forEach(file -> items.addObject().put("key", file).put("path", file));
  }

  /** Those of the spec's {@code env} are empty, as their values are sealed. */
  private Map<String, String> variables(TrialJvm jvm) {
    Map<String, String> env = new LinkedHashMap<>();
    env.put("HOME", "/tmp");
    env.put("LANG", "C.UTF-8");
    env.put(TrialPlan.OUTCOME_VARIABLE, "/dev/termination-log");
    env.put(TrialPlan.OUTPUT_VARIABLE, Porter.WORK + "/output");
    env.put(TrialPlan.KEY_VARIABLE, key);
    env.put(RepeatSeed.SEED_VARIABLE, Long.toString(study.seed()));
    env.put(SealedObjective.VARIABLE, SEAL_FOLDER + "/" + OBJECTIVE);
    if (!placement.inImage()) {
      env.put(Porter.BUNDLE_VARIABLE, placement.bundleId());
    }
    env.putAll(jvm.environment());
    study.resources().env().keySet().forEach(name -> env.put(name, ""));
    return env;
  }

  /** Returns the temporary folders that are the pod's alone, and no volume of the user's. */
  private static String scratch(ObjectNode pod) {
    List<String> folders = new ArrayList<>(List.of("/tmp", "/var/tmp", "/dev/shm"));
    folders.removeIf(folder -> folder.equals("/dev/shm") && pod.at("/spec/hostIPC").asBoolean());
    for (JsonNode volume : pod.at("/spec/volumes")) {
      for (JsonNode mount : PodTemplate.containerOf(pod).path("volumeMounts")) {
        if (mount.path("name").equals(volume.path("name")) && !volume.has("emptyDir")) {
          String path = mount.path("mountPath").asText().replaceAll("/+$", "") + "/";
          folders.removeIf(folder -> (folder + "/").startsWith(path));
        }
      }
    }
    return String.join(":", folders);
  }

  private static double cpu(Resources resources, double limit) {
    double cpu = requireNonNullElse(resources.cpu(), Math.min(DEFAULT_CPU, limit));
    if (Math.round(cpu * 1000) > Math.round(limit * 1000)) {
      throw new IllegalArgumentException(
          "The spec asks for cpu("
              + cpu
              + "), which is above cpuLimit("
              + limit
              + "). Lower the one or raise the other.");
    }
    return cpu;
  }
}
