package io.katib4j.tune.internal.cluster.delivery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.kube.Claim;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import java.util.List;

/** Finds or makes the claim for bundles and outputs. */
final class Claims {
  private Claims() {}

  /** Returns whether the claim can be mounted on one node only. */
  static boolean ensure(Kube kube, DeliverySettings.Storage storage) {
    Claim claim = kube.get(Kind.CLAIM, storage.claim());
    if (claim == null && storage.given() != null) {
      throw new KatibException(
          "Cannot use the claim "
              + storage.claim()
              + ": the namespace "
              + kube.namespace()
              + " has none of that name. Create it, or leave claim(...) unset.");
    }
    if (claim == null) {
      claim = create(kube, storage);
    }
    List<String> modes = claim.accessModes();
    if (!modes.contains("ReadWriteOnce") && !modes.contains("ReadWriteMany")) {
      throw new KatibException(
          "Cannot use the claim "
              + storage.claim()
              + ": it is "
              + modes
              + ", and trials share it. Use one that is ReadWriteOnce or ReadWriteMany.");
    }
    boolean otherClass =
        storage.storageClass() != null && !storage.storageClass().equals(claim.storageClass());
    if (otherClass || (storage.readWriteMany() && !modes.contains("ReadWriteMany"))) {
      Log.warn(
          "The claim "
              + storage.claim()
              + " exists already, so storageClass and readWriteMany are not applied. Delete it to"
              + " have it made anew.");
    }
    return isForOneNode(claim);
  }

  static boolean isForOneNode(Claim claim) {
    return !claim.accessModes().contains("ReadWriteMany");
  }

  private static Claim create(Kube kube, DeliverySettings.Storage storage) {
    ObjectNode claim = Kind.CLAIM.blank();
    claim
        .putObject("metadata")
        .put("name", storage.claim())
        .putObject("labels")
        .put("app.kubernetes.io/managed-by", "katib4j");
    claim
        .withArray("/spec/accessModes")
        .add(storage.readWriteMany() ? "ReadWriteMany" : "ReadWriteOnce");
    claim.withObject("/spec/resources/requests").put("storage", storage.size());
    if (storage.storageClass() != null) {
      claim.withObject("/spec").put("storageClassName", storage.storageClass());
    }
    try {
      Claim created = kube.create(Kind.CLAIM, claim);
      Notices.say(
          "Created the claim "
              + storage.claim()
              + " ("
              + storage.size()
              + ") for code and outputs.");
      return created;
    } catch (KubeException e) {
      Claim raced = e.code == 409 ? kube.get(Kind.CLAIM, storage.claim()) : null;
      if (raced == null) {
        throw e;
      }
      return raced;
    }
  }
}
