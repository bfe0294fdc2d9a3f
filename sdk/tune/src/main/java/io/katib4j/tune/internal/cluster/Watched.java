package io.katib4j.tune.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.katib4j.tune.internal.Json;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An experiment's objects of one kind, kept current by a watch that reconnects, and lists again
 * when it has expired.
 */
final class Watched implements AutoCloseable {
  private static final long PAGE = 200;

  private final Kube kube;
  private final Kube.Kind kind;
  private final String experiment;
  private final Map<String, JsonNode> objects = new ConcurrentHashMap<>();
  private @Nullable SharedIndexInformer<GenericKubernetesResource> informer;

  Watched(Kube kube, Kube.Kind kind, String experiment) {
    this.kube = kube;
    this.kind = kind;
    this.experiment = experiment;
  }

  /**
   * Returns the objects. A deleted pod stays, as it was last seen, since it tells how its trial
   * ended.
   *
   * @param watch whether to answer from the watch, and not from a new list
   */
  Collection<JsonNode> objects(boolean watch) {
    if (!watch || informer == null || !informer.isWatching()) {
      List<JsonNode> listed =
          kube.list(kind, Kube.labelled(Kube.EXPERIMENT_LABEL + "=" + experiment));
      Set<String> names = listed.stream().map(Kube::nameOf).collect(Collectors.toSet());
      objects.keySet().stream()
          .filter(name -> !names.contains(name))
          .toList()
          .forEach(this::deleted);
      listed.forEach(object -> objects.put(Kube.nameOf(object), object));
    }
    if (watch && (informer == null || informer.stopped().toCompletableFuture().isDone())) {
      informer = start();
    }
    return List.copyOf(objects.values());
  }

  static boolean isDeleted(JsonNode object) {
    return object.at("/metadata/deletionTimestamp").isTextual();
  }

  @Override
  public void close() {
    if (informer != null) {
      informer.close();
      informer = null;
    }
  }

  private void deleted(String name) {
    objects.computeIfPresent(
        name,
        (key, object) -> {
          if (kind != Kube.Kind.PODS) {
            return null;
          }
          ObjectNode last = object.deepCopy();
          last.withObject("/metadata").put("deletionTimestamp", Instant.now().toString());
          return last;
        });
  }

  @SuppressWarnings(
      "FutureReturnValueIgnored") // Until it is watching, objects() lists, and reports errors.
  private SharedIndexInformer<GenericKubernetesResource> start() {
    boolean core = kind == Kube.Kind.PODS;
    ResourceDefinitionContext type =
        new ResourceDefinitionContext.Builder()
            .withGroup(core ? "" : "kubeflow.org")
            .withVersion(core ? "v1" : "v1beta1")
            .withKind(core ? "Pod" : "Trial")
            .withPlural(kind.plural())
            .withNamespaced(true)
            .build();
    SharedIndexInformer<GenericKubernetesResource> started =
        kube.client
            .genericKubernetesResources(type)
            .inNamespace(kube.namespace)
            .withLabel(Kube.EXPERIMENT_LABEL, experiment)
            .withLimit(PAGE)
            .runnableInformer(0);
    started.addEventHandler(
        new ResourceEventHandler<>() {
          @Override
          public void onAdd(GenericKubernetesResource object) {
            objects.put(object.getMetadata().getName(), Json.tree(object));
          }

          @Override
          public void onUpdate(GenericKubernetesResource old, GenericKubernetesResource object) {
            onAdd(object);
          }

          @Override
          public void onDelete(GenericKubernetesResource object, boolean finalStateUnknown) {
            onAdd(object);
            deleted(object.getMetadata().getName());
          }
        });
    started.exceptionHandler((running, error) -> true);
    started.start();
    return started;
  }
}
