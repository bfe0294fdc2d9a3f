package io.katib4j.tune.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.Notices;
import java.util.List;

/** Finds or makes the claim that bundles are delivered through. */
final class Claims {
  private Claims() {}

  /** Returns whether the claim can be mounted on one node only. */
  static boolean ensure(Kube kube, ClusterSettings.Storage storage) {
    JsonNode claim = kube.get(Kube.Kind.PERSISTENTVOLUMECLAIMS, storage.claim());
    if (claim.isMissingNode() && storage.given() != null) {
      throw new KatibException(
          "Cannot use the claim "
              + storage.claim()
              + ": the namespace "
              + kube.namespace
              + " has none of that name. Create it, or leave claim(...) unset.");
    }
    if (claim.isMissingNode()) {
      claim = create(kube, storage);
    }
    List<String> modes = claim.at("/spec/accessModes").valueStream().map(JsonNode::asText).toList();
    if (!modes.contains("ReadWriteOnce") && !modes.contains("ReadWriteMany")) {
      throw new KatibException(
          "Cannot use the claim "
              + storage.claim()
              + ": it is "
              + modes
              + ", and trials share it. Use one that is ReadWriteOnce or ReadWriteMany.");
    }
    boolean otherClass =
        storage.storageClass() != null
            && !storage.storageClass().equals(claim.at("/spec/storageClassName").asText());
    if (otherClass || (storage.readWriteMany() && !modes.contains("ReadWriteMany"))) {
      Log.warn(
          "The claim "
              + storage.claim()
              + " exists already, so storageClass and readWriteMany are not applied. Delete it to"
              + " have it made anew.");
    }
    return !modes.contains("ReadWriteMany");
  }

  static boolean isBound(Kube kube, String claim) {
    return kube.get(Kube.Kind.PERSISTENTVOLUMECLAIMS, claim)
        .at("/status/phase")
        .asText()
        .equals("Bound");
  }

  private static JsonNode create(Kube kube, ClusterSettings.Storage storage) {
    ObjectNode claim = Json.object().put("apiVersion", "v1").put("kind", "PersistentVolumeClaim");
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
      JsonNode created = kube.create(Kube.Kind.PERSISTENTVOLUMECLAIMS, claim, false);
      Notices.say(
          "Created the claim "
              + storage.claim()
              + " ("
              + storage.size()
              + ") for code and outputs.");
      return created;
    } catch (KubeException e) {
      if (e.code != 409) {
        throw e;
      }
      return kube.get(Kube.Kind.PERSISTENTVOLUMECLAIMS, storage.claim());
    }
  }
}
