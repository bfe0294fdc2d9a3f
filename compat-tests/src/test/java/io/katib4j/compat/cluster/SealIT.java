package io.katib4j.compat.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Manifests;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class SealIT {
  @Test
  void trialsGetWhatNoViewerAndNoClaimHas() throws Exception {
    Rig.claim("sealed");
    String secret = UUID.randomUUID().toString();
    Objective objective = seeing(secret.repeat(5_000));
    TuneSpec spec =
        Rig.spec("sealed", 1).env("URL", secret + " $(HOME) ${trialParameters.x}").build();
    ClusterOptions options = Rig.editor().claim("sealed").build();
    try (KatibClient katib = KatibClient.connect(options)) {
      katib.tune(spec, objective).await();

      ExperimentResult result = katib.get("sealed").result();
      assertThat(result.best().outputDirectory().resolve("seen"))
          .content()
          .matches("true \\$\\(HOME\\) [-\\d.E]+");
      assertThat(
              Rig.kubectl(
                  "get",
                  "experiments,trials,suggestions,jobs,pods,deployments,configmaps",
                  "-ojson"))
          .doesNotContain(secret);
      assertThat(storedObjective()).isNotEmpty().doesNotContain(secret);

      String rendered = Manifests.render(result.spec(), objective, options);
      // Which leaves the bundle, for the rendering to run on.
      Rig.kubectl("delete", "experiment", "sealed");
      Waits.until(
          () ->
              assertThat(
                      Rig.kubectl("get", "secrets,services,deployments,jobs,suggestions", "-oname"))
                  .doesNotContain("/sealed"));

      assertThat(katib.create(rendered).await().best().outputDirectory().resolve("seen"))
          .content()
          .startsWith("true");
      katib.delete("sealed");
      assertThat(Rig.kubectl("get", "secrets", "-oname")).doesNotContain("/sealed-");
    }
  }

  private static Objective seeing(String captured) {
    return trial -> {
      String[] parts = System.getenv("URL").split(" ", 2);
      Files.writeString(
          trial.outputDirectory().resolve("seen"), captured.startsWith(parts[0]) + " " + parts[1]);
      trial.reportMetric("loss", 1);
    };
  }

  private static String storedObjective() throws Exception {
    try (Stream<Path> files = Files.walk(Rig.hostPath("sealed"));
        ZipFile jar =
            new ZipFile(
                files
                    .filter(each -> each.endsWith("trial.jar"))
                    .findAny()
                    .orElseThrow()
                    .toFile())) {
      return new String(
          jar.getInputStream(jar.getEntry("katib4j-trial/objective.ser")).readAllBytes(),
          ISO_8859_1);
    }
  }
}
