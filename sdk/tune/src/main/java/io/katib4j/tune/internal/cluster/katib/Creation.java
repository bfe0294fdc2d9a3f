package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import org.jspecify.annotations.Nullable;

/** Creates objects whose names others may want too. */
public final class Creation {
  private Creation() {}

  /**
   * Creates an object that has the experiment's key as a label, or returns null if its name is
   * taken.
   */
  public static <T extends KubeObject> @Nullable T once(Kube kube, Kind<T> kind, JsonNode object) {
    try {
      return kube.create(kind, object);
    } catch (KubeException e) {
      if (e.code != 409) {
        throw e;
      }
      // A request that was sent again, after its answer was lost, collides with itself.
      T wanted = kind.view().apply(object);
      T existing = kube.get(kind, wanted.name());
      return existing != null
              && existing.label(Annotations.KEY).equals(wanted.label(Annotations.KEY))
          ? existing
          : null;
    }
  }
}
