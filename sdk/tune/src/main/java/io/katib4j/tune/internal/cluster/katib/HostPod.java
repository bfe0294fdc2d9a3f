package io.katib4j.tune.internal.cluster.katib;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Deployment;
import io.katib4j.tune.internal.cluster.kube.Event;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Job;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.cluster.kube.Service;
import io.katib4j.tune.internal.cluster.kube.Startup;
import io.katib4j.tune.internal.cluster.kube.TemporaryOwner;
import io.katib4j.tune.internal.porter.TlsConnections;
import io.katib4j.tune.internal.spec.Study;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts, restores and removes an experiment's pod and its {@link HostObjects}. */
final class HostPod {
  static final String SUBJECT = "The experiment's pod";

  private final Kube kube;
  private final ExperimentView experiment;
  private final HostObjects objects;
  private final Map<String, String> selector;

  /** The experiment need not exist yet. */
  HostPod(Kube kube, ExperimentView experiment, Study study) {
    this.kube = kube;
    this.experiment = experiment;
    this.objects = new HostObjects(experiment, study);
    this.selector = HostObjects.selector(experiment);
  }

  /** Returns the cluster's words if this user may not create some of its objects, or else null. */
  @Nullable String refusal(Function<HostObjects, List<HostObjects.Wanted>> which) {
    try {
      which.apply(objects).forEach(each -> kube.dryRun(each.kind(), each.json().get()));
      return null;
    } catch (KubeException e) {
      if (e.code != 403) {
        throw e;
      }
      return e.reason;
    }
  }

  /**
   * Starts the pod and then its Experiment, which takes it over. Until then it ends with this
   * client.
   *
   * @param first other objects that the Experiment is to own
   * @return the Experiment, or null if a name is taken
   */
  @Nullable ExperimentView startWith(
      Supplier<@Nullable ExperimentView> creator, Duration timeout, HostObjects.Wanted... first) {
    List<HostObjects.Wanted> made = new ArrayList<>();
    ExperimentView created = null;
    try (TemporaryOwner lease = TemporaryOwner.take(kube, objects.pod())) {
      try {
        if (Stream.concat(Stream.of(first), objects.all().stream())
            .allMatch(
                each ->
                    Creation.once(kube, each.kind(), lease.own(each.json().get())) != null
                        && made.add(each))) {
          awaitReady(timeout);
          created = creator.get();
        }
      } finally {
        if (created == null) {
          made.forEach(this::discard);
        }
      }
      if (created != null) {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").set("ownerReferences", ExperimentView.KIND.ownedBy(created));
        made.forEach(each -> handOver(each, patch));
      }
    }
    return created;
  }

  /**
   * Makes the cluster's objects ours and current, and returns what was wrong; or null if at most
   * the configuration was old.
   */
  @Nullable String ensure() {
    if (!experiment.hasHost()) {
      scale(1);
      return null;
    }
    String loss = ObjectiveSecret.loss(kube, experiment);
    if (loss != null && !hasJustEnded()) {
      throw new KatibException(loss);
    }
    String front = experiment.end() == null ? ensureFront() : null;
    String own = ensureOwn();
    return front != null ? front : own;
  }

  /**
   * Takes the pod away. While Katib sees no end the front stays, or Katib would make its own and go
   * on.
   */
  void rest() {
    if (!experiment.hasHost()) {
      scale(0);
    } else if (experiment.end() == null) {
      ensureFront();
      discard(objects.trialCurves());
    } else {
      objects.own().forEach(this::discard);
    }
  }

  /** Starts it again for an experiment that has ended, and waits for it. */
  void restart(Duration timeout) {
    if (!experiment.hasHost()) {
      throw experiment.outdated("start another pod for");
    }
    rest();
    // Else Katib would yet remove the front, as part of that end.
    objects.front().forEach(this::awaitGone);
    ensureFront();
    wake(timeout);
  }

  /** Gives it a pod again, and returns once Katib can go on with no client. */
  void wake(Duration timeout) {
    ensure();
    awaitReady(timeout);
    nudge();
  }

