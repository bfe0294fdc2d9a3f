package io.katib4j.tune;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Checks;
import io.katib4j.tune.internal.cluster.katib.KatibBackend;
import io.katib4j.tune.internal.manifest.Manifest;
import java.nio.file.Path;
import java.util.List;

/** Experiments as Kubernetes manifests. Nothing here needs a cluster. */
public final class Manifests {
  private Manifests() {}

  /**
   * Returns every problem of the Experiments in a YAML or JSON file, by line: what Katib would
   * refuse, hang on or ignore. Other objects in the file are passed over. It cannot see the
   * namespace, {@code katib-config}, images or a template in a ConfigMap. Of trials that are no
   * Jobs it checks only names, placeholders, conditions and pods. A file is UTF-8 or marked UTF-16,
   * with at most 3 MiB, 100 levels and 200,000 values, and 12 MiB once aliases are expanded.
   *
   * @throws KatibException if the file cannot be opened
   */
  public static List<ManifestProblem> check(Path file) {
    return Manifest.read(Checks.notNull("file", file)).problems();
  }

  /** Like {@link #check(Path)}, for the text of a manifest. */
  public static List<ManifestProblem> check(String text) {
    return Manifest.read(Checks.notNull("text", text)).problems();
  }

  /**
   * Returns the Experiment that {@link KatibClient#tune} would create, as YAML. Nothing is
   * uploaded, so an image is named by its tag and not its digest. Comments at its top say what must
   * exist before it can run. A Secret with the objective and {@code env} follows it, so keep the
   * text private.
   */
  public static String render(TuneSpec spec, Objective objective, ClusterOptions options) {
    if (Checks.notNull("options", options).way.isPool()) {
      throw new IllegalArgumentException(
          "Cannot render an Experiment with katib(false): a pool has none. Call tune().");
    }
    return KatibBackend.render(
        Checks.notNull("spec", spec).study,
        spec.files,
        Checks.notNull("objective", objective),
        options.settings);
  }
}
