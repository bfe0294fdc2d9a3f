package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Json;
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
 * Looks after an experiment's pod: the trials' host, and by default its suggestion service too.
 * Katib makes a Deployment and a Service of that service's name only if they are missing, so ours
 * take that name first.
 */
final class OwnService {

  private final Kube kube;
  private final ExperimentView experiment;
  private final String name;
  private final String subject;
  private final HostObjects objects;
  private final Map<String, String> selector;

  /** The experiment need not exist yet. */
  OwnService(Kube kube, ExperimentView experiment, Study study) {
    this.kube = kube;
    this.experiment = experiment;
    this.name = experiment.hostName();
    this.subject = experiment.hasOwnService() ? "The suggestion service" : "The experiment's pod";
    this.objects = new HostObjects(experiment, study);
    this.selector = HostObjects.selector(experiment);
  }

  /** Returns the cluster's words if this user may not create it, or else null. */
  @Nullable String refusal() {
    try {
      objects.all().forEach(kube::dryRun);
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
    try (Lease lease = Lease.take(kube, objects.pod())) {
      try {
        if (objects.all().entrySet().stream()
            .allMatch(each -> createOrFind(each.getKey(), lease.own(each.getValue()), made))) {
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
        patch.putObject("metadata").set("ownerReferences", owner(created));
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
    if (experiment.hasBarePod()) {
      return ensureBare(pods);
    }
    Deployment deployment = kube.get(Kind.DEPLOYMENT, name);
    Service service = kube.get(Kind.SERVICE, name);
    boolean deploymentFits =
        deployment != null
            && deployment.podAnnotation(HostObjects.CONFIG).equals(objects.config)
            && deployment.replicas() == pods;
    boolean serviceFits = service != null && service.selector().equals(selector);
    if ((deploymentFits && serviceFits) || hasJustEnded()) {
      return null;
    }
    if (service == null) {
      kube.create(Kind.SERVICE, owned(objects.service()));
    } else if (!serviceFits) {
      ObjectNode edited = service.edit();
      edited.withObject("/spec").set("selector", Json.tree(selector));
      kube.replace(Kind.SERVICE, name, edited);
    }
    if (deployment == null) {
      kube.create(Kind.DEPLOYMENT, owned(objects.deployment(selector, pods)));
    } else if (!deploymentFits) {
      // With no version, since its controller writes the status all the time.
      ObjectNode edited =
          deployment
              .edit()
              .set("spec", objects.deployment(deployment.selector(), pods).get("spec"));
      edited.withObject("/metadata").remove("resourceVersion");
      kube.replace(Kind.DEPLOYMENT, name, edited);
    }
    if ((deployment != null && deployment.podAnnotation(HostObjects.CONFIG).isEmpty())
        || (service != null && !serviceFits)) {
      return "Katib had put its own suggestion service in the place of Katib4j's";
    }
    return deployment == null || service == null || deployment.replicas() < pods
        ? subject + " was gone"
        : null;
  }

  /** Starts it again for an experiment that has ended, and waits for it. */
  void restart(Duration timeout) {
    // Else Katib would yet remove it, as part of that end.
    for (int i = 0;
        i < 50 && experiment.hasOwnService() && kube.get(Kind.SERVICE, name) != null;
        i++) {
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
    if (experiment.hasBarePod()) {
      return kube.list(Kind.POD, selector).stream()
          .anyMatch(pod -> pod.isLive() && pod.is("Ready"));
    }
    Deployment deployment = kube.get(Kind.DEPLOYMENT, name);
    return deployment != null && deployment.hasReadyPod() && deployment.is("Available");
  }

  /** Katib looks at a Deployment that it does not own only when it has another reason to. */
  private void awaitReady(Duration timeout) {
    Startup startup = new Startup(kube, "start the experiment", subject, timeout);
    while (!isReady()) {
      Optional<Pod> pod = kube.list(Kind.POD, selector).stream().filter(Pod::isLive).findFirst();
      Deployment deployment = experiment.hasBarePod() ? null : kube.get(Kind.DEPLOYMENT, name);
      if (pod.isPresent()) {
        startup.pause(pod.get());
      } else if (deployment == null) {
        startup.pause(new Finding(subject + " was deleted as it started. Try again.", true));
      } else {
        startup.pause(
            deployment.is("ReplicaFailure")
                ? PodDiagnosis.cannotCreate(deployment.message("ReplicaFailure"))
                : Finding.note(subject + " has no pod yet."));
      }
    }
  }

  void remove() {
    objects.all().keySet().forEach(kind -> kube.discard(kind, name));
  }

  private @Nullable String ensureBare(int pods) {
    Pod pod = kube.get(Kind.POD, name);
    if (pod != null && (pods == 0 || !pod.isLive())) {
      kube.discard(Kind.POD, name);
      for (int i = 0; i < 50 && kube.get(Kind.POD, name) != null; i++) {
        kube.pause(Duration.ofMillis(200));
      }
    }
    if (pods == 0 || (pod != null && pod.isLive()) || hasJustEnded()) {
      return null;
    }
    kube.create(Kind.POD, owned(objects.barePod()));
    return subject + " was gone";
  }

  /**
   * Katib removes only its own suggestion service at the end, so a host beside that goes with it.
   */
  private JsonNode owner(ExperimentView created) {
    try {
      for (int i = 0; i < 50 && !created.hasOwnService() && !created.hasBarePod(); i++) {
        Service katibs = kube.get(Kind.SERVICE, created.serviceName());
        if (katibs != null
            && !katibs.isDeleted()
            && katibs.createdMillis() >= created.createdMillis()) {
          return Kind.SERVICE.ownedBy(katibs);
        }
        kube.pause(Duration.ofMillis(100));
      }
    } catch (KubeException e) {
      Log.info("The experiment's pod stays until it is awaited or deleted. " + e.getMessage());
    }
    return ExperimentView.KIND.ownedBy(created);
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
      Log.warn(subject + " will be gone until await restores it. " + e.getMessage());
    }
  }

  /** Katib removes the service at the end, which is no fault. */
  private boolean hasJustEnded() {
    ExperimentView now = kube.get(ExperimentView.KIND, experiment.name());
    return now == null || now.isDeleted() || (experiment.end() == null && now.end() != null);
  }
}
