package io.katib4j.compat.matrix;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.probe.CoreProbe;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Manifests;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Path;
import java.util.List;

/** Uses each library inside katib4j-tune: bytecode, YAML, JSON, Jib and Kubernetes over TLS. */
public final class TuneProbe {
  private TuneProbe() {}

  public static void main(String[] args) throws Exception {
    CoreProbe.main(args);
    TuneSpec spec =
        TuneSpec.builder("probe")
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .algorithm(Algorithm.random())
            .maxTrials(1)
            .build();
    Objective objective = trial -> trial.reportMetric("loss", 1);
    ClusterOptions options =
        ClusterOptions.builder()
            .kubeconfig(Path.of(System.getProperty("kubeconfig.file")))
            .baseImage("scratch")
            .imageRepository(System.getProperty("registry") + "/probe")
            .insecureRegistry(true)
            .katibSuggestions(true)
            .architecture(
                System.getProperty("os.arch")
                    .replace("aarch64", "arm64")
                    .replace("x86_64", "amd64"))
            .podPatch("spec: {priorityClassName: low}")
            .build();
    System.out.println(
        Manifests.render(spec, objective, options)
            .lines()
            .filter(line -> line.startsWith("kind"))
            .findFirst()
            .orElseThrow());
    try (KatibClient katib = KatibClient.connect(options)) {
      System.out.println("created " + katib.tune(spec, objective).name());
      katib.delete("probe");
    } catch (KatibException e) {
      System.out.println("refused: " + e.getMessage());
    }
    if (List.of(args).contains("local")) {
      try (KatibClient katib = KatibClient.local()) {
        System.out.println("best " + katib.tune(spec, objective).await().best().objective());
      }
    }
  }
}
