package io.katib4j.compat.trainer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Samples;
import io.katib4j.compat.support.Waits;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The manual's program and manifest, under Trainer's own controller and JobSet's. */
@Tag("rig")
@Tag("slow")
@ResourceLock("trainer")
class OptimizationJobIT {
  private static final Path PAGE = Checkout.ROOT.resolve("docs/trainer.md");
  private static final String IMAGE = Rig.REGISTRY + "/train:1";

  @TempDir Path folder;

  @AfterAll
  static void stop() throws Exception {
    Rig.control("stop", "trainer");
  }

  @Test
  void aJavaProgramReadsItsParametersAndTheJobNamesTheBestTrial() throws Exception {
    Rig.control("start", "trainer");
    pushImage();
    Rig.kubectl("create", "namespace", "optimize");
    String manifest =
        Samples.in(PAGE, "yaml").get(0).group(2).replace("registry.example.com/train:1", IMAGE);
    Rig.kubectl("-n", "optimize", "create", "-f", Rig.file(manifest));

    Waits.until(
        () ->
            assertThat(items("optimizationjobs").at("/0/status/conditions").toString())
                .contains("OptimizationJobCompleted"));

    Map<String, Double> losses = new HashMap<>();
    Map<String, String> rates = new HashMap<>();
    for (JsonNode job : items("trainjobs")) {
      String name = job.at("/metadata/name").asText();
      String rate =
          job.at("/spec/trainer/env")
              .valueStream()
              .filter(each -> each.get("name").asText().equals("KUBEFLOW_TRAINER_OPT_lr"))
              .findAny()
              .orElseThrow()
              .get("value")
              .asText();
      double loss = Double.parseDouble(job.at("/status/trainerStatus/metrics/0/value").asText());
      assertThat(loss).isCloseTo(Math.pow(1 - Double.parseDouble(rate), 10), within(1e-9));
      losses.put(name, loss);
      rates.put(name, rate);
    }
    String best = Collections.min(losses.entrySet(), Map.Entry.comparingByValue()).getKey();
    assertThat(losses.values()).hasSize(3).doesNotHaveDuplicates();
    assertThat(items("optimizationjobs").at("/0/status/result").toString())
        .contains(best, rates.get(best));
    assertThat(items("pods").toString()).contains("serviceAccountToken", best + "/status");
  }

  private static JsonNode items(String kind) throws Exception {
    return new ObjectMapper()
        .readTree(Rig.kubectl("-n", "optimize", "get", "-ojson", kind))
        .get("items");
  }

  private void pushImage() throws Exception {
    Path app = Files.createDirectories(folder.resolve("app"));
    Path source =
        Files.writeString(
            folder.resolve("Train.java"),
            Samples.in(PAGE, "java").stream()
                .map(each -> each.group(2))
                .filter(code -> code.contains("class Train "))
                .findAny()
                .orElseThrow());
    Command.compile(source, Checkout.CORE_PATH, app);
    for (Path jar : Checkout.CORE_PATH) {
      Files.copy(jar, app.resolve(jar.getFileName()));
    }
    Path layout = folder.resolve("image");
    Command.of("cp", "-r", Checkout.tool("images/jre"), layout).succeed();
    Command.of("umoci", "insert", "--rootless", "--image", layout + ":image", app, "/app")
        .succeed();
    Command.of(
            "skopeo",
            "copy",
            "-q",
            "--insecure-policy",
            "--dest-tls-verify=false",
            "oci:" + layout + ":image",
            "docker://" + IMAGE)
        .succeed();
  }
}
