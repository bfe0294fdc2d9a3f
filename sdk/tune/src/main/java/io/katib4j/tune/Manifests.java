package io.katib4j.tune;

import io.katib4j.Objective;
import io.katib4j.internal.Checks;
import io.katib4j.tune.internal.cluster.ClusterBackend;

/** Experiments as Kubernetes manifests. Nothing here needs a cluster. */
public final class Manifests {
  private Manifests() {}

  /**
   * Returns the Experiment that {@link KatibClient#tune} would create, as YAML. Nothing is
   * uploaded, so an image is named by its tag and not its digest.
   */
  public static String render(TuneSpec spec, Objective objective, ClusterOptions options) {
    return ClusterBackend.render(
        Checks.notNull("spec", spec).study,
        spec.files,
        Checks.notNull("objective", objective),
        Checks.notNull("options", options).settings);
  }
}
