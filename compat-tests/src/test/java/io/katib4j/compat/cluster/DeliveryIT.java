package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.FatJars;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Getting code to the pods, by volume and by image. */
@Tag("rig")
class DeliveryIT {
  private static final Pattern UPLOADED = Pattern.compile("Uploaded ([\\d.]+) ([kM])B");

  @TempDir Path folder;

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"", Rig.REGISTRY + "/digits"})
  void theDigitsExampleRunsOnKatib(String repository) throws Exception {
    Command run = onKatib("TuneDigits").env("KATIB4J_IMAGE_REPOSITORY", repository).succeed();
    assertThat(run.err())
        .contains(repository.isEmpty() ? "Uploaded" : "Pushed")
        .doesNotContain("WARNING");
    assertThat(run.out())
        .contains(": SUCCEEDED")
        .doesNotContain("FAILED")
        .containsPattern("Best: trial \\d+, accuracy=0\\.9[5-9]");
  }

  @Tag("slow")
  @Test
  void theWorkersExampleTrainsOneModelInTwoPods() throws Exception {
    assertThat(onKatib("TuneWorkers").succeed().out())
        .contains(": SUCCEEDED")
        .doesNotContain("FAILED");
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      TrialResult best = katib.get("shards").result().best();
      assertThat(best.log(1)).contains("RMSE " + best.objective());
    }
  }

  @Tag("slow")
  @Test
  void theXgboostExampleRunsWithOnlyItsClientChanged() throws Exception {
    Command run = onKatib("TuneXgboost").succeed();
    assertThat(run.err()).doesNotContain("WARNING");
    assertThat(run.out())
        .contains(": SUCCEEDED", "gbtree", "gblinear")
        .doesNotContain("FAILED")
        .containsPattern("Loaded trial \\d+\\. Its RMSE on unseen patients: (5\\d|6[0-4])\\.");
  }

  @Tag("slow")
  @Test
  void anEditInAFatJarSendsUnderOnePercentAgain() throws Exception {
    Rig.claim("fat");
    List<Double> uploaded = new ArrayList<>();
    List<Map<String, Long>> layers = new ArrayList<>();
    for (String loss : List.of("1", "2")) {
      String err = Rig.onCluster(Command.java("-cp", fatJar(loss), "demo.Edit")).succeed().err();
      // Unlike delete(), this leaves the bundle.
      Rig.kubectl("delete", "experiment", "edit" + loss, "edit" + loss + "-2");
      Matcher size = UPLOADED.matcher(err);
      assertThat(size.find()).as(err).isTrue();
      uploaded.add(Double.parseDouble(size.group(1)) * (size.group(2).equals("M") ? 1e6 : 1e3));
      String image = err.replaceAll("(?s).*Pushed (\\S+)\\..*", "$1");
      JsonNode manifest =
          new ObjectMapper()
              .readTree(
                  Command.of(
                          "skopeo", "inspect", "--raw", "--tls-verify=false", "docker://" + image)
                      .succeed()
                      .out());
      // The first layer is the base image's, which the registry had.
      layers.add(
          manifest
              .path("layers")
              .valueStream()
              .skip(1)
              .collect(
                  Collectors.toMap(
                      layer -> layer.path("digest").asText(),
                      layer -> layer.path("size").asLong())));
    }
    long first = layers.get(0).values().stream().mapToLong(size -> size).sum();
    long again =
        layers.get(1).entrySet().stream()
            .filter(layer -> !layers.get(0).containsKey(layer.getKey()))
            .mapToLong(Map.Entry::getValue)
            .sum();
    System.out.println(
        "Sent again after an edit: volume "
            + uploaded.get(1)
            + " of "
            + uploaded.get(0)
            + " bytes, image "
            + again
            + " of "
            + first);
    assertThat(uploaded.get(1)).isPositive().isLessThan(uploaded.get(0) / 100);
    assertThat(again).isPositive().isLessThan(first / 100);
  }

  @Test
  @Tag("slow")
  void concurrentInterruptedAndDamagedUploadsHealAndCleanRemovesWhatIsUnused() throws Exception {
    Rig.apply(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared}, spec:"
            + " {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}");
    Path data = Files.write(folder.resolve("data.bin"), new byte[100 << 20]);
    TuneSpec spec = Rig.spec("upload", 1).file("data", data).build();
    Objective objective = trial -> trial.reportMetric("loss", Files.size(trial.file("data")));
    try (KatibClient katib = KatibClient.connect(Rig.editor().claim("shared").build())) {
      CompletableFuture<Experiment> doomed =
          CompletableFuture.supplyAsync(() -> katib.tune(spec, objective));
      Path volume = Rig.hostPath("shared").resolve("io.katib4j");
      Waits.until(() -> assertThat(files(volume.resolve("incoming"))).isNotEmpty());
      Rig.kubectl("delete", "pods", "-l", "katib4j.io/helper,katib4j.io/claim=shared");
      assertThatThrownBy(doomed::join).hasCauseInstanceOf(KatibException.class);

      CompletableFuture<Experiment> other =
          CompletableFuture.supplyAsync(() -> katib.tune(spec, objective));
      for (Experiment experiment : List.of(katib.tune(spec, objective), other.join())) {
        assertThat(experiment.await().best().objective()).isEqualTo(100 << 20);
        // Unlike delete(), this leaves the bundle.
        Rig.kubectl("delete", "experiment", experiment.name());
      }

      Files.writeString(
          files(volume.resolve("bundles")).stream()
              .filter(file -> file.endsWith("data.bin"))
              .findFirst()
              .orElseThrow(),
          "damaged");
      Experiment healed = katib.tune(spec, objective);
      katib.clean();
      assertThat(healed.await().best().objective()).isEqualTo(100 << 20);
      katib.delete(healed.name());
      katib.clean();
      assertThat(files(volume)).isEmpty();
    }
  }

  @Tag("slow")
  @Test
  void cleanLeavesTheUsersFilesOnTheirOwnClaim() throws Exception {
    Rig.claim("mine");
    Path volume = Rig.hostPath("mine");
    String emptyDigest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    List<Path> theirs =
        Stream.of(
                "outputs/run-1/model",
                "incoming/" + UUID.randomUUID() + "/rows.csv",
                "bundles/" + "a".repeat(32) + "/notes",
                "blobs/" + emptyDigest,
                "io.katib4j/outputs/notes")
            .map(volume::resolve)
            .toList();
    for (Path file : theirs) {
      Files.createDirectories(file.getParent());
      Files.createFile(file);
    }
    Command.of("chown", "-R", "1000", volume).succeed();
    // A bundle stays while any experiment of the namespace has the same, so this one is unlike all.
    Path own = Files.writeString(folder.resolve("own"), "guest");
    try (KatibClient katib = KatibClient.connect(Rig.editor().claim("mine").build())) {
      katib
          .tune(
              Rig.spec("guest", 1).file("own", own).build(),
              trial -> {
                Files.writeString(trial.outputDirectory().resolve("model"), "weights");
                trial.reportMetric("loss", 1);
              })
          .await();
      katib.delete("guest");
      katib.clean();
    }
    assertThat(files(volume)).containsExactlyInAnyOrderElementsOf(theirs);
  }

  @Test
  void anImageKeepsOutputsOnAClaimUnderACpuQuotaAndLeavesReadOnlyDataAsItIs() throws Exception {
    Path rows =
        Files.writeString(Files.createDirectory(folder.resolve("data")).resolve("rows"), "3");
    Path control = Files.createDirectory(folder.resolve("models"));
    Object group = Files.getAttribute(rows, "unix:gid");
    Rig.namespace("capped");
    try (KatibClient katib =
        KatibClient.connect(
            Rig.as("admin")
                .namespace("capped")
                .imageRepository(Rig.REGISTRY + "/capped")
                .claim("models")
                .mountClaimReadOnly("data", "/data")
                .cpuLimit(1)
                .build())) {
      Rig.kubectl("create", "quota", "cores", "-n", "capped", "--hard=limits.cpu=4");
      localClaim("data");
      localClaim("models");
      Path theirs = Files.createFile(control.resolve("old"));
      assertThatThrownBy(() -> katib.tune(Rig.spec("capped", 1).build(), trial -> {}))
          .hasMessageContainingAll("Cannot write on the claim models", "fsGroup");
      assertThat(Files.getAttribute(theirs, "unix:gid")).isEqualTo(group);
      Files.delete(theirs);
      Experiment experiment =
          katib.tune(
              Rig.spec("capped", 1).build(),
              trial -> {
                Files.writeString(
                    trial.outputDirectory().resolve("model"),
                    "read-only: " + Files.getFileStore(Path.of("/data")).isReadOnly());
                trial.reportMetric(
                    "loss", Integer.parseInt(Files.readString(Path.of("/data/rows"))));
              });
      assertThat(Rig.kubectl("get", "experiments", "-n", "capped", "-ojsonpath={..claimName}"))
          .isEqualTo("data");
      TrialResult best = experiment.await().best();
      assertThat(best.objective()).isEqualTo(3);
      Path chosen = best.copyOutputTo(folder.resolve("chosen"));
      assertThat(files(chosen)).containsExactly(chosen.resolve("model"));
      assertThat(chosen.resolve("model")).hasContent("read-only: true");
      assertThat(Files.getAttribute(control, "unix:gid")).isEqualTo(1000);
      assertThat(Files.getAttribute(rows, "unix:gid")).isEqualTo(group).isNotEqualTo(1000);
    } finally {
      Rig.kubectl(
          "delete",
          "namespace/capped",
          "pv/capped-data",
          "pv/capped-models",
          "--wait=false",
          "--ignore-not-found");
    }
  }

  @Test
  void anObjectiveThatDoesNotLoadIsRefusedBeforeAnyUpload() {
    try (KatibClient katib = KatibClient.connect(Rig.editor().claim("never-looked-for").build())) {
      assertThatThrownBy(() -> katib.tune(Rig.spec("unloadable", 1).build(), new NeedsTheDriver()))
          .hasMessageContainingAll("Nothing was uploaded", "NeedsTheDriver.<clinit>");
    }
  }

  /**
   * Makes a claim on a local volume, whose files the kubelet regroups, as it does not a hostPath's.
   */
  private void localClaim(String name) throws Exception {
    Rig.apply(
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: capped-NAME}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOnce]
          local: {path: FOLDER/NAME}
          claimRef: {namespace: capped, name: NAME}
          nodeAffinity:
            required:
              nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: NAME, namespace: capped}
        spec:
          storageClassName: ''
          volumeName: capped-NAME
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
        """
            .replace("NAME", name)
            .replace("FOLDER", folder.toString()));
  }

  private static List<Path> files(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.filter(Files::isRegularFile).toList();
    }
  }

  /**
   * Returns the command for an example whose client is changed to an editor's on the rig. The
   * digits get fewer trials, as each takes a pod.
   */
  private Command onKatib(String name) throws Exception {
    String example =
        Files.readString(
            Checkout.ROOT.resolve("examples/src/main/java/io/katib4j/examples/" + name + ".java"));
    assertThat(example).contains("KatibClient.local()");
    Path source =
        Files.writeString(
            folder.resolve(name + ".java"),
            example
                .replace("maxTrials(30)", "maxTrials(8)")
                .replace(
                    "KatibClient.local()",
                    "KatibClient.connect(io.katib4j.tune.ClusterOptions.builder().context(\"editor\").build())"));
    Command.compile(source, Checkout.examplesPath(), folder.resolve("classes"));
    List<Path> path = Checkout.concat(List.of(folder.resolve("classes")), Checkout.examplesPath());
    return Rig.onCluster(Command.java("-cp", Command.join(path), "io.katib4j.examples." + name))
        .in(folder);
  }

  /** Packs the digits example's whole class path with a program that delivers both ways. */
  private Path fatJar(String loss) throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Edit.java"),
            Checkout.resource("outside/Edit.java.txt").replace("LOSS", loss));
    Path classes = folder.resolve("classes");
    Command.compile(source, Checkout.TUNE_PATH, classes);
    return FatJars.pack(
        folder.resolve("fat-" + loss + ".jar"),
        Checkout.concat(List.of(classes), Checkout.examplesPath()),
        name -> true);
  }

  private static final class NeedsTheDriver implements Objective {
    // Only the driver starts this class from a test.
    private static final String SETTING =
        Stream.of(new Throwable().getStackTrace())
            .map(StackTraceElement::getClassName)
            .filter(name -> name.startsWith("org.junit."))
            .findFirst()
            .orElseThrow();

    @Override
    public void run(Trial trial) {
      trial.reportMetric(SETTING, 1);
    }
  }
}