  /** After an outage, Katib's pauses between tries have grown to minutes. Any change ends one. */
  void nudge() {
    if (!objects.front().isEmpty() && SuggestionView.of(kube, experiment.name()).isUnanswered()) {
      kube.annotate(
          SuggestionView.KIND,
          experiment.name(),
          Map.of("katib4j.io/nudged-at", Long.toString(kube.clock().millis())));
    }
  }

  /** Returns whether Katib may yet be given a trial, by our pod or by its own service. */
  boolean maySuggest() {
    return objects.front().isEmpty()
        || kube.list(Kind.POD, selector).stream().anyMatch(Pod::isRunning);
  }

  /** Returns whether the quota keeps it from having a pod. */
  boolean lacksQuota() {
    return whyNoPod().overQuota();
  }

  boolean hasPod() {
    return livePod().isPresent();
  }

  boolean isReady() {
    return livePod().filter(pod -> pod.is("Ready")).isPresent();
  }

  boolean isLeft() {
    return objects.all().stream().anyMatch(each -> kube.get(each.kind(), each.name()) != null);
  }

  void remove() {
    objects.all().forEach(this::discard);
  }

  /** Format 2 has no host. Its Deployment runs the service, from the jars that it has stored. */
  private void scale(int pods) {
    if (kube.get(Kind.DEPLOYMENT, experiment.serviceName()) != null) {
      ObjectNode patch = Json.object();
      patch
          .putObject("spec")
          .put("replicas", pods)
          .withObject("/template/metadata/annotations")
          .put(HostObjects.CONFIG, objects.config);
      kube.patch(Kind.DEPLOYMENT, experiment.serviceName(), patch);
    } else if (pods > 0) {
      throw experiment.outdated("start another pod for");
    }
  }

  /** Katib's objects are changed in place, since it would make a deleted one anew at once. */
  private @Nullable String ensureFront() {
    if (objects.front().isEmpty()) {
      return null;
    }
    String name = experiment.serviceName();

    Deployment deployment = kube.get(Kind.DEPLOYMENT, name);
    Service service = kube.get(Kind.SERVICE, name);
    boolean deploymentFits =
        deployment != null
            && deployment.podAnnotation(HostObjects.CONFIG).equals(objects.config)
            && deployment.replicas() == 0;
    boolean serviceFits = service != null && service.selector().equals(selector);
    if ((deploymentFits && serviceFits) || hasJustEnded()) {
      return null;
    }
    if (service == null) {
      kube.create(Kind.SERVICE, owned(objects.frontService()));
    } else if (!serviceFits) {
      ObjectNode edited = service.edit();
      edited.withObject("/spec").set("selector", Json.tree(selector));
      kube.replace(Kind.SERVICE, name, edited);
    }
    if (deployment == null) {
      kube.create(Kind.DEPLOYMENT, owned(objects.deployment(selector)));
    } else if (!deploymentFits) {
      // With no version, since its controller writes the status all the time.
      ObjectNode edited =
          deployment.edit().set("spec", objects.deployment(deployment.selector()).get("spec"));
      edited.withObject("/metadata").remove("resourceVersion");
      kube.replace(Kind.DEPLOYMENT, name, edited);
    }
    if ((deployment != null && deployment.podAnnotation(HostObjects.CONFIG).isEmpty())
        || (service != null && !serviceFits)) {
      return "Katib had put its own suggestion service in the place of Katib4j's";
    }
    return deployment == null || service == null ? "The suggestion service was gone" : null;
  }

  private @Nullable String ensureOwn() {
    String fault = null;
    boolean newSecret = false;
    for (HostObjects.Wanted each : objects.own()) {
      KubeObject found = kube.get(each.kind(), each.name());
      boolean gone = found == null || isSpent(found);
      boolean old =
          found != null
              && each.kind().equals(objects.trialCurves().kind())
              && (newSecret || !found.annotation(HostObjects.CONFIG).equals(objects.config));
      if ((gone || old) && !hasJustEnded()) {
        if (found != null) {
          discard(each);
          awaitGone(each);
        }
        kube.create(each.kind(), owned(each.json().get()));
        newSecret |= each.kind().equals(Kind.SECRET);
        fault = gone ? SUBJECT + " was gone" : fault;
      }
    }
    publishAddress();
    return fault;
  }

