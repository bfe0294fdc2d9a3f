package io.katib4j.tune.internal.cluster.delivery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.kube.Claim;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.Pod;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Finds or makes the claim for bundles and outputs. */
final class Claims {
  private static final String MANAGED_BY = "app.kubernetes.io/managed-by";
  private static final Duration BINDING = Duration.ofSeconds(5);

  /**
   * The default is the first that the namespace allows. Kubeflow's sample Profile has 5Gi in all.
   */
  private static final List<String> SIZES = List.of("10Gi", "4Gi", "2Gi", "1Gi");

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
      claim = create(kube, storage, storage.size() == null ? SIZES : List.of(storage.size()));
    }
    if (claim.isDeleted()) {
      List<String> holders =
          kube.list(Kind.POD, Map.of()).stream()
              .filter(pod -> new PodTemplate(pod.edit()).claims().contains(storage.claim()))
              .map(Pod::name)
              .toList();
      throw new KatibException(
          "Cannot use the claim "
              + storage.claim()
              + ": it has been deleted, and stays Terminating while any pod names it, finished ones"
              + " too. These do: "
              + holders.stream().limit(10).toList()
              + ". Delete them or their experiments, or use another claim(...).");
    }
    if (storage.given() == null) {
      requireVolume(kube, claim);
    }
    List<String> modes = claim.accessModes();
    if (!modes.contains("ReadWriteOnce") && !modes.contains("ReadWriteMany")) {
      throw new KatibException(
          "Cannot use the claim "
              + storage.claim()
              + ": it is "
              + modes
              + ", and experiments share it. Use one that is ReadWriteOnce or ReadWriteMany.");
    }
    boolean otherClass =
        storage.storageClass() != null && !storage.storageClass().equals(claim.storageClass());
    if (otherClass || (storage.readWriteMany() && !modes.contains("ReadWriteMany"))) {
      Log.warn(
          "The claim "
              + storage.claim()
              + " exists already, so storageClass and readWriteMany are not applied. To have it"
              + " made anew, delete the experiments that use it, and then the claim.");
    }
    return !modes.contains("ReadWriteMany");
  }

  static boolean isForOneNode(Claim claim) {
    return claim.accessModes().stream().noneMatch(mode -> mode.endsWith("Many"));
  }

  private static Claim create(Kube kube, DeliverySettings.Storage storage, List<String> sizes) {
    String size = sizes.get(0);
    ObjectNode claim = Kind.CLAIM.blank();
    claim
        .putObject("metadata")
        .put("name", storage.claim())
        .putObject("labels")
        .put(MANAGED_BY, "katib4j");
    claim
        .withArray("/spec/accessModes")
        .add(storage.readWriteMany() ? "ReadWriteMany" : "ReadWriteOnce");
    claim.withObject("/spec/resources/requests").put("storage", size);
    if (storage.storageClass() != null) {
      claim.withObject("/spec").put("storageClassName", storage.storageClass());
    }
    try {
      Claim created = kube.create(Kind.CLAIM, claim);
      Notices.say("Created the claim " + storage.claim() + " (" + size + ") for code and outputs.");
      return created;
    } catch (KubeException e) {
      if (e.code == 403 && e.reason.matches("(?s).*(requests\\.storage=|maximum storage).*")) {
        if (sizes.size() > 1) {
          return create(kube, storage, sizes.subList(1, sizes.size()));
        }
        throw new Unavailable(
            "Cannot create a claim of "
                + size
                + ": "
                + e.reason
                + ". Set a smaller claimSize(...), name a claim(...) that exists, or have the limit"
                + " raised.");
      }
      Claim raced = e.code == 409 ? kube.get(Kind.CLAIM, storage.claim()) : null;
      if (raced == null) {
        throw e.code == 403 ? new Unavailable(String.valueOf(e.getMessage())) : e;
      }
      return raced;
    }
  }

  /**
   * With no storage class, only a volume that is there already can serve, and that binds at once.
   */
  private static void requireVolume(Kube kube, Claim claim) {
    long start = kube.clock().nanos();
    for (Claim now = claim;
        now != null && !now.isBound() && now.storageClass().isEmpty();
        now = kube.get(Kind.CLAIM, claim.name())) {
      if (kube.clock().passed(start, BINDING)) {
        if (now.label(MANAGED_BY).equals("katib4j")) {
          kube.discard(Kind.CLAIM, claim.name());
        }
        throw new Unavailable(
            "Cannot get a volume for the claim "
                + claim.name()
                + ": the cluster has no default storage class. Choose one of kubectl get"
                + " storageclass with storageClass(...), or name a claim with claim(...).");
      }
      kube.pause(Duration.ofMillis(250));
    }
  }

  /** This cluster, user or image cannot have a claim. */
  static final class Unavailable extends KatibException {
    private static final long serialVersionUID = 1L;

    Unavailable(String message) {
      super(message);
    }
  }
}
