package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.NetworkLabel;
import java.util.Optional;

/** Finds what in the namespace would hold an experiment up, before anything is uploaded. */
final class Preflight {
  private Preflight() {}

  /** Warns if Kubeflow's NetworkPolicy would keep the trials from the DB manager. */
  static void checkNetwork(Kube kube, Address dbManager) {
    Optional.ofNullable(DbRoute.home(kube, dbManager))
        .map(home -> NetworkLabel.warning(kube, home))
        .ifPresent(Log::warn);
  }
}
