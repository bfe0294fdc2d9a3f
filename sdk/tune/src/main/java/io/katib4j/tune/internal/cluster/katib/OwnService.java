package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Log;
import io.katib4j.proto.SuggestionServer;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.PodSize;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.kube.Deployment;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.Lease;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.cluster.kube.Service;
import io.katib4j.tune.internal.cluster.kube.Startup;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Our suggestion service in the cluster. Katib makes a Deployment and a Service of a certain name
 * only if they are missing, so ours take that name first. Both follow from the Experiment alone, so
 * any client can restore them.
 */
final class OwnService {
  private static final String CONFIG = "katib4j.io/config";
  private static final String POD_LABEL = "katib4j.io/suggests-for";
  private static final String CONFIG_FOLDER = "/etc/katib4j";
  private static final String SUBJECT = "The suggestion service";

  private final Kube kube;
  private final ExperimentView experiment;
  private final String name;
  private final String config;
  private final Map<String, String> selector;

  /** The experiment need not exist yet. */
  OwnService(Kube kube, ExperimentView experiment, Study study) {
    this.kube = kube;
    this.experiment = experiment;
    this.name = experiment.serviceName();
    this.config = Json.tree(ServiceConfig.of(experiment, study)).toString();
    this.selector = Map.of(POD_LABEL, experiment.key());
  }

  /** Returns the cluster's words if this user may not create it, or else null. */
  @Nullable String refusal() {
    try {
      kube.dryRun(Kind.DEPLOYMENT, deployment(selector, 1));
      kube.dryRun(Kind.SERVICE, service());
      return null;
    } catch (KubeException e) {
      if (e.code != 403) {
        throw e;
      }
      return e.reason;
    }
  }

  /**
   * Starts the service and then its Experiment, which takes it over. Until then it ends with this
   * client.
   *
   * @return the Experiment, or null if a name is taken
   */
  @Nullable ExperimentView startWith(Supplier<@Nullable ExperimentView> creator, Duration timeout) {
    List<Kind<?>> made = new ArrayList<>();
    ExperimentView created = null;
    try (Lease lease = Lease.take(kube, pod())) {
      try {
        if (createOrFind(Kind.SERVICE, lease.own(service()), made)
            && createOrFind(Kind.DEPLOYMENT, lease.own(deployment(selector, 1)), made)) {
          awaitReady(timeout);
          created = creator.get();
        }
      } finally {
        if (created == null) {
          made.forEach(kind -> kube.discard(kind, name));
        }
      }
      if (created != null) {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").set("ownerReferences", ExperimentView.KIND.ownedBy(created));
        made.forEach(kind -> handOver(kind, patch));
      }
    }
    return created;
  }

  /**
   * Makes the cluster's objects ours and current. Katib's are changed in place, since it would make
   * a deleted one anew at once.
   *
   * @param pods 1, or 0 to keep only the names from Katib
   * @return what was wrong, or null if at most the configuration was out of date
   */
  @Nullable String ensure(int pods) {
    Deployment deployment = kube.get(Kind.DEPLOYMENT, name);
    Service service = kube.get(Kind.SERVICE, name);
    boolean deploymentFits =
        deployment != null
            && deployment.podAnnotation(CONFIG).equals(config)
            && deployment.replicas() == pods;
    boolean serviceFits = service != null && service.selector().equals(selector);
    if ((deploymentFits && serviceFits) || hasJustEnded()) {
      return null;
    }
    if (service == null) {
      kube.create(Kind.SERVICE, owned(service()));
    } else if (!serviceFits) {
      ObjectNode edited = service.edit();
      edited.withObject("/spec").set("selector", Json.tree(selector));
      kube.replace(Kind.SERVICE, name, edited);
    }
    if (deployment == null) {
      kube.create(Kind.DEPLOYMENT, owned(deployment(selector, pods)));
    } else if (!deploymentFits) {
      // With no version, since its controller writes the status all the time.
      ObjectNode edited =
          deployment.edit().set("spec", deployment(deployment.selector(), pods).get("spec"));
      edited.withObject("/metadata").remove("resourceVersion");
      kube.replace(Kind.DEPLOYMENT, name, edited);
    }
    if ((deployment != null && deployment.podAnnotation(CONFIG).isEmpty())
        || (service != null && !serviceFits)) {
      return "Katib had put its own suggestion service in the place of Katib4j's";
    }
    return deployment == null || service == null || deployment.replicas() < pods
        ? "The suggestion service was gone"
        : null;
  }

