package io.katib4j.tune.internal.cluster.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.cluster.kube.PodRejection;
import java.util.List;

/** Finds out whether an experiment's pods can run, before anything is uploaded. */
public final class PodPreflight {
  private static final String DISK = "ephemeral-storage";

  /** The most that GKE Autopilot gives. */
  private static final long MOST_DISK_MEBIBYTES = 10 << 10;

  private PodPreflight() {}

  /**
   * Throws if a LimitRange refuses the experiment's pods, or if a quota can never hold one trial
   * beside its own pod. Other refusals are told as they happen.
   *
   * @param own the template that its own pods are made from
   */
  public static void check(
      Kube kube, String experiment, PodTemplate trial, int workers, PodTemplate own) {
    String action = "Cannot start the experiment " + experiment + ". ";
    String fix = "Have an administrator change it.";
    ObjectNode host = own.companion(List.of("java"), PodSize.SERVICE);
    checkRange(
        kube,
        action + "A trial's pod",
        trial.json(),
        "Fit the spec's cpu(...) and memory(...) to it, set a limit with cpuLimit(...), or have it"
            + " changed.");
    checkRange(kube, action + "The experiment's pod", host, fix);
    checkRange(
        kube,
        action + "The volume's helper pod",
        own.companion(List.of("sleep"), PodSize.HELPER),
        fix);

    // As one pod they are counted together, and we need no right to read quotas.
    ArrayNode containers = host.withArray("/spec/containers");
    for (int rank = 0; rank < workers; rank++) {
      ObjectNode worker = trial.json().at("/spec/containers/0").deepCopy();
      containers.add(
          worker.retain("image", "resources", "securityContext").put("name", "worker-" + rank));
    }
    Finding refusal = PodDiagnosis.cannotCreate(refusal(kube, host));
    if (refusal.overQuota() && refusal.fatal()) {
      throw new KatibException(action + refusal.text());
    }
  }

  /** Throws if trials would hold GPUs that they cannot use. */
  static void checkGpu(Bundle bundle, DeliverySettings settings) {
    if (settings.images().base() == null
        && PodTemplate.placed("", settings).hasGpu()
        && bundle.files().stream()
            .noneMatch(
                file -> file.path().matches("lib/.*(cuda.*redist|-cu\\d{3}|xgboost4j-gpu).*"))) {
      throw new KatibException(
          "Cannot give the trials GPUs: neither the default image nor the class path has CUDA, so"
              + " they would train on the CPU. Choose a baseImage(...) that has it, or leave"
              + " gpus(...) unset. If they need only the driver, name any base image.");
    }
  }

  /**
   * Returns the MiB of disk for a trial to ask for. That is 0 unless the cluster would limit it to
   * less, since Kueue admits no pod that asks for what its queue does not list.
   */
  static long disk(Kube kube, DeliverySettings settings, long bundleBytes) {
    // Natives are unpacked beside their jars, and the output needs room too.
    long wanted = Math.min(MOST_DISK_MEBIBYTES, 4 * (bundleBytes >> 20) + 2048);
    ObjectNode pod =
        HelperPod.describe(PodTemplate.placed(settings.images().baseFor(17), settings).apart());
    try {
      JsonNode imposed = tryOut(kube, pod).at("/spec/containers/0/resources/limits/" + DISK);
      if (imposed.isMissingNode() || PodTemplate.amount(imposed.asText()) >= wanted << 20) {
        return 0;
      }
      askForDisk(pod, wanted);
      tryOut(kube, pod);
      return wanted;
    } catch (KubeException e) {
      if (e.mayHeal()) {
        throw e;
      }
      // The trial may well get by on what it is given.
      return 0;
    }
  }

  /** Has a pod ask for disk, unless it does already. */
  static void askForDisk(ObjectNode pod, long mebibytes) {
    ObjectNode resources = PodTemplate.containerOf(pod).withObject("/resources");
    if (mebibytes > 0 && resources.findValue(DISK) == null) {
      resources.withObject("/requests").put(DISK, mebibytes + "Mi");
      resources.withObject("/limits").put(DISK, mebibytes + "Mi");
    }
  }

  private static void checkRange(Kube kube, String subject, JsonNode template, String fix) {
    String rejection = PodRejection.limitRange(subject, refusal(kube, template), fix);
    if (rejection != null) {
      throw new KatibException(rejection);
    }
  }

  /** Returns why the API server would refuse a pod, or nothing. */
  private static String refusal(Kube kube, JsonNode template) {
    try {
      tryOut(kube, template);
      return "";
    } catch (KubeException e) {
      return PodDiagnosis.withoutPodName(e.reason);
    }
  }

  private static JsonNode tryOut(Kube kube, JsonNode template) {
    ObjectNode pod = Kind.POD.blank().set("spec", template.get("spec"));
    // The template's labels may hold Katib's placeholders.
    pod.putObject("metadata")
        .put("generateName", "katib4j-")
        .putObject("labels")
        .put("sidecar.istio.io/inject", "false");
    return kube.dryRun(Kind.POD, pod);
  }
}
