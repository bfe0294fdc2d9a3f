package io.katib4j.tune.internal.cluster.delivery;

import io.katib4j.tune.internal.bundle.Bundle;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where an experiment's bundle and outputs are.
 *
 * @param inImage whether the image has the bundle, and not the claim
 * @param claim null if what the host keeps ends with its pod
 * @param oneNode those of that claim and the trials' own that can be mounted on one node only
 * @param javaImage the image that lends its Java, if the trials' has none
 * @param diskMebibytes the ephemeral storage that a trial asks for, or 0 for none
 */
public record Placement(
    String image,
    String bundleId,
    boolean inImage,
    @Nullable String claim,
    Set<String> oneNode,
    boolean offHeap,
    @Nullable String javaImage,
    long diskMebibytes) {
  /** Where the volume is mounted, and the image's layers are put. */
  public static final String ROOT = "/katib4j";

  /** Returns the placement as it is before anything is uploaded. */
  public static Placement planned(Bundle bundle, DeliverySettings settings) {
    String repository = settings.images().repository();
    String claim = settings.storage().claim();
    return new Placement(
        repository != null ? repository + ":" + bundle.id() : settings.images().baseFor(bundle),
        bundle.id(),
        repository != null,
        claim,
        settings.storage().readWriteMany() ? Set.of() : Set.of(claim),
        bundle.usesOffHeap(),
        null,
        0);
  }

  Placement withImage(String other, long mebibytes) {
    return new Placement(other, bundleId, inImage, claim, oneNode, offHeap, javaImage, mebibytes);
  }

  Placement withClaims(@Nullable String ours, Set<String> tied, @Nullable String lender) {
    return new Placement(image, bundleId, inImage, ours, tied, offHeap, lender, diskMebibytes);
  }

  /** Returns whether the pods that mount our claim must share a node. */
  public boolean claimIsForOneNode() {
    return claim != null && oneNode.contains(claim);
  }

  /** Returns where a pod has the bundle, from its image or by mounting the claim. */
  public static String bundleFolder(boolean onVolume, String bundleId) {
    return onVolume ? ROOT + "/bundles/" + bundleId : ROOT + "/bundle";
  }
}
