package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Manifests;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Experiments on Katib and in pools, in one namespace. */
@Tag("rig")
class BothWaysIT {
  @Tag("slow")
  @Test
  void theyShareNamesAndABundleAndNeitherFreesTheOthersFiles() throws Exception {
    Rig.namespace("both");
    ClusterOptions.Builder options = Rig.as("admin").namespace("both");
    TuneSpec spec = Rig.spec("twin", 1).build();
    Objective objective =
        trial -> {
          Files.writeString(trial.outputDirectory().resolve("model"), trial.name());
          trial.reportMetric("loss", 1);
        };
    try (KatibClient katib = KatibClient.connect(options.build());
        KatibClient pool = KatibClient.connect(options.katib(false).build())) {
      List<Experiment> all =
          Stream.of(pool, katib, pool).map(each -> each.tune(spec, objective)).toList();
      all.forEach(Experiment::await);

      assertThat(Rig.kubectl("get", "experiments", "-nboth", "-oname").strip())
          .endsWith("/twin-2")
          .hasLineCount(1);
      assertThat(List.of(katib.list(), pool.list()))
          .containsOnly(List.of("twin", "twin-2", "twin-3"));
      assertThatThrownBy(
              () -> katib.create(Manifests.render(spec, objective, Rig.as("admin").build())))
          .hasMessageContaining("has one of that name");

      katib.clean();
      pool.clean();
      katib.delete("twin-3");

      Path outputs = Rig.hostPath("both", "katib4j").resolve("io.katib4j/outputs");
      assertThat(outputs.toFile().list()).hasSize(2);
      assertThat(pool.get("twin-2").result().best().outputDirectory().resolve("model")).exists();
      pool.delete("twin-2");
      ExperimentResult more = katib.get("twin").setMaxTrials(2).await();
      assertThat(more.trials())
          .hasSize(2)
          .allSatisfy(
              trial ->
                  assertThat(trial.outputDirectory().resolve("model")).hasContent(trial.name()));

      pool.delete("twin");
      assertThat(outputs).isEmptyDirectory();
      assertThat(outputs.resolveSibling("bundles")).isEmptyDirectory();
    } finally {
      Rig.kubectl("delete", "namespace", "both", "--wait=false");
    }
  }
}
