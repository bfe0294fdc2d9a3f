package io.katib4j.tune.internal.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.ManifestProblem;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManifestTest {
  private static final String BASE =
      """
      apiVersion: kubeflow.org/v1beta1
      kind: Experiment
      metadata: {name: a}
      spec:
        maxTrialCount: 4
        objective: {type: minimize, objectiveMetricName: loss}
        algorithm: {algorithmName: random}
        metricsCollectorSpec: {collector: {kind: StdOut}}
        parameters:
          - {name: x, parameterType: double, feasibleSpace: {min: "0.001", max: "0.01"}}
        trialTemplate:
          primaryContainerName: main
          trialParameters: [{name: x, reference: x}]
          trialSpec:
            apiVersion: batch/v1
            kind: Job
            spec:
              template:
                spec:
                  restartPolicy: Never
                  containers:
                    - name: main
                      image: train:1
                      env: [{name: X, value: "@X"}]
                      command: [train]
      """;
  private static final String POD =
      "template: {spec: {restartPolicy: Never, containers: [{name: main, image: a, command: [train,"
          + " '@X'], env: [ENV]}]}}";
  private static final String RANGE = "double, feasibleSpace: {min: \"0.001\", max: \"0.01\"}";

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '~',
      textBlock =
          """
          [/bin/sh, -c, "cd /app && train"] => error: is a script
          [bash, -lc, "train --fast"] => error: is a script
          [python3, -u, -c, "import a; a.run()"] => error: is a script
          [train, "a; b"] => error: holds ;
          [train, "--url=a?b&c"] => error: holds &
          [train, "--shape=(1,2)"] => error: holds (
          [train, "--name=two words"] => error: split at its spaces
          [train, "it's"] => error: quote open
          [train, '{"a":1}'] => error: loses its quotes
          [train, "#1"] => error: holds #
          [java, -cp, "/app/*", Main] => error: many jars
          [train, --tag, ""] => warning: is dropped
          [sh, -c, "train; echo done"] => error: output of the last
          [sh, -c, "train || true"] => error: output of the last
          [sh, -c, "train @X; upload"] => warning: output of the last
          [sh, -c, "train\\n"] => error: a line break
          [sh, -c, "train;"] => error: ends with ;
          [sh, -c, "train # fast"] => error: a comment
          [sh, -c, "exec train"] => error: ends the shell
          [sh, -c, 'train $0', a] => error: pasted onto
          [sh, -c, "cd /app; prepare && train @X | tee log"] => none
          [bash, -c, "(train @X; echo done)"] => none
          [sh, -c, "train @X > log; cat log"] => none
          [sh, -c, "# it's fast\\ntrain 'a; b'"] => none
          [train, "--rate @X", "--name='a b'", "$(HOME)", "2>&1"] => none
          ["cd /app && train"] => none
          [/bin/sh, -c, ./train.sh] => none
          [java, -cp, "/app/*:/lib/*", Main] => none
          """)
  void aSidecarsShellChangesCommands(String command, String verdict) {
    expect(verdict, "[train]", command);
    expect(
        "none",
        "[train]",
        command,
        "StdOut",
        "Push",
        "  template:",
        "  backoffLimit: 0\n        template:");
  }

  @Test
  void choicesPassThroughTheShellToo() {
    String choices = "categorical, feasibleSpace: {list: [a, b c]}";
    expect("error: \"--x=b c\"", RANGE, choices, "[train]", "[train, \"--x=@X\"]");
    expect("none", RANGE, choices, "[train]", "[train, \"--x='@X'\"]");
    expect("warning: holds ;", "command: [train]", "args: [\"--x=a;b\"]");
    expect("none", "StdOut", "File", "[train]", "[sh, -c, \"train; echo done\"]");
  }

  @Test
  void theGridIsCountedAsKatibDoesUnlessOurServiceSuggests() {
    String step = "\"0.01\", step: \"0.001\"";
    expect("error: has 9 points", "random", "grid", "\"0.01\"", step, "Count: 4", "Count: 10");
    expect(
        "warning: loses the last value",
        "random",
        "grid",
        "\"0.01\"",
        step,
        "Count: 4",
        "Count: 9");
    expect(
        "none",
        "random",
        "grid",
        "\"0.01\"",
        step.replace("0.01", "0.0105"),
        "Count: 4",
        "Count: 10");
    expect(
        "none",
        "random",
        "grid",
        "\"0.01\"",
        step,
        "Count: 4",
        "Count: 10",
        "{name: a}",
        "{name: a, annotations: {katib4j.io/service: katib4j}}");
  }

  @Test
  void stockServicesHang() {
    String hyperband =
        "hyperband, algorithmSettings: [{name: resource_name, value: x}, {name: r_l, value:"
            + " \"3\"}]";
    expect("none", "random", hyperband);
    expect("error: Lower maxTrialCount to 4", "random", hyperband, "Count: 4", "Count: 5");
    expect(
        "error: whole numbers",
        "random",
        hyperband,
        RANGE,
        "discrete, feasibleSpace: {list: [\"0.5\"]}");
    expect(
        "none",
        "random",
        hyperband,
        "Count: 4",
        "Count: 5",
        "{name: a}",
        "{name: a, annotations: {katib4j.io/service: katib4j}}");
    expect(
        "error: n_initial_points is 0",
        "random",
        "bayesianoptimization, algorithmSettings: [{name: n_initial_points, value: \"0\"}]");
    expect("error: nasConfig", "random", "darts");
  }

  @Test
  void theFilterMustReadTheMetrics() {
    String filter = "StdOut}, source: {filter: {metricsFormat: ['(?:[(] )?([a-z/]+)=(\\S+)']}}";
    expect("error: default filter", "loss", "val/loss");
    expect("warning: this metric", "loss", "loss, additionalMetricNames: [f1.macro]");
    expect("none", "loss", "val/loss", "StdOut}", filter);
    expect("error: first group", "loss", "f1", "StdOut}", filter);
    expect("none", "loss", "val/loss", "StdOut", "TensorFlowEvent");
    expect(
        "none", "loss", "val/loss", "StdOut}", "File}, source: {fileSystemPath: {format: JSON}}");
  }

  @Test
  void placeholdersAreNoNames() {
    for (String image :
        List.of(
            "<registry>/a", "${REGISTRY}/a", "YOUR_IMAGE", "a/b:{{tag}}", "https://a.io/b", "a:")) {
      expect("error: image reference", "train:1", "'" + image + "'");
    }
    for (String image :
        List.of(
            "localhost:5000/a_b/c--d:V1.0", "Reg.io/a@sha256:" + "0".repeat(64), "a:@X", "@X")) {
      expect("none", "train:1", "'" + image + "'");
    }
    expect("error: metadata.namespace", "{name: a}", "{name: a, namespace: <yours>}");
    expect(
        "error: claimName",
        "Never",
        "Never\n            volumes: [{name: v, persistentVolumeClaim: {claimName: YOUR_CLAIM}}]");
  }

  @Test
  void pushedRetriesMerge() {
    expect("warning: backoffLimit is missing", "StdOut", "Push");
    expect(
        "warning: backoffLimit is 2",
        "StdOut",
        "Push",
        "  template:",
        "  backoffLimit: 2\n        template:");
    expect(
        "warning: is Ignore",
        "StdOut",
        "Push",
        "  template:",
        "  backoffLimit: 0\n        template:",
        "backoffLimit",
        "podFailurePolicy: {rules: [{action: Ignore}]}\n        backoffLimit");
    expect(
        "warning: a replica that fails",
        "StdOut",
        "Push",
        "batch/v1",
        "kubeflow.org/v1",
        "kind: Job",
        "kind: TFJob",
        "Never",
        "OnFailure");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '~',
      textBlock =
          """
          Job => parallelism: 2, completionMode: Indexed, completions: 2, POD => none
          Job => parallelism: 2, POD => warning: completionMode to Indexed
          PyTorchJob => pytorchReplicaSpecs: {Master: {POD}, Worker: {POD}} => none
          TFJob => tfReplicaSpecs: {Worker: {replicas: 2, POD}} => none
          XGBoostJob => xgbReplicaSpecs: {Master: {POD}, Worker: {replicas: 3, POD}} => none
          MPIJob => mpiReplicaSpecs: {Launcher: {POD}, Worker: {replicas: 2, POD}} => none
          TrainJob => trainer: {numNodes: 2, args: ["@X"], env: [ENV]} => none
          """)
  void pushedPodsMergeOnlyIfTheyHaveNoRanks(String kind, String job, String expected) {
    String setting = "{name: KATIB4J_FIRST_RANK_ONLY, value: 'true'}";
    expect(expected, workload("Push", kind, job, "{name: A}"));
    expect(expected, workload("Push", kind, job, setting));
    expect("none", workload("Push", kind, job, setting.replace("true", "false")));
  }

  @Test
  void ranksMergeOnlyWhereSeveralAreHeard() {
    String env = "{name: A}";
    String pair = "pytorchReplicaSpecs: {Master: {POD}, Worker: {POD}}";
    expect("none", workload("StdOut", "PyTorchJob", pair, env));
    expect(
        "none",
        workload("Push", "MPIJob", "mpiReplicaSpecs: {Launcher: {POD}, Worker: {POD}}", env));
    expect("none", workload("Push", "Job", "parallelism: 2, completions: 1, POD", env));
    expect("warning: primaryPodLabels", workload("StdOut", "Job", "parallelism: 2, POD", env));
  }

  @Test
  void aJobSetCountsItsJobsAndTheirPods() {
    String env = "{name: KATIB4J_FIRST_RANK_ONLY, value: 'true'}";
    String pods = "replicatedJobs: [{template: {spec: {parallelism: 2, POD}}}]";
    String jobs = "replicatedJobs: [{replicas: 2, template: {spec: {POD}}}]";
    assertThat(problems(workload("Push", "JobSet", pods, "{name: A}")).toString())
        .doesNotContain("several ranks");
    assertThat(problems(workload("Push", "JobSet", jobs, env)).toString())
        .contains("set KATIB4J_RANK");
  }

  /** Returns the edits that put another workload in the base's place. */
  private static String[] workload(String collector, String kind, String job, String env) {
    String version =
        switch (kind) {
          case "Job" -> "batch/v1";
          case "JobSet" -> "jobset.x-k8s.io/v1alpha2";
          case "TrainJob" -> "trainer.kubeflow.org/v1alpha1";
          default -> "kubeflow.org/v1";
        };
    String spec =
        (kind.equals("Job") ? "backoffLimit: 0, " : "")
            + job.replace("POD", POD).replace("ENV", env);
    return new String[] {
      "StdOut",
      collector,
      BASE.substring(BASE.indexOf("trialSpec:")),
      "trialSpec: {apiVersion: %s, kind: %s, spec: {%s}}".formatted(version, kind, spec)
    };
  }

  @Test
  void istioAndStockKindsAreCheckedOnAnyWorkload() {
    String optOut = "metadata: {annotations: {sidecar.istio.io/inject: 'false'}}";
    expect(
        "warning: from the pod template",
        "batch/v1",
        "kubeflow.org/v1",
        "kind: Job",
        "kind: TFJob\n      " + optOut);
    expect(
        "none",
        "batch/v1",
        "kubeflow.org/v1",
        "kind: Job",
        "kind: TFJob",
        "  template:",
        "  template:\n          " + optOut);
    expect(
        "warning: trialResources", "batch/v1", "kubeflow.org/v2beta1", "kind: Job", "kind: MPIJob");
    expect("warning: stock install lacks it", "StdOut", "PrometheusMetric");
  }

  /** Edits the base by pairs of old and new text, and expects "none" or "SEVERITY: TEXT". */
  private static void expect(String verdict, String... edits) {
    List<ManifestProblem> problems = problems(edits);
    if (verdict.equals("none")) {
      assertThat(problems).isEmpty();
    } else {
      assertThat(problems).singleElement().asString().contains(verdict.split(": ", 2));
    }
  }

  private static List<ManifestProblem> problems(String... edits) {
    String yaml = BASE;
    for (int i = 0; i < edits.length; i += 2) {
      assertThat(yaml).contains(edits[i]);
      yaml = yaml.replace(edits[i], edits[i + 1]);
    }
    return Manifest.read(yaml.replace("@X", "${trialParameters.x}")).problems();
  }
}
