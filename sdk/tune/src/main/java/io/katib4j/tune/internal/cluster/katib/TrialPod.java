package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Settings;
import io.katib4j.internal.trial.Draw;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.cluster.delivery.LentJava;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.porter.Porter;
import io.katib4j.tune.internal.porter.SecretLine;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The pod of a trial, as Katib's template. */
final class TrialPod {
  static final String TRIAL_NAME_PARAMETER = "trialName";

  static final String REPEAT_PARAMETER = "repeat";

  private static final double DEFAULT_CPU = 1;
  private static final long DEFAULT_MEMORY = 2L << 30;
  private static final String BRACE = "KATIB4J_BRACE";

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
          SecretLine.FOLDER + "/" + HostSecret.PORTER,
          Porter.class.getName());

  private TrialPod() {}

  static String parameterName(int index) {
    return "p" + index;
  }

  static ObjectNode of(
      Study study, String key, String experiment, Placement placement, ClusterSettings settings) {
    ObjectNode pod = PodTemplate.base(placement.image(), settings.delivery());
    pod.withObject("/metadata/annotations").put(PodTemplate.UNDISTURBED, "true");
    mount(pod, "katib4j-work", Porter.WORK).putObject("emptyDir");
    HostSecret.mount(pod, ExperimentView.hostName(experiment), false);
    ObjectNode spec = pod.withObject("/spec").put("terminationGracePeriodSeconds", GRACE_SECONDS);
    Duration timeout = Attempts.timeLeft(study.limits(), Duration.ZERO);
    if (timeout != null) {
      // On the pod and not the Job, which would count time in the queue and delete the log.
      spec.put(
          "activeDeadlineSeconds",
          Math.min(Integer.MAX_VALUE, timeout.plusMillis(999).toSeconds()));
    }
    Resources resources = study.resources();
    TrialJvm jvm =
        new TrialJvm(
            resources,
            cpu(resources, settings.delivery().pod().cpuLimit()),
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
    SecretLine.JVM_OPTIONS.forEach(command::add);
    PORTER.forEach(command::add);
    // JavaCPP unpacks its natives under the home folder, which must be writable.
    command.add("java").add("-Duser.home=/tmp");
    String bundle =
        placement.inImage() ? Placement.bundleFolder(false, "") : Porter.WORK + "/bundle";
    jvm.arguments(bundle + "/" + TrialPlan.LAUNCHER)
        .forEach(argument -> command.add(literal(argument)));
    ArrayNode arguments = container.putArray("args");
    IntStream.range(0, study.dimensions().size())
        .forEach(i -> arguments.add(placeholder(parameterName(i))));

    Map<String, String> env = new LinkedHashMap<>();
    if (resources.jvmOptions().stream().anyMatch(text -> text.contains("${"))) {
      env.put(BRACE, "{");
    }
    String trialName = placeholder(TRIAL_NAME_PARAMETER);
    env.put("HOME", "/tmp");
    env.put("LANG", "C.UTF-8");
    env.put(Settings.TRIAL_NAME, trialName);
    env.put(Settings.DB_MANAGER_ADDRESS, settings.dbManager().toString());
    env.put(TrialPlan.OUTCOME_VARIABLE, "/dev/termination-log");
    env.put(TrialPlan.OUTPUT_VARIABLE, Porter.WORK + "/output");
    env.put(TrialPlan.KEY_VARIABLE, key);
    env.put(Draw.SEED_VARIABLE, Long.toString(study.seed()));
    if (study.protocol().repeats() > 1) {
      env.put(Draw.REPEAT_VARIABLE, placeholder(REPEAT_PARAMETER));
    }
    if (!placement.inImage()) {
      env.put(Porter.BUNDLE_VARIABLE, placement.bundleId());
    }
    env.putAll(jvm.environment());
    resources.env().keySet().forEach(name -> env.put(name, ""));
    env.forEach(
        (name, value) -> {
          ObjectNode variable = container.withArray("/env").addObject().put("name", name);
          // Katib's webhook refuses a Job that spells out an empty value.
          if (!value.isEmpty()) {
            variable.put("value", value);
          }
        });

    settings.delivery().pod().applyTo(pod);
    Seals.giveTo(pod, experiment, resources.env().keySet());
    for (JsonNode variable : container.path("env")) {
      String name = variable.path("name").asText();
      if (Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS").contains(name)) {
        ((ObjectNode) variable).put("name", Porter.HELD_BACK + name);
      }
    }
    if (new PodTemplate(pod).hasGpu()) {
      container.withArray("/env").addObject().put("name", Porter.GPU_VARIABLE).put("value", "true");
      // NCCL needs more than the 64 MiB that a container has there.
      if (!container.findValuesAsText("mountPath").contains("/dev/shm")) {
        mount(pod, "katib4j-shm", "/dev/shm").putObject("emptyDir").put("medium", "Memory");
      }
    }
    PodTemplate.tieToMounts(pod, placement);
    LentJava.addTo(pod, placement.javaImage());
    return pod;
  }

  /** Mounts a new volume, and returns it for its source. */
  static ObjectNode mount(ObjectNode pod, String name, String path) {
    PodTemplate.containerOf(pod)
        .withArray("/volumeMounts")
        .addObject()
        .put("name", name)
        .put("mountPath", path);
    return pod.withArray("/spec/volumes").addObject().put("name", name);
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

  private static String placeholder(String name) {
    return "${trialParameters." + name + "}";
  }

  /** Kubernetes turns $$ into $. Katib has no escape, so a brace after $ comes from a variable. */
  private static String literal(String text) {
    return text.replace("$", "$$").replace("${", "$$(" + BRACE + ")");
  }
}
