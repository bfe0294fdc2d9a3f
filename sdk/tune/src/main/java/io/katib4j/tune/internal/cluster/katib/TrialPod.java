package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Settings;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.delivery.PorterPod;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.stream.IntStream;

/** The pod of a trial, as Katib's template. */
final class TrialPod {
  static final String TRIAL_NAME_PARAMETER = "trialName";

  static final String REPEAT_PARAMETER = "repeat";

  private static final String BRACE = "KATIB4J_BRACE";

  private TrialPod() {}

  static String parameterName(int index) {
    return "p" + index;
  }

  static ObjectNode of(
      Study study, String key, String experiment, Placement placement, ClusterSettings settings) {
    return new PorterPod(
            study,
            key,
            placement,
            ExperimentView.hostName(experiment),
            ObjectiveSecret.name(experiment))
        .template(settings.delivery(), pod -> complete(pod, study, settings));
  }

  private static void complete(ObjectNode pod, Study study, ClusterSettings settings) {
    Duration timeout = Attempts.timeLeft(study.limits(), Duration.ZERO);
    if (timeout != null) {
      // On the pod and not the Job, which would count time in the queue and delete the log.
      pod.withObject("/spec")
          .put(
              "activeDeadlineSeconds",
              Math.min(Integer.MAX_VALUE, timeout.plusMillis(999).toSeconds()));
    }
    ObjectNode container = PodTemplate.containerOf(pod);
    ArrayNode command = container.withArray("/command");
    for (int i = 0; i < command.size(); i++) {
      // Katib has no escape, so a brace after $ comes from a variable.
      String word = command.get(i).asText();
      if (word.contains("${")) {
        command.set(i, word.replace("${", "$$(" + BRACE + ")"));
        PodTemplate.setVariable(pod, BRACE, "{");
      }
    }
    ArrayNode arguments = container.putArray("args");
    IntStream.range(0, study.dimensions().size())
        .forEach(i -> arguments.add(placeholder(parameterName(i))));
    PodTemplate.setVariable(pod, Settings.TRIAL_NAME, placeholder(TRIAL_NAME_PARAMETER));
    PodTemplate.setVariable(pod, Settings.DB_MANAGER_ADDRESS, settings.dbManager().toString());
    if (study.protocol().repeats() > 1) {
      PodTemplate.setVariable(pod, RepeatSeed.REPEAT_VARIABLE, placeholder(REPEAT_PARAMETER));
    }
  }

  private static String placeholder(String name) {
    return "${trialParameters." + name + "}";
  }
}
