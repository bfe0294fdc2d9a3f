package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each way that an experiment stalls or a trial dies is explained. The contract has two more. */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class DiagnosisIT {
  private static final Objective SLEEPS =
      trial -> {
        System.out.println("training");
        Thread.sleep(600_000);
      };

  @Test
  void anImageThatCannotRunOurJavaIsRefusedBeforeThereIsAnExperiment() {
    try (KatibClient katib =
        KatibClient.connect(Rig.editor().baseImage(Rig.REGISTRY + "/busybox:1").build())) {
      assertThatThrownBy(
              () -> katib.tune(Rig.spec("no-java", 1).build(), Objective.command("echo", "loss=1")))
          .isExactlyInstanceOf(KatibException.class)
          .hasMessageContainingAll("java: not found", "musl");
      assertThat(katib.list()).doesNotContain("no-java");
    }
  }

  @Test
  void anImageWithOnlyAShellRunsACommand() {
    try (KatibClient katib =
        KatibClient.connect(Rig.editor().baseImage(Rig.REGISTRY + "/shell:1").build())) {
      ExperimentResult result =
          katib
              .tune(
                  Rig.spec("only-shell", 1).build(),
                  Objective.command(
                      "sh", "-c", "command -v java || echo loss=$0", "${trialParameters.x}"))
              .quiet()
              .await(Duration.ofMinutes(3));

      assertThat(result.best().objective()).isEqualTo(result.best().getDouble("x"));
      katib.delete("only-shell");
    }
  }

  @Test
  void imageNotFound() {
    String missing = Rig.REGISTRY + "/no-such-image:1";
    try (KatibClient katib = KatibClient.connect(Rig.editor().baseImage(missing).build())) {
      assertThatThrownBy(() -> katib.tune(Rig.spec("no-base", 1).build(), SLEEPS))
          .hasMessageContaining("cannot pull the image " + missing);
    }
    ClusterOptions.Builder patched =
        Rig.editor()
            .imageRepository(Rig.REGISTRY + "/unused")
            .podPatch("spec: {containers: [{name: trial, image: '" + missing + "'}]}");
    assertRefused(patched, "cannot pull the image " + missing);
    assertFatal(
        Rig.editor()
            .podPatch(
                "spec: {containers: [{name: extra, image: '"
                    + missing
                    + "', securityContext: {allowPrivilegeEscalation: false, capabilities: {drop:"
                    + " [ALL]}}}]}"),
        Rig.spec("no-image", 1),
        "A trial's pod cannot pull the image " + missing);
  }

  @Tag("slow")
  @Test
  void oomKilled() {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("oom", 1).jvmOptions("-XX:MaxDirectMemorySize=4g").build(),
              trial ->
                  System.out.println(
                      Stream.generate(() -> ByteBuffer.allocateDirect(64 << 20))
                          .limit(40)
                          .toList()
                          .size()));
      assertThat(experiment.await().trials().get(0).message())
          .contains("OOMKilled", "480Mi", "memory(");
    }
  }

  @Tag("slow")
  @Test
  void killedWithoutOomKilled() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      Experiment experiment = katib.tune(Rig.spec("sigkill", 1).build(), SLEEPS);
      Rig.control("sigkill-pod", "team", Rig.awaitPod(experiment, "training"));
      assertThat(experiment.await().trials().get(0).message())
          .contains("exit code 137", "out of memory", "training")
          .doesNotContain("OOMKilled");
    }
  }

  @Test
  void namespaceNotLabelled() throws Exception {
    Rig.kubectl("create", "namespace", "bare");
    assertRefused(
        Rig.as("admin").namespace("bare"),
        "kubectl label namespace bare katib.kubeflow.org/metrics-collector-injection=enabled");
    assertThat(Rig.kubectl("get", "pvc,pods", "-n", "bare")).isEmpty();
  }

  @Test
  void forbidden() {
    assertRefused(Rig.as("nobody"), "User \"nobody\" cannot create resource \"experiments\"");
  }

  @Test
  void unschedulable() {
    assertThat(note(Rig.editor(), Rig.spec("huge", 1).cpu(1_000), "unschedulable"))
        .contains("Insufficient cpu");
  }

  @Test
  void claimUnbound() throws Exception {
    Rig.apply(
        """
        {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: unbound},
         spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
        """);
    assertRefused(
        Rig.editor().claim("unbound").startTimeout(Duration.ofSeconds(6)), "claim that is unbound");
    assertThat(
            note(
                Rig.editor().mountClaim("unbound", "/data"),
                Rig.spec("unbound", 1),
                "claim that is unbound"))
        .contains("kubectl describe pvc");
  }

  @Tag("slow")
  @Test
  void overQuota() throws Exception {
    Rig.namespace("tight");
    Rig.kubectl("create", "quota", "small", "-n", "tight", "--hard=requests.cpu=1");
    try (KatibClient katib = KatibClient.connect(Rig.as("admin").namespace("tight").build())) {
      awaitQuota("tight");
      assertThatThrownBy(() -> katib.tune(Rig.spec("greedy", 1).cpu(1).build(), SLEEPS))
          .hasMessageContainingAll("over quota", "one trial and the experiment's own pod");
    }
    assertThat(Rig.kubectl("get", "pvc,pods", "-n", "tight")).isEmpty();
  }

  @Tag("slow")
  @Test
  void aSmallQuotaForStorageAndADefaultLimitOnDiskNeedNoSetting() throws Exception {
    Rig.namespace("frugal");
    Rig.kubectl("create", "quota", "small", "-n", "frugal", "--hard=requests.storage=5Gi");
    Rig.apply(
        "{apiVersion: v1, kind: LimitRange, metadata: {name: disk, namespace: frugal}, spec:"
            + " {limits: [{type: Container, default: {ephemeral-storage: 1Gi}}]}}");
    try (KatibClient katib = KatibClient.connect(Rig.as("admin").namespace("frugal").build())) {
      awaitQuota("frugal");
      Experiment experiment = katib.tune(Rig.spec("frugal", 1).build(), BackendContract::reportX);

      assertThat(Rig.kubectl("get", "pvc", "-n", "frugal", "-ojsonpath={..spec..storage}"))
          .isEqualTo("4Gi");
      assertThat(
              Rig.kubectl(
                  "get", "experiments", "-n", "frugal", "-ojsonpath={..limits.ephemeral-storage}"))
          .matches("2\\d{3}Mi");
      assertThat(experiment.await().best().objective()).isFinite();
    } finally {
      Rig.kubectl("delete", "namespace", "frugal", "--wait=false");
    }
  }

  private static void awaitQuota(String namespace) {
    Waits.until(
        () ->
            assertThat(Rig.kubectl("get", "quota", "-n", namespace, "-ojsonpath={..used}"))
                .isNotEmpty());
  }

  @Tag("slow")
  @Test
  void aboveALimitRange() throws Exception {
    Rig.namespace("bounded");
    Rig.apply(
        "{apiVersion: v1, kind: LimitRange, metadata: {name: small, namespace: bounded}, spec:"
            + " {limits: [{type: Container, max: {memory: 300Mi}}]}}");
    assertRefused(
        Rig.as("admin").namespace("bounded"),
        "A trial's pod is outside the namespace's LimitRange");
    assertThat(Rig.kubectl("get", "pvc,pods", "-n", "bounded")).isEmpty();
  }

  @Tag("slow")
  @Test
  void anotherArchitectureIsNamedAndNotTheSearchThatHoldsTheClaim() throws Exception {
    String other = System.getProperty("os.arch").equals("aarch64") ? "amd64" : "arm64";
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      Experiment holder =
          katib.tune(
              Rig.spec("holder", 1).build(),
              trial -> {
                System.out.println("holding");
                Thread.sleep(300_000);
              });
      try {
        Rig.awaitPod(holder, "holding");
        assertRefused(
            Rig.editor().architecture(other).startTimeout(Duration.ofSeconds(3)),
            "It needs a node of the architecture " + other);
      } finally {
        katib.delete(holder.name());
      }
    }
  }

  @Tag("slow")
  @Test
  void podSecurityRefusesKatibsService() throws Exception {
    // The rig's katib-config has security contexts. Katib takes this, which has none, for its own.
    Rig.kubectl(
        "create", "deployment", "insecure-random", "--image=" + Rig.REGISTRY + "/goptuna:1");
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      Experiment experiment =
          katib.create(
              Checkout.resource("manifests/base.yaml").replace("name: base", "name: insecure"));
      assertThatThrownBy(() -> experiment.await(Duration.ofSeconds(90)))
          .hasMessageContainingAll("Katib's suggestion service", "Pod Security", "katib-config");
    } finally {
      Rig.kubectl(
          "delete",
          "--wait=false",
          "--ignore-not-found",
          "experiment/insecure",
          "deployment/insecure-random");
    }
  }

  @Test
  void dbManagerUnreachable() {
    try (KatibClient katib =
        KatibClient.connect(Rig.editor().dbManagerAddress("127.0.0.1:1").build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("unreachable", 1).env("KATIB4J_FLUSH_TIMEOUT", "15").build(),
              BackendContract::reportX);
      TrialResult trial = experiment.await().trials().get(0);
      assertThat(trial.message())
          .contains("Could not store 2 points", "127.0.0.1:1", "Connection refused");
      assertThat(trial.log()).contains("Z loss=");
    }
  }

  @Test
  void suggestionServiceCrashes() {
    assertFatal(
        Rig.editor(),
        Rig.spec("crashes", 1).algorithm(Algorithm.named("crashing")),
        "The suggestion service keeps failing");
  }

  @Tag("slow")
  @Test
  void suggestionServiceRefuses() {
    assertFatal(
        Rig.editor().katibSuggestions(true),
        Rig.spec("refuses", 1).algorithm(Algorithm.named("multivariate-tpe")),
        "unsupported algorithm");
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "outlived | exit 0 | [proxy] keeps its pod running",
        "restarted | echo no data; exit 3 | no data"
      })
  void aHandWrittenJobThatDoesNotEnd(String name, String script, String note) throws Exception {
    ObjectNode experiment =
        (ObjectNode)
            new ObjectMapper()
                .readTree(
                    Rig.kubectl(
                        "create",
                        "--dry-run=client",
                        "-ojson",
                        "-f",
                        Rig.file(Checkout.resource("manifests/base.yaml"))));
    experiment.putObject("metadata").put("name", name);
    experiment.withObject("/spec/metricsCollectorSpec/collector").put("kind", "Push");
    ArrayNode containers =
        experiment.withArray("/spec/trialTemplate/trialSpec/spec/template/spec/containers");
    containers.withArray("/0/command").set(2, script + " # ${trialParameters.lr}");
    if (name.equals("outlived")) {
      ObjectNode proxy = containers.get(0).deepCopy();
      containers.add(proxy.put("name", "proxy"));
      proxy.putArray("command").add("sleep").add("600");
    }
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      assertThat(Rig.awaitNote(katib, katib.create(experiment.toString()), note))
          .doesNotContain("controller");
    }
  }

  @Tag("slow")
  @Test
  void aHandWrittenExperimentWithANamesakeElsewhere() throws Exception {
    Rig.namespace("first");
    String manifest =
        Checkout.resource("manifests/base.yaml")
            .replace("name: base", "name: namesake")
            .replace("StdOut", "Push")
            .replace("sleep 6; ", "exit 1; ")
            .replace(
                "      spec:\n        template:",
                "      spec:\n        backoffLimit: 0\n        template:");
    try (KatibClient there = KatibClient.connect(Rig.as("admin").namespace("first").build());
        KatibClient here = KatibClient.connect(Rig.editor().build())) {
      there.create(manifest).await();
      assertThat(Rig.awaitNote(here, here.create(manifest), "another namespace"))
          .contains("an experiment called namesake", "a label that no other has");
    }
  }

  @Tag("slow")
  @Test
  void trialsUnderWayAreNotGivenUp() {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      Experiment experiment =
          katib.tune(Rig.spec("lowered", 2).parallelTrials(2).cpu(1_000).build(), SLEEPS);
      Waits.until(() -> assertThat(experiment.result().trials()).hasSize(2));

      assertThatThrownBy(() -> experiment.setParallelTrials(1))
          .hasMessageContaining("Katib would delete");
      katib.delete("lowered");
    }
  }

  private static void assertRefused(ClusterOptions.Builder options, String text) {
    try (KatibClient katib = KatibClient.connect(options.build())) {
      assertThatThrownBy(() -> katib.tune(Rig.spec("refused", 1).build(), SLEEPS))
          .isInstanceOf(KatibException.class)
          .hasMessageContaining(text);
    }
  }

  private static void assertFatal(
      ClusterOptions.Builder options, TuneSpec.Builder spec, String text) {
    try (KatibClient katib = KatibClient.connect(options.build())) {
      Experiment experiment = katib.tune(spec.build(), SLEEPS);
      assertThatThrownBy(() -> experiment.await(Duration.ofSeconds(90)))
          .hasMessageContainingAll("cannot go on", text);
      katib.delete(experiment.name());
    }
  }

  private static String note(ClusterOptions.Builder options, TuneSpec.Builder spec, String text) {
    try (KatibClient katib = KatibClient.connect(options.build())) {
      return Rig.awaitNote(katib, katib.tune(spec.build(), SLEEPS), text);
    }
  }
}
