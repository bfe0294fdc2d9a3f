package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.katib4j.tune.internal.Json;
import java.time.Instant;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The objects of one kind and label, kept current by a watch that reconnects. A list never writes
 * to what the watch knows, since it may be older by the time it arrives.
 */
public final class Watched<T extends KubeObject> implements AutoCloseable {
  private final Kube kube;
  private final Kind<T> kind;
  private final Map<String, String> labels;
  private final Map<String, T> deleted = new ConcurrentHashMap<>();
  private IdentityHashMap<GenericKubernetesResource, T> views = new IdentityHashMap<>();
  private @Nullable SharedIndexInformer<GenericKubernetesResource> informer;

  public Watched(Kube kube, Kind<T> kind, Map<String, String> labels) {
    this.kube = kube;
    this.kind = kind;
    this.labels = labels;
  }

  /**
   * Returns the objects that exist.
   *
   * @param watch whether to answer from the watch, which can lag, and not from a new list
   */
  public List<T> objects(boolean watch) {
    if (watch && (informer == null || informer.stopped().toCompletableFuture().isDone())) {
      informer = start();
    }
    if (!watch || informer == null || !informer.hasSynced()) {
      return kube.list(kind, labels);
    }
    IdentityHashMap<GenericKubernetesResource, T> current = new IdentityHashMap<>();
    for (GenericKubernetesResource each : informer.getStore().list()) {
      T known = views.get(each);
      current.put(each, known != null ? known : kind.view().apply(Json.tree(each)));
    }
    views = current;
    return List.copyOf(current.values());
  }

  /** Returns the objects that the watch saw go, as they last were. */
  public List<T> deleted() {
    return List.copyOf(deleted.values());
  }

  @Override
  public void close() {
    if (informer != null) {
      informer.close();
      informer = null;
      views.clear();
    }
  }

  @SuppressWarnings(
      "FutureReturnValueIgnored") // Until it has synced, objects() lists, and reports errors.
  private SharedIndexInformer<GenericKubernetesResource> start() {
    ResourceDefinitionContext type =
        new ResourceDefinitionContext.Builder()
            .withGroup(kind.group())
            .withVersion(kind.version())
            .withKind(kind.name())
            .withPlural(kind.plural())
            .withNamespaced(true)
            .build();
    SharedIndexInformer<GenericKubernetesResource> started =
        kube.client
            .genericKubernetesResources(type)
            .inNamespace(kube.namespace())
            .withLabels(labels)
            .withLimit((long) Kube.PAGE)
            .runnableInformer(0);
    started.addEventHandler(
        new ResourceEventHandler<>() {
          @Override
          public void onAdd(GenericKubernetesResource object) {}

          @Override
          public void onUpdate(GenericKubernetesResource old, GenericKubernetesResource object) {}

          @Override
          public void onDelete(GenericKubernetesResource object, boolean finalStateUnknown) {
            ObjectNode last = (ObjectNode) Json.tree(object);
            last.withObject("/metadata")
                .put("deletionTimestamp", Instant.ofEpochMilli(kube.clock().millis()).toString());
            deleted.put(object.getMetadata().getName(), kind.view().apply(last));
          }
        });
    started.exceptionHandler((running, error) -> true);
    started.start();
    return started;
  }
}
