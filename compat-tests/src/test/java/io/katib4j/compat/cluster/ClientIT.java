package io.katib4j.compat.cluster;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.Katib;
import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.dbmanager.ReportingProgram;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The client's logins, options and reads. */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class ClientIT {
  @Test
  void optionsReachThePod() throws Exception {
    Rig.kubectl("create", "secret", "generic", "keys", "--from-literal=token=s3cret");
    Rig.kubectl("create", "configmap", "tuning", "--from-literal=LEVEL=high");
    ClusterOptions options =
        Rig.editor()
            .kubeconfig(Path.of(System.getenv("KUBECONFIG")))
            .envFromSecret("TOKEN", "keys", "token")
            .envFromConfigMap("tuning")
            .mountSecret("keys", "/keys")
            .nodeSelector("kubernetes.io/os", "linux")
            .toleration("gpu", "", "NoSchedule")
            .label("owner", "tests")
            .podPatch("spec: {containers: [{name: trial, env: [{name: PATCHED, value: 'yes'}]}]}")
            .build();
    try (KatibClient katib = KatibClient.connect(options)) {
      Experiment experiment =
          katib.tune(
              Rig.spec("options", 1).jvmOptions("-Dnote=$(HOME) ${x}").build(),
              trial -> {
                Stream.of("TOKEN", "LEVEL", "PATCHED")
                    .map(System::getenv)
                    .forEach(System.out::println);
                System.out.println(
                    Files.readString(Path.of("/keys/token")) + " " + System.getProperty("note"));
                Thread.sleep(1_000);
                trial.reportMetric("loss", Runtime.getRuntime().maxMemory());
              });
      Waits.until(() -> assertThat(experiment.result().trials()).isNotEmpty());
      List<String> lines = new ArrayList<>();
      experiment.result().trials().get(0).followLog(lines::add);
      assertThat(lines).endsWith("s3cret", "high", "yes", "s3cret $(HOME) ${x}");

      TrialResult best = experiment.await().best();
      assertThat(best.objective()).isBetween(150e6, 300e6);
      assertThat(Rig.kubectl("get", "pods", "-l", "owner=tests,katib.kubeflow.org/trial", "-oname"))
          .contains(best.name());

      assertThatThrownBy(() -> experiment.setMaxTrials(5))
          .hasMessageContaining("resumePolicy(LONG_RUNNING)");
    }
  }

  @Tag("slow")
  @Test
  void withNoClaimAnEditorGetsLatestMetricsAndCurvesThroughOnePod() throws Exception {
    Rig.namespace("diskless");
    Rig.kubectl(
        "create",
        "rolebinding",
        "editor",
        "-n",
        "diskless",
        "--clusterrole=kubeflow-edit",
        "--user=editor");
    Rig.kubectl("create", "quota", "none", "-n", "diskless", "--hard=persistentvolumeclaims=0");
    Object[] relays = {
      "get", "pods", "-n", "diskless", "-l", "katib4j.io/relay,owner=curves", "-oname"
    };
    try (KatibClient katib =
        KatibClient.connect(
            Rig.editor()
                .namespace("diskless")
                .imageRepository(Rig.REGISTRY + "/curves")
                .label("owner", "curves")
                .build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("curves", 1).build(),
              trial -> {
                trial.reportMetric("loss", 0.25);
                trial.reportMetric("loss", 0.5);
                while (!Files.exists(Path.of("/tmp/gate"))) {
                  Thread.sleep(50);
                }
              });
      experiment.onProgress(
          progress -> {
            if (progress.toString().contains("1 running (at 0.5)")) {
              throw new CancellationException();
            }
          });
      assertThatThrownBy(() -> experiment.await(Duration.ofSeconds(90)))
          .isInstanceOf(CancellationException.class);
      TrialResult running = experiment.result().trials().get(0);
      assertThat(running.message()).isEqualTo("Latest: loss=0.5.");
      assertThat(running.latestMetrics()).isEqualTo(Map.of("loss", 0.5));
      assertThat(running.objective()).isNaN();
      String first = Rig.kubectl(relays).strip();
      assertThat(first).hasLineCount(1);

      Rig.kubectl("exec", "-n", "diskless", "job/" + running.name(), "--", "touch", "/tmp/gate");
      ExperimentResult result = katib.get("curves").await();
      assertThat(result.best().history("loss")).hasSize(2);
      assertThatThrownBy(result.best()::outputDirectory).hasMessageContaining("ended with the pod");
      assertThat(result.toHtml()).doesNotContain("There are no curves", "more than once");
      assertThat(Rig.kubectl(relays).strip()).isEqualTo(first);

      Rig.kubectl("delete", "-n", "diskless", first);
      // The pod has no grace period, so its process may answer for a moment after it is gone.
      String second = "";
      for (int read = 0; read < 100 && second.isEmpty(); read++) {
        assertThat(result.best().history("loss"))
            .extracting(MetricPoint::value)
            .containsExactly(0.25, 0.5);
        second = Rig.kubectl(relays).strip();
      }
      assertThat(second).hasLineCount(1).isNotEqualTo(first);
    }
    Waits.until(() -> assertThat(Rig.kubectl(relays)).isEmpty());
  }

  @Tag("slow")
  @Test
  void insideAPodItLogsInAsTheAccountAndReadsHistoryDirectly() throws Exception {
    Rig.kubectl("create", "serviceaccount", "notebook");
    Rig.kubectl(
        "create",
        "rolebinding",
        "notebook",
        "--clusterrole=kubeflow-edit",
        "--serviceaccount=team:notebook");
    try (KatibClient katib = KatibClient.connect(Rig.editor().serviceAccount("notebook").build())) {
      ExperimentResult result =
          katib
              .tune(
                  Rig.spec("inside", 1).build(),
                  trial -> {
                    trial.reportMetric("probe", 42);
                    Katib.flush();
                    try (KatibClient inside = KatibClient.connect()) {
                      trial.reportMetric(
                          "loss",
                          inside
                              .get("inside")
                              .result()
                              .trials()
                              .get(0)
                              .history("probe")
                              .get(0)
                              .value());
                    }
                  })
              .await();
      assertThat(result.best().objective()).isEqualTo(42);
    }
  }

  @Tag("slow")
  @Test
  void listsArePaged() throws Exception {
    Rig.namespace("crowded");
    try (KatibClient katib = KatibClient.connect(Rig.as("admin").namespace("crowded").build())) {
      Experiment experiment = katib.tune(Rig.spec("paged", 1).build(), BackendContract::reportX);
      String event =
          "{apiVersion: v1, kind: Event, metadata: {name: e%d, namespace: crowded}, reason: Filler,"
              + " involvedObject: {kind: Experiment, name: paged, namespace: crowded}}";
      Rig.kubectl(
          "create",
          "-f",
          Rig.file(IntStream.range(0, 210).mapToObj(event::formatted).collect(joining("\n---\n"))));
      assertThat(experiment.events()).filteredOn(line -> line.contains("Filler")).hasSize(210);
      // Katib would spend a minute dialling a service that goes before its first call.
      Waits.until(() -> assertThat(experiment.suggestions()).isNotEmpty());
      katib.delete("paged");
    }
  }

  @Test
  @Tag("slow")
  void aNameThatAnotherNamespaceUsesWorksAndSharesNothing() throws Exception {
    Rig.namespace("neighbour");
    try (KatibClient here = KatibClient.connect(Rig.editor().build());
        KatibClient there = KatibClient.connect(Rig.as("admin").namespace("neighbour").build())) {
      here.tune(Rig.spec("twin", 1).build(), trial -> trial.reportMetric("loss", 1)).await();
      ExperimentResult second =
          there
              .tune(Rig.spec("twin", 2).build(), trial -> trial.reportMetric("loss", 2))
              .await(Duration.ofMinutes(2));
      assertThat(second.trials()).extracting(TrialResult::objective).containsExactly(2.0, 2.0);
      there.delete("twin");
    }
  }

  @Test
  void anUnknownContextIsRefusedAndNotReplaced() {
    assertThatThrownBy(() -> KatibClient.connect(Rig.as("editr").build()))
        .hasMessageContainingAll("no context", "Did you mean \"editor\"");
  }

  @Tag("slow")
  @Test
  void katibsStdOutCollectorReadsOurStdoutMode() throws Exception {
    try (KatibClient katib =
        KatibClient.connect(
            Rig.editor().imageRepository(Rig.REGISTRY + "/printing").retain(false).build())) {
      Experiment pushed = katib.tune(Rig.spec("pushed", 1).build(), BackendContract::reportX);
      pushed.await();

      ObjectNode printed = (ObjectNode) Rig.get("experiment", "pushed");
      printed.remove("status");
      printed.putObject("metadata").put("name", "printed");
      printed.withObject("/spec/metricsCollectorSpec/collector").put("kind", "StdOut");
      printed.withObject("/spec/algorithm").remove("algorithmSettings");
      printed
          .withArray("/spec/trialTemplate/trialSpec/spec/template/spec/volumes")
          .findParents("secretName")
          .forEach(secret -> ((ObjectNode) secret).put("optional", true));
      ObjectNode container =
          printed.withObject("/spec/trialTemplate/trialSpec/spec/template/spec/containers/0");
      assertThat(container.path("image").asText())
          .matches(Rig.REGISTRY + "/printing@sha256:\\w{64}");
      container
          .putArray("command")
          .add("java")
          .add("-Dkatib4j.mode=stdout")
          .add("-cp")
          .add("/katib4j/bundle/trial.jar")
          .add(ReportingProgram.class.getName())
          .add("linger");
      Rig.apply(printed.toString());
      TrialResult handWritten = katib.get("printed").await().best();
      assertThat(handWritten.objective()).isEqualTo(0.1);
      assertThat(handWritten.history("loss")).extracting(MetricPoint::value).contains(0.1);
    }
  }
}
