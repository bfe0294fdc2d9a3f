package io.katib4j.compat.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;

/** The cluster that compat-tests/cluster/run starts. */
public final class Rig {
  public static final String REGISTRY = "localhost:5000";

  private Rig() {}

  /** Returns options for a user with only kubeflow-edit's rights, in a restricted namespace. */
  public static ClusterOptions.Builder editor() {
    return as("editor");
  }

  public static ClusterOptions.Builder as(String context) {
    assertThat(System.getenv("KATIB4J_JAVA_IMAGE"))
        .as("run this test through compat-tests/cluster/run")
        .startsWith(REGISTRY);
    return ClusterOptions.builder().context(context);
  }

  /** Returns a small spec, so that many trials fit the one node. */
  public static TuneSpec.Builder spec(String name, int trials) {
    return TuneSpec.builder(name)
        .parameter("x", Search.uniform(0, 1))
        .minimize("loss")
        .algorithm(Algorithm.random().seed(1))
        .cpu(0.05)
        .memory("384Mi")
        .jvmOptions("-XX:TieredStopAtLevel=1")
        .maxTrials(trials);
  }

  /** Runs kubectl as the administrator. */
  public static String kubectl(Object... arguments) throws Exception {
    return Command.of("kubectl", List.of(arguments)).succeed().out();
  }

  public static JsonNode get(String kind, String name) throws Exception {
    return new ObjectMapper().readTree(kubectl("get", "-ojson", kind, name));
  }

  public static String key(String experiment) throws Exception {
    return get("experiment", experiment).at("/metadata/labels/katib4j.io~1key").asText();
  }

  public static void apply(String yaml) throws Exception {
    kubectl("apply", "-f", file(yaml));
  }

  public static void claim(String name) throws Exception {
    apply(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "
            + name
            + "}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}");
  }

  /** Waits until a claim is bound, and returns the folder that holds its files. */
  public static Path hostPath(String claim) throws Exception {
    return hostPath("team", claim);
  }

  public static Path hostPath(String namespace, String claim) throws Exception {
    List<String> get = List.of("get", "pvc", claim, "-n", namespace);
    Waits.until(() -> assertThat(kubectl(get, "-ojsonpath={.status.phase}")).isEqualTo("Bound"));
    return Path.of(
        get("pv", kubectl(get, "-ojsonpath={.spec.volumeName}"))
            .at("/spec/hostPath/path")
            .asText());
  }

  /** Returns the names of a pool's pods that run, and that match the rest of a label selector. */
  public static List<String> poolPods(String namespace, String experiment, String more)
      throws Exception {
    return kubectl(
            "get",
            "pods",
            "-n",
            namespace,
            "-lkatib4j.io/pool=" + experiment + more,
            "--field-selector=status.phase=Running",
            "-oname")
        .lines()
        .toList();
  }

  /** Makes a namespace in which Katib runs experiments. */
  public static void namespace(String name) throws Exception {
    kubectl("create", "namespace", name);
    kubectl("label", "namespace", name, "katib.kubeflow.org/metrics-collector-injection=enabled");
  }

  public static Path file(String text) throws IOException {
    Path file = Files.writeString(Files.createTempFile("katib4j-test-", ".yaml"), text);
    file.toFile().deleteOnExit();
    return file;
  }

  /**
   * Returns the rig's address for the DB manager, which {@link Command} would otherwise replace.
   */
  public static Command onCluster(Command command) {
    return command.env("KATIB_DB_MANAGER_ADDRESS", "katib-db-manager.kubeflow:6789");
  }

  public static void control(Object... arguments) throws Exception {
    Command.of("rig-control", List.of(arguments)).succeed();
  }

  /** Waits until an experiment's first trial has printed {@code text}, and returns its pod. */
  public static String awaitPod(Experiment experiment, String text) throws Exception {
    Waits.until(() -> assertThat(experiment.result().trials().get(0).log()).contains(text));
    return kubectl(
        "get",
        "pods",
        "-l",
        "katib.kubeflow.org/trial=" + experiment.result().trials().get(0).name(),
        "-ojsonpath={.items[0].metadata.name}");
  }

  /** Evicts a pod of the namespace {@code team}, as a drain does. */
  public static void evict(String pod) throws Exception {
    kubectl(
        "create",
        "--raw",
        "/api/v1/namespaces/team/pods/" + pod + "/eviction",
        "-f",
        file(
            "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \""
                + pod
                + "\"}}"));
  }

  /**
   * Waits until {@code await} tells of a hold-up, and returns it. The experiment is then deleted.
   */
  public static String awaitNote(KatibClient katib, Experiment experiment, String text) {
    List<String> notes = new ArrayList<>();
    experiment.onProgress(
        progress -> {
          notes.addAll(progress.notes());
          if (notes.stream().anyMatch(note -> note.contains(text))) {
            throw new CancellationException();
          }
        });
    try {
      assertThatThrownBy(() -> experiment.await(Duration.ofSeconds(90)))
          .as("%s", notes)
          .isInstanceOf(CancellationException.class);
    } finally {
      katib.delete(experiment.name());
    }
    return String.join("\n", notes);
  }
}
