package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.proto.SuggestionServer;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.PodSize;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.spec.Study;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The objects of an experiment's pod. They follow from the Experiment alone, so any client can
 * restore them.
 */
final class HostObjects {
  static final String CONFIG = "katib4j.io/config";
  static final String CONTAINER = "suggestion";
  private static final String CONFIG_FOLDER = "/etc/katib4j";

  final String config;
  private final ExperimentView experiment;

  /** The experiment need not exist yet. */
  HostObjects(ExperimentView experiment, Study study) {
    this.experiment = experiment;
    this.config = Json.tree(ServiceConfig.of(experiment, study)).toString();
  }

  /** Returns the labels that only this experiment's pod has. */
  static Map<String, String> selector(ExperimentView experiment) {
    return Map.of("katib4j.io/suggests-for", experiment.key());
  }

  /** Returns them as they are first created. */
  Map<Kind<?>, ObjectNode> all() {
    Map<Kind<?>, ObjectNode> all = new LinkedHashMap<>();
    if (experiment.hasBarePod()) {
      all.put(Kind.POD, barePod());
    } else {
      all.put(Kind.SERVICE, service());
      all.put(Kind.DEPLOYMENT, deployment(selector(experiment), 1));
    }
    return all;
  }

  ObjectNode deployment(Map<String, String> labels, int pods) {
    ObjectNode pod = pod();
    labels.forEach(pod.withObject("/metadata/labels")::put);
    ObjectNode deployment = named(Kind.DEPLOYMENT);
    ObjectNode spec =
        deployment.putObject("spec").put("replicas", pods).put("revisionHistoryLimit", 0);
    // So it counts as available with no pod, and Katib keeps dialling while one restarts. Were it
    // ever unavailable, Katib would wait for a change that it does not watch for.
    spec.withObject("/strategy/rollingUpdate").put("maxUnavailable", 1).put("maxSurge", 0);
    spec.putObject("selector").set("matchLabels", Json.tree(labels));
    spec.set("template", pod);
    return deployment;
  }

  ObjectNode service() {
    ObjectNode service = named(Kind.SERVICE);
    service.putObject("spec").set("selector", Json.tree(selector(experiment)));
    ArrayNode ports = service.withArray("/spec/ports");
    ports.addObject().put("name", "grpc-suggestion").put("port", SuggestionServer.PORT);
    ports.addObject().put("name", "tcp-trials").put("port", SuggestionMain.CHANNEL_PORT);
    return service;
  }

  ObjectNode barePod() {
    ObjectNode pod = Kind.POD.blank().setAll(pod());
    pod.withObject("/metadata").put("name", experiment.hostName());
    pod.withObject("/metadata/labels").put(Marks.KEY, experiment.key());
    PodTemplate.containerOf(pod)
        .withArray("/env")
        .addObject()
        .put("name", SuggestionMain.ADDRESS_VARIABLE)
        .withObject("/valueFrom/fieldRef")
        .put("fieldPath", "status.podIP");
    return pod;
  }

  ObjectNode pod() {
    PodTemplate trials = experiment.trialPod();
    List<String> command = experiment.toolCommand(SuggestionMain.class, 192);
    ObjectNode pod =
        experiment.hasLogsOnClaim()
            ? trials.host(command)
            : trials.companion(command, PodSize.SERVICE);
    ObjectNode labels =
        pod.withObject("/metadata/labels").put(ExperimentView.LABEL, experiment.name());
    if (experiment.hasOwnService()) {
      labels.put(SuggestionView.LABEL, experiment.name());
    }
    selector(experiment).forEach(labels::put);
    pod.withObject("/metadata/annotations").put(CONFIG, config);
    pod.withObject("/spec")
        .put("restartPolicy", "Always")
        .put("terminationGracePeriodSeconds", 2)
        .withArray("/volumes")
        .addObject()
        .put("name", "config")
        .withObject("/downwardAPI/items/0")
        .put("path", "config.json")
        .putObject("fieldRef")
        .put("fieldPath", "metadata.annotations['" + CONFIG + "']");
    ObjectNode container = PodTemplate.containerOf(pod).put("name", CONTAINER);
    container
        .withArray("/command")
        .add(CONFIG_FOLDER + "/config.json")
        .add(
            experiment.hasLogsOnClaim()
                ? PodTemplate.outputFolder(experiment.key(), "")
                : "/tmp/points");
    container
        .withArray("/volumeMounts")
        .addObject()
        .put("name", "config")
        .put("mountPath", CONFIG_FOLDER);
    container
        .putObject("startupProbe")
        .put("periodSeconds", 1)
        .put("failureThreshold", 300)
        .putObject("tcpSocket")
        .put("port", SuggestionServer.PORT);
    return pod;
  }

  private ObjectNode named(Kind<?> kind) {
    ObjectNode object = kind.blank();
    object
        .putObject("metadata")
        .put("name", experiment.hostName())
        .set("labels", Json.tree(experiment.labels()));
    return object;
  }
}
