package io.katib4j.tune.internal.cluster.delivery;

import io.katib4j.tune.internal.bundle.Bundle;
import org.jspecify.annotations.Nullable;

/**
 * Where a pod finds its bundle, and leaves its output.
 *
 * @param claim the claim that holds it, or null if the image does
 * @param outputClaim the claim for outputs, which is the same if there are both, or null if they
 *     end with the pod
 * @param oneNode whether the claim can be mounted on one node only
 */
public record Placement(
    String image,
    String bundleId,
    @Nullable String claim,
    @Nullable String outputClaim,
    boolean oneNode,
    boolean offHeap) {
  /** Where the volume is mounted, and the image's layers are put. */
  public static final String ROOT = "/katib4j";

  /** Has outputs go where the bundle is. */
  public Placement(
      String image, String bundleId, @Nullable String claim, boolean oneNode, boolean offHeap) {
    this(image, bundleId, claim, claim, oneNode, offHeap);
  }

  /** Returns the placement as it is before anything is uploaded. */
  public static Placement planned(Bundle bundle, DeliverySettings settings) {
    String repository = settings.images().repository();
    return repository != null
        ? new Placement(
            repository + ":" + bundle.id(),
            bundle.id(),
            null,
            settings.storage().given(),
            !settings.storage().readWriteMany(),
            bundle.usesOffHeap())
        : new Placement(
            settings.images().baseFor(bundle),
            bundle.id(),
            settings.storage().claim(),
            !settings.storage().readWriteMany(),
            bundle.usesOffHeap());
  }

  Placement withImage(String other) {
    return new Placement(other, bundleId, claim, outputClaim, oneNode, offHeap);
  }

  Placement withOneNode(boolean other) {
    return new Placement(image, bundleId, claim, outputClaim, other, offHeap);
  }

  public String bundleFolder() {
    return bundleFolder(claim != null, bundleId);
  }

  public static String bundleFolder(boolean onVolume, String bundleId) {
    return onVolume ? ROOT + "/bundles/" + bundleId : ROOT + "/bundle";
  }
}
