package io.katib4j.tune.internal.cluster.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.Placement;
import io.katib4j.tune.internal.cluster.delivery.PodTemplate;
import io.katib4j.tune.internal.cluster.delivery.PorterPod;
import io.katib4j.tune.internal.cluster.delivery.Usage;
import io.katib4j.tune.internal.cluster.katib.HostSecret;
import io.katib4j.tune.internal.cluster.katib.ObjectiveSecret;
import io.katib4j.tune.internal.cluster.kube.Job;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.host.DriverMain;
import io.katib4j.tune.internal.porter.Porter;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.Formats;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ConfigMap that stands for a pool's experiment. It owns the other objects, and any client can
 * make the pods from it.
 */
final class PoolView extends KubeObject {
  static final Kind<PoolView> KIND = new Kind<>("v1", "ConfigMap", PoolView::new);

  /** The label of the workers' Job and pods, whose value is the experiment's key. */
  static final String WORKER_LABEL = "katib4j.io/works-for";

  private static final int FORMAT = 4;
  private static final String SPEC = "katib4j.io/spec";

  /** What Kubernetes allows a pod's annotations, less room for the others. */
  private static final int SPEC_BYTES = 240 << 10;

  /** After some hours of a driver's crashes, its Job ends, and so frees the workers' nodes. */
  private static final int DRIVER_FAILURES = 40;

  private PoolView(JsonNode json) {
    super(json);
  }

  /** Returns the name of the ConfigMap, and of the driver's Secret and Service. */
  private static String objectName(String experiment) {
    return experiment + "-katib4j";
  }

  static @Nullable PoolView find(Kube kube, String experiment) {
    PoolView view = kube.get(KIND, objectName(experiment));
    return view != null && view.experiment().equals(experiment) && !view.isDeleted() ? view : null;
  }

  /** Describes a new experiment. */
  static PoolView of(Study study, String key, Placement placement, DeliverySettings settings) {
    String name = objectName(study.name());
    ObjectNode worker =
        new PorterPod(study, key, placement, name, ObjectiveSecret.name(study.name()))
            .template(settings, pod -> makeWorker(pod, study));
    String bundle = Placement.bundleFolder(!placement.inImage(), placement.bundleId());
    String spec = PodTemplate.SPEC_FOLDER + "/spec.json";
    ObjectNode driver =
        new PodTemplate(worker)
            .apart()
            .onClaim(
                requireNonNull(placement.claim()),
                !placement.inImage(),
                placement.claimIsForOneNode())
            .host(
                DriverMain.HEAP_OPTIONS,
                bundle,
                DriverMain.class,
                spec,
                PodTemplate.outputFolder(key, ""),
                bundle,
                key);
    // A silent node's worker is replaced in a minute, and not in Kubernetes' five.
    for (String taint : List.of("unreachable", "not-ready")) {
      worker
          .withArray("/spec/tolerations")
          .addObject()
          .put("key", "node.kubernetes.io/" + taint)
          .put("operator", "Exists")
          .put("effect", "NoExecute")
          .put("tolerationSeconds", 60);
    }

    ObjectNode map = KIND.blank();
    ObjectNode labels = map.withObject("/metadata").put("name", name).withObject("/labels");
    settings.pod().labels().forEachEntry(labels::set);
    labels.properties().removeIf(label -> label.getKey().startsWith(PodTemplate.KUEUE));
    labels.put(Usage.KEY, key).put(Usage.POOL, study.name());
    map.withObject("/metadata/annotations")
        .put(Usage.KEY, key)
        .put(Usage.BUNDLE, placement.bundleId());
    map.putObject("data")
        .put("format", Integer.toString(FORMAT))
        .put("spec", spec(study))
        .put("driver", driver.toString())
        .put("worker", worker.toString());
    return new PoolView(map);
  }

  private static void makeWorker(ObjectNode pod, Study study) {
    PodTemplate.fromField(pod, Porter.WORKER_VARIABLE, "metadata.name");
    PodTemplate.fromField(pod, TrialPlan.HOST_VARIABLE, "status.podIP");
    if (study.resources().reuseJvms()) {
      PodTemplate.setVariable(pod, TrialPlan.REUSE_VARIABLE, "true");
    }
  }

  /** Returns a study as the driver gets it. */
  static String spec(Study study) {
    String spec = StoredSpec.toJson(ObjectiveSecret.blanked(study));
    if (spec.getBytes(UTF_8).length > SPEC_BYTES) {
      throw new IllegalArgumentException(
          "The spec of %s is larger than the %s that a pod's annotations hold. Start from fewer trials, or ship long values with file(...)."
              .formatted(study.name(), Text.bytes(SPEC_BYTES)));
    }
    return spec;
  }

