package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.proto.SuggestionServer;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.spec.Study;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The objects of an experiment's pod. They follow from the Experiment alone, so any client can
 * restore them.
 *
 * <p>The pod is a Job's, so that it can outlast Katib's end of the experiment, and end by itself.
 * If it also suggests the trials, it has a front: a Service and a Deployment with the names that
 * Katib would give its own. That Deployment has no pod.
 */
final class HostObjects {
  static final String CONFIG = "katib4j.io/config";
  static final String CONTAINER = "suggestion";

  final String config;
  final String name;
  private final ExperimentView experiment;

  /** The experiment need not exist yet. */
  HostObjects(ExperimentView experiment, Study study) {
    this.experiment = experiment;
    this.name = ExperimentView.hostName(experiment.name());
    this.config = Json.tree(ServiceConfig.of(experiment, study)).toString();
  }

  /** Returns the labels that only this experiment's pod has. */
  static Map<String, String> selector(ExperimentView experiment) {
    return Map.of(Pod.HOST_LABEL, experiment.key());
  }

  /** Returns the host's own, with what runs it last. */
  List<Wanted> own() {

    Wanted secret = new Wanted(Kind.SECRET, name, this::secret);
    return experiment.hasBarePod()
        ? List.of(secret, trialCurves())
        : List.of(
            secret,
            new Wanted(
                Kind.SERVICE, name, () -> service(name, "tcp-trials", SuggestionMain.CHANNEL_PORT)),
            trialCurves());
  }

  Wanted trialCurves() {
    return experiment.hasBarePod()
        ? new Wanted(Kind.POD, name, this::barePod)
        : new Wanted(Kind.JOB, name, this::job);
  }

  List<Wanted> front() {
    return !experiment.hasOwnService()
        ? List.of()
        : List.of(
            new Wanted(Kind.SERVICE, experiment.serviceName(), this::frontService),
            new Wanted(
                Kind.DEPLOYMENT, experiment.serviceName(), () -> deployment(selector(experiment))));
  }

  List<Wanted> all() {
    return Stream.concat(front().stream(), own().stream()).toList();
  }

  ObjectNode deployment(Map<String, String> labels) {
    ObjectNode pod = pod();
    pod.withObject("/spec").put("restartPolicy", "Always");
    labels.forEach(pod.withObject("/metadata/labels")::put);
    ObjectNode deployment = named(Kind.DEPLOYMENT, experiment.serviceName());
    ObjectNode spec =
        deployment.putObject("spec").put("replicas", 0).put("revisionHistoryLimit", 0);
    // So it counts as available with no pod, and Katib keeps dialling while one restarts. Were it
    // ever unavailable, Katib would wait for a change that it does not watch for.
    spec.withObject("/strategy/rollingUpdate").put("maxUnavailable", 1).put("maxSurge", 0);
    spec.putObject("selector").set("matchLabels", Json.tree(labels));
    spec.set("template", pod);
    return deployment;
  }

  ObjectNode frontService() {
    return service(experiment.serviceName(), "grpc-suggestion", SuggestionServer.PORT);
  }

  ObjectNode barePod() {
    ObjectNode pod = Kind.POD.blank().setAll(pod());
    pod.withObject("/metadata")
        .put("name", name)
        .withObject("/labels")
        .put(Annotations.KEY, experiment.key());
    return pod;
  }

  ObjectNode pod() {

    ObjectNode pod =
        experiment
            .ownPod()
            .host(
                List.of("-Xmx192m", "-XX:+UseSerialGC"),
                experiment.bundleFolder(),
                SuggestionMain.class,
                PodTemplate.SPEC_FOLDER + "/config.json",
                experiment.hasLogsOnClaim()
                    ? PodTemplate.outputFolder(experiment.key(), "")
                    : SuggestionMain.NO_CLAIM,
                experiment.bundleFolder(),
                experiment.serviceName(),
                Integer.toString(experiment.budget().maxTrials()));
    ObjectNode labels =
        pod.withObject("/metadata/labels").put(ExperimentView.LABEL, experiment.name());
    if (!front().isEmpty()) {
      labels.put(SuggestionView.LABEL, experiment.name());
    }
    selector(experiment).forEach(labels::put);
    pod.withObject("/metadata/annotations").put(CONFIG, config);
    PodTemplate.containerOf(pod).put("name", CONTAINER);
    PodTemplate.serve(pod, CONFIG, "config.json", name, SuggestionServer.PORT, 300);
    return pod;
  }

  private ObjectNode job() {
    ObjectNode job = named(Kind.JOB, name);
    job.withObject("/metadata/annotations").put(CONFIG, config);
    // A finished pod would keep the claim from being deleted.
    job.putObject("spec")
        .put("backoffLimit", Integer.MAX_VALUE)
        .put("ttlSecondsAfterFinished", 0)
        .set("template", pod());
    return job;
  }

  private ObjectNode secret() {
    if (experiment.format() < Annotations.FORMAT_VERSION) {
      // It would have today's porter, which cannot talk to that bundle's host.
      throw experiment.outdated("start another pod for");
    }
    ObjectNode secret = named(Kind.SECRET, name);
    HostSecret.files(experiment.hasBarePod() ? "" : name + ":" + SuggestionMain.CHANNEL_PORT)
        .forEach(
            (file, bytes) ->
                secret.withObject("/data").put(file, Base64.getEncoder().encodeToString(bytes)));
    return secret;
  }

  private ObjectNode service(String called, String protocol, int port) {
    ObjectNode service = named(Kind.SERVICE, called);
    service.putObject("spec").set("selector", Json.tree(selector(experiment)));
    service.withArray("/spec/ports").addObject().put("name", protocol).put("port", port);
    return service;
  }

  private ObjectNode named(Kind<?> kind, String called) {
    ObjectNode object = kind.blank();
    object.putObject("metadata").put("name", called).set("labels", Json.tree(experiment.labels()));
    return object;
  }

  /** An object, and how it is first created. */
  record Wanted(Kind<?> kind, String name, Supplier<ObjectNode> json) {}
}
