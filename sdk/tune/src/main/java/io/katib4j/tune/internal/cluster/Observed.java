package io.katib4j.tune.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * An experiment's objects at one moment.
 *
 * @param trials in the order that they were suggested
 * @param suggestion a missing node if Katib has not made it
 */
record Observed(
    JsonNode experiment, JsonNode suggestion, List<JsonNode> trials, Collection<JsonNode> pods) {
  static final String TRIAL_LABEL = "katib.kubeflow.org/trial";

  static String label(JsonNode object, String name) {
    return object.at("/metadata/labels").path(name).asText();
  }

  /** Returns each trial's latest pod, by the trial's name. */
  Map<String, JsonNode> podsByTrial() {
    Map<String, JsonNode> latest = new HashMap<>();
    pods.stream()
        .sorted(
            Comparator.comparing((JsonNode pod) -> runsPrimary(pod))
                .thenComparing(pod -> pod.at("/metadata/creationTimestamp").asText()))
        .forEach(pod -> latest.put(label(pod, TRIAL_LABEL), pod));
    return latest;
  }

  String primaryContainer() {
    return experiment.at("/spec/trialTemplate/primaryContainerName").asText();
  }

  /**
   * Katib reads a stopped trial's metrics only while its Job exists, which takes {@code retain}.
   */
  boolean awaitsStoppedTrials() {
    return experiment.at("/spec/trialTemplate/retain").asBoolean()
        && !Kube.is(experiment, "Succeeded")
        && !Kube.is(experiment, "Failed");
  }

  /** A distributed job has many pods, and the template's labels say which one reports. */
  private boolean runsPrimary(JsonNode pod) {
    return experiment.at("/spec/trialTemplate/primaryPodLabels").properties().stream()
        .allMatch(wanted -> label(pod, wanted.getKey()).equals(wanted.getValue().asText()));
  }
}
