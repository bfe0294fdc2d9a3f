package io.katib4j.tune.internal.cluster.delivery;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Threads;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.cluster.kube.Startup;
import io.katib4j.tune.internal.cluster.kube.TemporaryOwner;
import java.time.Duration;
import java.util.List;

/** A short-lived pod that mounts the volume and runs shell scripts on it. */
final class HelperPod implements AutoCloseable {
  static final String LABEL = "katib4j.io/helper";

  /** The last resort for a helper whose client has died. */
  private static final int LIFE_SECONDS = 6 * 3600;

  private final Kube kube;
  private final String name;
  private final TemporaryOwner lease;
  private final Thread hook = new Thread(this::remove, "katib4j-remove-helper");

  private HelperPod(Kube kube, String name, TemporaryOwner lease) {
    this.kube = kube;
    this.name = name;
    this.lease = lease;
    if (!Threads.atExit(hook)) {
      throw new KatibException("Cannot reach the volume, as this JVM is exiting.");
    }
  }

  /** Starts a pod that is placed like {@code template}, and says why while it does not start. */
  static HelperPod start(Kube kube, PodTemplate template, Duration timeout) {
    return start(kube, describe(template), timeout);
  }

  static HelperPod start(Kube kube, ObjectNode pod, Duration timeout) {
    // A quota may have room for only one.
    ReaderPod.release(kube);
    TemporaryOwner lease = TemporaryOwner.take(kube, pod);
    HelperPod helper = null;
    try {
      pod.withObject("/metadata").put("generateName", "katib4j-helper-");
      helper =
          new HelperPod(
              kube, kube.create(Kind.POD, lease.own(Kind.POD.blank().setAll(pod))).name(), lease);
      helper.awaitRunning(timeout);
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

  /** Returns a pod that mounts the volume whole, if it has one, and only waits. */
  static ObjectNode describe(PodTemplate template) {
    ObjectNode pod =
        template.companionOnClaim(List.of("sleep", Integer.toString(LIFE_SECONDS)), PodSize.HELPER);
    pod.withObject("/metadata/labels").put(LABEL, "true");
    pod.withObject("/metadata/annotations").put(PodTemplate.UNDISTURBED, "true");
    pod.withObject("/spec")
        .put("activeDeadlineSeconds", LIFE_SECONDS)
        .put("terminationGracePeriodSeconds", 0);
    ArrayNode mounts = PodTemplate.containerOf(pod).putArray("volumeMounts");
    if (template.claim() != null) {
      mounts.addObject().put("name", PodTemplate.VOLUME).put("mountPath", Placement.ROOT);
    }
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
    if (Threads.notAtExit(hook)) {
      remove();
    }
  }

  private void remove() {
    kube.discard(Kind.POD, name);
    lease.close();
  }

  private void awaitRunning(Duration timeout) {
    Startup startup = new Startup(kube, "reach the volume", "The volume's helper pod", timeout);
    Pod pod = kube.get(Kind.POD, name);
    for (; pod != null && pod.isPending(); pod = kube.get(Kind.POD, name)) {
      startup.pause(pod);
    }
    if (pod == null) {
      throw new KatibException("Cannot reach the volume: its helper pod was deleted. Try again.");
    }
    if (!pod.isRunning()) {
      throw new Claims.Unavailable(
          "Cannot reach the volume: its helper pod ended at once. "
              + requireNonNullElse(
                  PodDiagnosis.failure(kube, pod, PodOptions.CONTAINER, null),
                  "It shows no reason.")
              + " The base image needs sleep, sh, tar and coreutils.");
    }
  }
}
