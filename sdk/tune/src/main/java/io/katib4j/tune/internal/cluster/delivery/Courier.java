package io.katib4j.tune.internal.cluster.delivery;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.cluster.kube.Claim;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** Takes bundles to one namespace, brings outputs back, and clears both away. */
public final class Courier {
  private final Kube kube;
  private final DeliverySettings settings;

  public Courier(Kube kube, DeliverySettings settings) {
    this.kube = kube;
    this.settings = settings;
  }

  /**
   * Delivers a bundle, and keeps {@link #clean} away from it until {@code use} returns.
   *
   * @param lasting whether {@code use} starts a pod that holds the claim for as long as trials run
   */
  public <T> T deliver(Bundle bundle, boolean lasting, Function<Placement, T> use) {
    Placement planned = Placement.planned(bundle, settings);
    String claim = planned.claim();
    if (claim == null) {
      return use.apply(planned.withImage(ImagePush.push(bundle, planned, settings.images())));
    }
    Placement placement = planned.withOneNode(Claims.ensure(kube, settings.storage()));
    boolean anchors = !isBound(claim) || (lasting && placement.oneNode() && users(claim).isEmpty());
    try (HelperPod helper =
        HelperPod.start(
            kube, PodTemplate.placed(placement, settings), anchors, settings.startTimeout())) {
      new Volume(helper, kube.clock()).upload(bundle);
      return use.apply(placement);
    }
  }

  /** Copies what a trial of {@code template} wrote on the volume to a temporary folder. */
  public Path fetch(PodTemplate template, String key, String trial) {
    try (HelperPod helper = HelperPod.start(kube, template, false, settings.startTimeout())) {
      return new Volume(helper, kube.clock())
          .download(template.outputsOnVolume() + "/" + key + "/" + trial);
    }
  }

  /**
   * Frees the volume of what is not in use.
   *
   * @param inUse asked once no upload can be under way
   */
  public void clean(Supplier<InUse> inUse) {
    String claim = settings.storage().claim();
    if (kube.get(Kind.CLAIM, claim) == null) {
      return;
    }
    Placement placement =
        new Placement(
            settings.images().baseFor(17),
            "",
            claim,
            Claims.ensure(kube, settings.storage()),
            false);
    try (HelperPod helper =
        HelperPod.start(
            kube,
            PodTemplate.placed(placement, settings),
            !isBound(claim),
            settings.startTimeout())) {
      for (Pod pod : users(claim)) {
        if (!pod.label(HelperPod.LABEL).isEmpty() && !pod.name().equals(helper.name())) {
          throw new KatibException(
              "Cannot clean the claim "
                  + claim
                  + ": the pod "
                  + pod.name()
                  + " is using it for an upload. Try again later, or delete that pod if its client"
                  + " has died.");
        }
      }
      InUse kept = inUse.get();
      new Volume(helper, kube.clock()).clean(kept.bundles(), kept.keys());
    }
  }

  private boolean isBound(String name) {
    Claim claim = kube.get(Kind.CLAIM, name);
    return claim != null && claim.isBound();
  }

  private List<Pod> users(String claim) {
    return kube
        .list(Kind.POD, Map.of(PodTemplate.CLAIM_LABEL, PodTemplate.claimLabel(claim)))
        .stream()
        .filter(Pod::isLive)
        .toList();
  }

  /** The ids of bundles and the keys of outputs that experiments refer to. */
  public record InUse(Set<String> bundles, Set<String> keys) {}
}
