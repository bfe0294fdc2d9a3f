package io.katib4j.tune.internal.cluster.delivery;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.cluster.kube.Claim;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.cluster.kube.Lease;
import io.katib4j.tune.internal.cluster.kube.Misfit;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.cluster.kube.Startup;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A short-lived pod that mounts the volume and runs shell scripts on it. */
final class HelperPod implements AutoCloseable {
  static final String LABEL = "katib4j.io/helper";

  /** The last resort for a helper whose client has died. */
  private static final int LIFE_SECONDS = 6 * 3600;

  private final Kube kube;
  private final String name;
  private final Lease lease;
  private final Thread hook = new Thread(this::remove, "katib4j-remove-helper");

  private HelperPod(Kube kube, String name, Lease lease) {
    this.kube = kube;
    this.name = name;
    this.lease = lease;
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /**
   * Starts a pod that is placed like {@code template}, and says why while it does not start.
   *
   * @param anchors whether the trials must then run on its node, which must so have their GPUs
   */
  static HelperPod start(Kube kube, PodTemplate template, boolean anchors, Duration timeout) {
    ObjectNode pod = describe(template, anchors);
    Lease lease = Lease.take(kube, pod);
    HelperPod helper = null;
    try {
      pod.withObject("/metadata").put("generateName", "katib4j-helper-");
      helper =
          new HelperPod(
              kube, kube.create(Kind.POD, lease.own(Kind.POD.blank().setAll(pod))).name(), lease);
      helper.awaitRunning(template, timeout);
      return helper;
    } catch (RuntimeException e) {
      if (helper != null) {
        helper.close();
      } else {
        lease.close();
      }
      throw e;
    }
  }

  /** Returns a pod that mounts the volume whole, and only waits. */
  static ObjectNode describe(PodTemplate template, boolean anchors) {
    ObjectNode pod =
        template.companionOnClaim(List.of("sleep", Integer.toString(LIFE_SECONDS)), PodSize.HELPER);
    pod.withObject("/metadata/labels").put(LABEL, "true");
    pod.withObject("/spec")
        .put("activeDeadlineSeconds", LIFE_SECONDS)
        .put("terminationGracePeriodSeconds", 0);
    ObjectNode container = PodTemplate.containerOf(pod);
    if (anchors) {
      template.devices().forEach(container.withObject("/resources/limits")::put);
    }
    container
        .putArray("volumeMounts")
        .addObject()
        .put("name", PodTemplate.VOLUME)
        .put("mountPath", Placement.ROOT);
    return pod;
  }

  String name() {
    return name;
  }

  PodShell shell() {
    return new PodShell(kube, name, PodOptions.CONTAINER);
  }

  @Override
  public void close() {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException e) {
      return;
    }
    remove();
  }

  private void remove() {
    kube.discard(Kind.POD, name);
    lease.close();
  }

  /** Returns who ties the claim to one node, if the pod has no node and that may be why. */
  private @Nullable Finding tied(PodTemplate template, Pod pod) {
    KubeObject.Condition unscheduled = pod.condition("PodScheduled", false);
    String claim = template.claim();
    if (unscheduled == null
        || claim == null
        || Misfit.architecture(pod, unscheduled.message()) != null) {
      return null;
    }
    Claim found = kube.get(Kind.CLAIM, claim);
    String tie =
        found == null || !found.isBound() || !Claims.isForOneNode(found)
            ? null
            : Holders.of(kube, claim).tie();
    return tie == null
        ? null
        : Finding.note(
            "The volume's helper pod is unschedulable: " + unscheduled.message() + " " + tie);
  }

  private void awaitRunning(PodTemplate template, Duration timeout) {
    Startup startup = new Startup(kube, "reach the volume", "The volume's helper pod", timeout);
    Pod pod = kube.get(Kind.POD, name);
    for (; pod != null && pod.isPending(); pod = kube.get(Kind.POD, name)) {
      Finding tied = tied(template, pod);
      if (tied != null) {
        startup.pause(tied);
      } else {
        startup.pause(pod);
      }
    }
    if (pod == null) {
      throw new KatibException("Cannot reach the volume: its helper pod was deleted. Try again.");
    }
    if (!pod.isRunning()) {
      throw new KatibException(
          "Cannot reach the volume: its helper pod ended at once. "
              + requireNonNullElse(
                  PodDiagnosis.failure(kube, pod, PodOptions.CONTAINER, null),
                  "It shows no reason.")
              + " The base image needs sleep, sh, tar and coreutils.");
    }
  }
}
