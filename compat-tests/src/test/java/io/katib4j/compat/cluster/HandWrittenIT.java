package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The listener on its own, in the user's image and under the user's Experiment. */
@Tag("rig")
@Tag("slow")
class HandWrittenIT {
  @Test
  void theListenerPushesUnderAnExperimentThatKubectlMade(@TempDir Path folder) throws Exception {
    Path jars = Files.createDirectory(folder.resolve("app"));
    for (Path jar : Checkout.examplesPath()) {
      if (!jar.equals(Checkout.TUNE)) {
        Files.copy(jar, jars.resolve(jar.getFileName()));
      }
    }
    String layout = folder.resolve("image") + ":image";
    String image = Rig.REGISTRY + "/katib4j-examples:1";
    Command.of("cp", "-r", Checkout.tool("images/jre"), folder.resolve("image")).succeed();
    Command.of("umoci", "insert", "--image", layout, jars, "/app").succeed();
    Command.of("skopeo", "copy", "--dest-tls-verify=false", "oci:" + layout, "docker://" + image)
        .succeed();
    Rig.apply(
        Files.readString(Checkout.ROOT.resolve("examples/manifests/digits-push.yaml"))
            .replace("registry.example.com", Rig.REGISTRY));

    try (KatibClient katib = KatibClient.connect(Rig.as("admin").build())) {
      ExperimentResult result = katib.get("digits-push").await();

      assertThat(result.trials())
          .as("%s", result)
          .extracting(TrialResult::state)
          .containsExactly(TrialState.SUCCEEDED, TrialState.SUCCEEDED);
      assertThat(result.best().objective()).isBetween(0.9, 1.0);
      assertThat(result.best().history("f1")).hasSize(10);
      assertThat(result.toHtml()).contains("digits-push", "hidden");
      katib.delete("digits-push");
    }
  }
}
