package io.katib4j.tune.internal.cluster.delivery;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.cluster.kube.Claim;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.run.Outputs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes bundles to one namespace, brings outputs back, and clears both away. */
public final class Courier {
  private final Kube kube;
  private final DeliverySettings settings;

  public Courier(Kube kube, DeliverySettings settings) {
    this.kube = kube;
    this.settings = settings;
  }

  /** Delivers a bundle, and keeps {@link #clean} away from it until {@code use} returns. */
  public <T> T deliver(Bundle bundle, Function<Placement, T> use) {
    Placement planned = Placement.planned(bundle, settings);
    String claim = planned.outputClaim();
    if (claim == null) {
      Notices.say(
          "What trials write to outputDirectory(), checkpoints too, ends with their pods. To keep"
              + " it, set claim(...) beside imageRepository(...).");
      return use.apply(pushed(bundle, planned));
    }
    boolean inImage = planned.claim() == null;
    boolean oneNode = Claims.ensure(kube, settings.storage());
    Placement placement = (inImage ? pushed(bundle, planned) : planned).withOneNode(oneNode);
    try (HelperPod helper = startFor(placement, claim)) {
      Volume volume = new Volume(helper.shell(), kube.clock());
      if (inImage) {
        volume.prepareOutputs();
      } else {
        volume.upload(bundle);
      }
      return use.apply(placement);
    }
  }

  /** Copies what a trial of {@code template} wrote on the volume to its temporary folder. */
  public Path fetch(PodTemplate template, String key, String trial) {
    return Outputs.temporary(key + "/" + trial, output(template, key, trial));
  }

  /** Returns what a trial of {@code template} wrote on the volume, to be copied. */
  public Outputs.Source output(PodTemplate template, String key, String trial) {
    return target -> {
      try (HelperPod helper = HelperPod.start(kube, template, false, settings.startTimeout())) {
        new Volume(helper.shell(), kube.clock())
            .download(template.outputsOnVolume() + "/" + key + "/" + trial, target);
      }
    };
  }

  /**
   * Copies some files of an experiment's folder of outputs. One that is missing arrives empty.
   *
   * @param host a shell in a running pod that has the outputs mounted, or null to start a helper
   */
  public void fetchFiles(
      PodTemplate template, String key, @Nullable PodShell host, List<String> names, Path target)
      throws IOException {
    if (host != null) {
      new Volume(host, kube.clock()).download(PodTemplate.outputFolder(key, ""), names, target);
      return;
    }
    try (HelperPod helper = HelperPod.start(kube, template, false, settings.startTimeout())) {
      new Volume(helper.shell(), kube.clock())
          .download(template.outputsOnVolume() + "/" + key, names, target);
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
      for (Pod pod : Holders.of(kube, claim).live()) {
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
      new Volume(helper.shell(), kube.clock()).clean(kept.bundles(), kept.keys());
    }
  }

  private boolean isBound(String name) {
    Claim claim = kube.get(Kind.CLAIM, name);
    return claim != null && claim.isBound();
  }

  private Placement pushed(Bundle bundle, Placement planned) {
    return planned.withImage(ImagePush.push(bundle, planned, settings.images()));
  }

  /**
   * Starts the helper that goes before an experiment. The experiment's pod, if it followed it to a
   * node without the trials' GPUs would keep the claim there for good, so it asks for them unless
   * the node is known to have them.
   */
  HelperPod startFor(Placement placement, String claim) {
    PodTemplate template = PodTemplate.placed(placement, settings);
    boolean anchors = !isBound(claim);
    if (placement.oneNode()) {
      Holders holders = Holders.of(kube, claim);
      Optional.ofNullable(holders.tie()).ifPresent(Notices::say);
      anchors |= !holders.haveNodeWith(template.devices());
    }
    return HelperPod.start(kube, template, anchors, settings.startTimeout());
  }

  /** The ids of bundles and the keys of outputs that experiments refer to. */
  public record InUse(Set<String> bundles, Set<String> keys) {}
}