  String experiment() {
    return label(Usage.POOL);
  }

  String key() {
    return annotation(Usage.KEY);
  }

  /** Refuses one that a later release has made. */
  PoolView checked() {
    Formats.check("the experiment " + experiment(), json.at("/data/format").asInt(), FORMAT);
    return this;
  }

  /** Returns the study with the budget in force, and nothing that is sealed. */
  Study study() {
    try {
      return StoredSpec.fromJson(text("/data/spec"));
    } catch (IOException e) {
      throw damaged("spec", e);
    }
  }

  /** Returns the name of the driver's latest Job. */
  String job() {
    return text("/data/job");
  }

  /** Returns the store's records as they were when the last driver had ended, or nothing. */
  String records() {
    return text("/binaryData/records");
  }

  String version() {
    return text("/metadata/resourceVersion");
  }

  /** Starts a patch that is refused if another has changed the ConfigMap since it was read. */
  ObjectNode patch() {
    ObjectNode patch = Json.object();
    patch.putObject("metadata").put("resourceVersion", version());
    return patch;
  }

  /** Returns the template of the pods that mount the claim. */
  PodTemplate onClaim() {
    return new PodTemplate(template("driver"));
  }

  PodTemplate worker() {
    return new PodTemplate(template("worker"));
  }

  ObjectNode seal(JsonNode data) {
    return owned(Kind.SECRET, ObjectiveSecret.name(experiment()))
        .put("immutable", true)
        .set("data", data);
  }

  ObjectNode secret() {
    ObjectNode secret = owned(Kind.SECRET, name());
    HostSecret.files(name() + ":" + DriverMain.PORT).forEach(secret.putObject("data")::put);
    return secret;
  }

  ObjectNode service() {
    ObjectNode service = owned(Kind.SERVICE, name());
    service.withObject("/spec/selector").put(Pod.HOST_LABEL, key());
    service
        .withArray("/spec/ports")
        .addObject()
        .put("name", "tcp-trials")
        .put("port", DriverMain.PORT);
    return service;
  }

  /** The spec is part of the pod, since a mounted ConfigMap can lag behind a change. */
  ObjectNode driverJob(String spec) {
    ObjectNode pod = template("driver");
    pod.withObject("/metadata/annotations").put(SPEC, spec);
    PodTemplate.serve(pod, SPEC, "spec.json", name(), DriverMain.PORT, 900);
    ObjectNode job = job("", Pod.HOST_LABEL, pod);
    job.withObject("/metadata").put("generateName", name() + "-").remove("name");
    job.withObject("/spec").put("backoffLimit", DRIVER_FAILURES).put("ttlSecondsAfterFinished", 0);
    return job;
  }

  String workersName() {
    return name() + "-workers";
  }

  /** Indexed, so that one worker's exit does not keep another from being replaced. */
  ObjectNode workersJob(int count, Job driver) {
    ObjectNode job = job(workersName(), WORKER_LABEL, template("worker"));
    job.withObject("/metadata").set("ownerReferences", Kind.JOB.ownedBy(driver));
    job.withObject("/spec")
        .put("completionMode", "Indexed")
        .put("completions", count)
        .put("parallelism", count)
        .put("backoffLimit", Integer.MAX_VALUE);
    return job;
  }

  private ObjectNode job(String name, String role, ObjectNode pod) {
    pod.withObject("/spec").put("restartPolicy", "OnFailure");
    ObjectNode labels =
        pod.withObject("/metadata/labels").put(Usage.POOL, experiment()).put(role, key());
    ObjectNode job = owned(Kind.JOB, name);
    job.withObject("/metadata/labels").setAll(labels);
    job.putObject("spec").set("template", pod);
    return job;
  }

  private ObjectNode owned(Kind<?> kind, String name) {
    ObjectNode object = kind.blank();
    ObjectNode metadata = object.putObject("metadata").put("name", name);
    metadata.set("labels", Json.tree(labels()));
    metadata.set("ownerReferences", KIND.ownedBy(this));
    metadata
        .putObject("annotations")
        .put(Usage.KEY, key())
        .put(Usage.BUNDLE, annotation(Usage.BUNDLE));
    return object;
  }

  private ObjectNode template(String part) {
    try {
      return Json.MAPPER.readValue(text("/data/" + part), ObjectNode.class);
    } catch (IOException e) {
      throw damaged(part, e);
    }
  }

  private KatibException damaged(String part, IOException e) {
    return new KatibException(
        "Cannot read the experiment %s: the %s in the ConfigMap %s is damaged (%s). Restore it, or delete the experiment."
            .formatted(experiment(), part, name(), e.getMessage()),
        e);
  }
}
