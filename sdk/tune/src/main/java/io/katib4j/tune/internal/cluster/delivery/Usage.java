package io.katib4j.tune.internal.cluster.delivery;

import static java.util.stream.Collectors.toSet;

import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a namespace's experiments, on Katib and in pools, have on the volume. */
public final class Usage {
  public static final String KEY = "katib4j.io/key";
  public static final String BUNDLE = "katib4j.io/bundle";

  /** The label of a pool's objects, whose value is the experiment's name. */
  public static final String POOL = "katib4j.io/pool";

  private Usage() {}

  /** Throws if this user cannot see them all. */
  public static BundleTransfer.InUse of(Kube kube) {
    List<KubeObject> all = new ArrayList<>();
    try {
      all.addAll(kube.list(Kind.EXPERIMENT, Map.of()));
    } catch (KubeException e) {
      if (!kube.lacks(Kind.EXPERIMENT, e)) {
        throw e;
      }
    }
    List<KubeObject> pools =
        KubeException.unless(403, () -> kube.listLabelled(Kind.CONFIG_MAP, POOL));
    // Katib needs no right to ConfigMaps, and a pool's Secrets have the same marks.
    all.addAll(pools != null ? pools : kube.listLabelled(Kind.SECRET, POOL));
    return new BundleTransfer.InUse(
        all.stream().map(each -> each.annotation(BUNDLE)).collect(toSet()),
        all.stream().map(each -> each.annotation(KEY)).collect(toSet()));
  }
}
