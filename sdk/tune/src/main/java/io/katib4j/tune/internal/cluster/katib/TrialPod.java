package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Settings;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The pod of a trial, as Katib's template. */
final class TrialPod {
  static final String TRIAL_NAME_PARAMETER = "trialName";

  private static final double DEFAULT_CPU = 1;
  private static final long DEFAULT_MEMORY = 2L << 30;
  private static final String BRACE = "KATIB4J_BRACE";

  /**
   * Longer than the reporter's flush, so that a pod that is told to stop can still print its
   * points.
   */
  private static final int GRACE_SECONDS = 45;

  private TrialPod() {}

  static String parameterName(int index) {
    return "p" + index;
  }

  static ObjectNode of(
      Study study, String key, String host, Placement placement, ClusterSettings settings) {
    ObjectNode pod = PodTemplate.base(placement, settings.delivery());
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
        placement.outputClaim() == null ? "/tmp/output" : PodTemplate.outputFolder(key, trialName));
    env.put(TrialPlan.KEY_VARIABLE, key);
    env.put(TrialPlan.CHANNEL_VARIABLE, host + ":" + SuggestionMain.CHANNEL_PORT);
    jvm.environment().forEach((name, value) -> env.put(name, literal(value)));
    env.forEach(
        (name, value) -> {
          ObjectNode variable = container.withArray("/env").addObject().put("name", name);
          // Katib's webhook refuses a Job that spells out an empty value.
          if (!value.isEmpty()) {
            variable.put("value", value);
          }
        });

    settings.delivery().pod().applyTo(pod);
    return pod;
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
