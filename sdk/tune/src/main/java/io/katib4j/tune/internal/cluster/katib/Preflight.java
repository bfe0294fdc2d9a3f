package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.cluster.delivery.PodSize;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.Misfit;
import io.katib4j.tune.internal.cluster.kube.NetworkLabel;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import java.util.List;
import java.util.Optional;

/** Finds what in the namespace would hold an experiment up, before anything is uploaded. */
final class Preflight {
  private Preflight() {}

  /**
   * Throws if a LimitRange refuses the experiment's pods. Other refusals are told as they happen.
   */
  static void checkLimits(Kube kube, ExperimentView draft) {
    check(
        kube,
        draft,
        draft.trialPod().json().deepCopy(),
        "A trial's pod",
        "Fit the spec's cpu(...) and memory(...) to it, set a limit with cpuLimit(...), or"
            + " have it changed.");
    String fix = "Have an administrator change it.";
    check(
        kube,
        draft,
        draft.ownPod().companion(List.of("java"), PodSize.SERVICE),
        HostPod.SUBJECT,
        fix);
    check(
        kube,
        draft,
        draft.ownPod().companion(List.of("sleep"), PodSize.HELPER),
        "The volume's helper pod",
        fix);
  }

  /** Warns if Kubeflow's NetworkPolicy would keep the trials from the DB manager. */
  static void checkNetwork(Kube kube, Address dbManager) {
    Optional.ofNullable(DbRoute.home(kube, dbManager))
        .map(home -> NetworkLabel.warning(kube, home))
        .ifPresent(Log::warn);
  }

  private static void check(
      Kube kube, ExperimentView draft, ObjectNode template, String subject, String fix) {
    ObjectNode pod = Kind.POD.blank().setAll(template);
    // The template's labels may hold Katib's placeholders.
    pod.putObject("metadata")
        .put("name", draft.name())
        .putObject("labels")
        .put("sidecar.istio.io/inject", "false");
    try {
      kube.dryRun(Kind.POD, pod);
    } catch (KubeException e) {
      String misfit = Misfit.limitRange(subject, PodDiagnosis.withoutPodName(e.reason), fix);
      if (misfit != null) {
        throw new KatibException("Cannot start the experiment " + draft.name() + ". " + misfit, e);
      }
    }
  }
}