  /**
   * A Job that has lost its pod would wait for up to 10 minutes before the next. One in a queue
   * stays, as a new one would wait behind the trials.
   */
  private boolean isSpent(KubeObject found) {
    return found.isDeleted()
        || (found instanceof Pod pod && !pod.isLive())
        || (found instanceof Job job
            && (job.hasEnded()
                || (job.hasLostPod() && job.queue().isEmpty() && livePod().isEmpty())));
  }

  /** With no Service, trials read the pod's address from the Secret. */
  private void publishAddress() {
    String ip = experiment.hasBarePod() ? livePod().map(Pod::ip).orElse("") : "";
    if (!ip.isEmpty()) {
      ObjectNode patch = Json.object();
      patch
          .putObject("data")
          .put(
              TlsConnections.ADDRESS,
              Base64.getEncoder()
                  .encodeToString((ip + ":" + SuggestionMain.CHANNEL_PORT).getBytes(UTF_8)));
      kube.patch(Kind.SECRET, objects.name, patch);
    }
  }

  /** Katib looks at a Deployment that it does not own only when it has another reason to. */
  private void awaitReady(Duration timeout) {
    Startup startup = new Startup(kube, "start the experiment", SUBJECT, timeout);
    for (Optional<Pod> pod = livePod();
        pod.filter(each -> each.is("Ready")).isEmpty();
        pod = livePod()) {
      if (pod.isPresent()) {
        startup.pause(pod.get());
      } else {
        startup.pause(whyNoPod());
      }
    }
    while (!objects.front().isEmpty()
        && Optional.ofNullable(kube.get(Kind.DEPLOYMENT, experiment.serviceName()))
            .filter(each -> each.is("Available"))
            .isEmpty()) {
      startup.pause(
          Finding.note("The Deployment " + experiment.serviceName() + " is not available yet."));
    }
    publishAddress();
  }

  private Finding whyNoPod() {
    if (!experiment.hasHost()) {
      return Finding.note(SUBJECT + " has not been made yet.");
    }
    HostObjects.Wanted trialCurves = objects.trialCurves();
    KubeObject found = kube.get(trialCurves.kind(), trialCurves.name());
    if (found == null) {
      return new Finding(SUBJECT + " was deleted as it started. Try again.", true);
    }
    Finding queued = found instanceof Job job ? job.queued(SUBJECT) : null;
    return queued != null
        ? queued
        : kube.listWhere(Kind.EVENT, "involvedObject.uid=" + found.uid()).stream()
            .filter(event -> event.reason().equals("FailedCreate"))
            .map(Event::message)
            .findFirst()
            .map(PodDiagnosis::cannotCreate)
            .orElse(Finding.note(SUBJECT + " has not been made yet."));
  }

  /** Returns the pod of this configuration that runs or will. */
  private Optional<Pod> livePod() {
    return kube.list(Kind.POD, selector).stream()
        .filter(pod -> pod.isLive() && pod.annotation(HostObjects.CONFIG).equals(objects.config))
        .max(Comparator.comparingLong(Pod::createdMillis));
  }

  private void discard(HostObjects.Wanted each) {
    kube.discard(each.kind(), each.name());
  }

  private void awaitGone(HostObjects.Wanted each) {
    for (int i = 0; i < 50 && kube.get(each.kind(), each.name()) != null; i++) {
      kube.pause(Duration.ofMillis(200));
    }
  }

  private ObjectNode owned(ObjectNode object) {
    object.withObject("/metadata").set("ownerReferences", ExperimentView.KIND.ownedBy(experiment));
    return object;
  }

  private void handOver(HostObjects.Wanted each, JsonNode patch) {
    try {
      kube.patch(each.kind(), each.name(), patch);
    } catch (KubeException e) {
      Log.warn(SUBJECT + " will be gone until await restores it. " + e.getMessage());
    }
  }

  /** At the end Katib removes the front, and the pod goes by itself. Neither is a fault. */
  private boolean hasJustEnded() {
    ExperimentView now = kube.get(ExperimentView.KIND, experiment.name());
    return now == null || now.isDeleted() || (experiment.end() == null && now.end() != null);
  }
}