  /** Starts it again for an experiment that has ended, and waits for it. */
  void restart(Duration timeout) {
    // Else Katib would yet remove it, as part of that end.
    for (int i = 0; i < 50 && kube.get(Kind.SERVICE, name) != null; i++) {
      kube.pause(Duration.ofMillis(200));
    }
    wake(timeout);
  }

  /** Gives it a pod again, and returns once Katib can go on with no client. */
  void wake(Duration timeout) {
    ensure(1);
    awaitReady(timeout);
    nudge();
  }

  /** After an outage, Katib's pauses between tries have grown to minutes. Any change ends one. */
  void nudge() {
    SuggestionView suggestion = SuggestionView.of(kube, experiment.name());
    if (suggestion.isUnanswered()) {
      kube.annotate(
          SuggestionView.KIND,
          experiment.name(),
          Map.of("katib4j.io/nudged-at", Long.toString(kube.clock().millis())));
    }
  }

  boolean hasPod() {
    return kube.list(Kind.POD, selector).stream().anyMatch(Pod::isRunning);
  }

  boolean isReady() {
    Deployment deployment = kube.get(Kind.DEPLOYMENT, name);
    return deployment != null && deployment.hasReadyPod() && deployment.is("Available");
  }

  /** Katib looks at a Deployment that it does not own only when it has another reason to. */
  private void awaitReady(Duration timeout) {
    Startup startup = new Startup(kube, "start the experiment", SUBJECT, timeout);
    while (!isReady()) {
      Deployment deployment = kube.get(Kind.DEPLOYMENT, name);
      Optional<Pod> pod = kube.list(Kind.POD, selector).stream().filter(Pod::isLive).findFirst();
      if (deployment == null) {
        startup.pause(new Finding(SUBJECT + " was deleted as it started. Try again.", true));
      } else if (pod.isPresent()) {
        startup.pause(pod.get());
      } else {
        startup.pause(
            deployment.is("ReplicaFailure")
                ? PodDiagnosis.cannotCreate(deployment.message("ReplicaFailure"))
                : Finding.note(SUBJECT + " has no pod yet."));
      }
    }
  }

  void remove() {
    kube.discard(Kind.DEPLOYMENT, name);
    kube.discard(Kind.SERVICE, name);
  }

  ObjectNode deployment(Map<String, String> labels, int pods) {
    ObjectNode pod = pod();
    ObjectNode podLabels =
        pod.withObject("/metadata/labels")
            .put(ExperimentView.LABEL, experiment.name())
            .put(SuggestionView.LABEL, experiment.name());
    labels.forEach(podLabels::put);
    selector.forEach(podLabels::put);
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
    ObjectNode container = PodTemplate.containerOf(pod).put("name", "suggestion");
    container.withArray("/command").add(CONFIG_FOLDER + "/config.json");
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

  private ObjectNode service() {
    ObjectNode service = named(Kind.SERVICE);
    service.putObject("spec").set("selector", Json.tree(selector));
    service
        .withArray("/spec/ports")
        .addObject()
        .put("name", "grpc-suggestion")
        .put("port", SuggestionServer.PORT);
    return service;
  }

  private ObjectNode pod() {
    return experiment
        .trialPod()
        .companion(experiment.toolCommand(SuggestionMain.class, 192), PodSize.SERVICE);
  }

  private ObjectNode named(Kind<?> kind) {
    ObjectNode object = kind.blank();
    object.putObject("metadata").put("name", name).set("labels", Json.tree(experiment.labels()));
    return object;
  }

  private ObjectNode owned(ObjectNode object) {
    object.withObject("/metadata").set("ownerReferences", ExperimentView.KIND.ownedBy(experiment));
    return object;
  }

  private boolean createOrFind(Kind<?> kind, ObjectNode object, List<Kind<?>> made) {
    return Creation.once(kube, kind, object) != null && made.add(kind);
  }

  private void handOver(Kind<?> kind, JsonNode patch) {
    try {
      kube.patch(kind, name, patch);
    } catch (KubeException e) {
      Log.warn("The suggestion service will be gone until await restores it. " + e.getMessage());
    }
  }

  /** Katib removes the service at the end, which is no fault. */
  private boolean hasJustEnded() {
    ExperimentView now = kube.get(ExperimentView.KIND, experiment.name());
    return now == null || now.isDeleted() || (experiment.end() == null && now.end() != null);
  }
}
