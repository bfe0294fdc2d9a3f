package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.KatibRules;
import java.util.Locale;
import java.util.function.Function;

/** A kind of object, and the view that it is read through. */
public record Kind<T extends KubeObject>(
    String apiVersion, String name, Function<JsonNode, T> view) {
  public static final Kind<Pod> POD = new Kind<>("v1", "Pod", Pod::new);
  public static final Kind<Event> EVENT = new Kind<>("v1", "Event", Event::new);
  public static final Kind<Service> SERVICE = new Kind<>("v1", "Service", Service::new);
  public static final Kind<Claim> CLAIM = new Kind<>("v1", "PersistentVolumeClaim", Claim::new);
  public static final Kind<KubeObject> CONFIG_MAP = new Kind<>("v1", "ConfigMap", KubeObject::new);
  public static final Kind<KubeObject> SECRET = new Kind<>("v1", "Secret", KubeObject::new);
  public static final Kind<Job> JOB = new Kind<>("batch/v1", "Job", Job::new);
  public static final Kind<Deployment> DEPLOYMENT =
      new Kind<>("apps/v1", "Deployment", Deployment::new);

  public static final Kind<KubeObject> EXPERIMENT =
      new Kind<>(KatibRules.API_VERSION, "Experiment", KubeObject::new);

  public String plural() {
    return name.toLowerCase(Locale.ROOT).replaceFirst("y$", "ie") + "s";
  }

  /** Starts an object of this kind. */
  public ObjectNode blank() {
    return Json.object().put("apiVersion", apiVersion).put("kind", name);
  }

  /** Returns the owner references of what should be deleted along with {@code owner}. */
  public JsonNode ownedBy(T owner) {
    return Json.MAPPER
        .createArrayNode()
        .add(blank().put("name", owner.name()).put("uid", owner.uid()));
  }

  String group() {
    return apiVersion.substring(0, Math.max(0, apiVersion.indexOf('/')));
  }

  String version() {
    return apiVersion.substring(apiVersion.indexOf('/') + 1);
  }
}
