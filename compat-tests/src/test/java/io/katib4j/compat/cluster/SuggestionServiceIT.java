package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.Objective;
import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.ResumePolicy;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Our engine as an experiment's suggestion service, for a user with only kubeflow-edit's rights.
 */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class SuggestionServiceIT {
  private static final Objective BOWL =
      trial -> {
        trial.reportMetric("epoch", -1);
        trial.reportMetric(
            "loss",
            Math.abs(Math.log10(trial.getDouble("lr")) + 2)
                + trial.getDouble("x")
                + 1.0 / trial.getInt("batch"));
      };

  private final KatibClient katib = KatibClient.connect(Rig.editor().build());

  @AfterEach
  void close() {
    katib.close();
  }

  @Test
  void itSearchesAsInProcessAcrossItsOwnDeathAndKatibHoldsTheRealValues() throws Exception {
    TuneSpec spec =
        mixed("real", 5)
            .algorithm(Algorithm.named("multivariate-tpe").setting("n_startup_trials", 2).seed(4))
            .tryFirst(Map.of("x", 0.9, "lr", 0.49, "batch", 32, "opt", "adam w"))
            .build();
    Experiment experiment = katib.tune(spec, BOWL);
    JsonNode pod = Rig.get("job", "real-katib4j").at("/spec/template/spec");
    assertThat(pod.path("automountServiceAccountToken").asBoolean(true)).isFalse();
    assertThat(Rig.kubectl("exec", "job/real-katib4j", "--", "sh", "-c", "ls -l /proc/1/fd"))
        .contains("katib4j-tune")
        .doesNotContain("classes.jar", "trial.jar");
    Waits.until(() -> assertThat(experiment.suggestions()).hasSizeGreaterThan(1));
    Rig.kubectl("delete", "pods", "-l", "katib.kubeflow.org/suggestion=real");
    Rig.kubectl("wait", "experiment/real", "--for=condition=Succeeded", "--timeout=240s");

    ExperimentResult result = experiment.result();
    assertThat(experiment.suggestions()).isEqualTo(inProcess(spec));
    assertThat(result.trials())
        .hasSize(5)
        .allMatch(
            trial ->
                trial.name().startsWith("real-t" + trial.number() + "-")
                    && trial.state() == TrialState.SUCCEEDED);
    assertThat(
            Rig.kubectl(
                "get",
                "trial",
                result.trials().get(0).name(),
                "-ojsonpath={.spec.parameterAssignments[*].value}"))
        .isEqualTo("0.9 0.49 32 adam w");
    JsonNode python = new ObjectMapper().readTree(python("python_sdk.py", "real"));
    assertThat(python.get("trial").asText()).isEqualTo(result.best().name());
    assertThat(python.get("parameters"))
        .isEqualTo(new ObjectMapper().valueToTree(result.best().parameters()));
    // Katib's UI puts every other row in the objective's column.
    assertThat(python.get("metrics"))
        .extracting(JsonNode::asText)
        .containsExactly("katib4j-step", "loss");
    // The pod goes with no client. Its Service and Secret need one, or the Experiment's deletion.
    awaitNoneLeft("real", "deployments,replicasets,pods");
    experiment.await();
    awaitNothingLeft("real");

    assertThat(result.best().history("epoch")).hasSize(1);
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "auto",
        "random",
        "grid",
        "sobol",
        "tpe",
        "cmaes",
        "bayesianoptimization",
        "hyperband"
      })
  void everyAlgorithmTriesTheSamePointsAsInProcess(String name) {
    Algorithm algorithm = Algorithm.named(name).seed(2);
    TuneSpec spec =
        TuneSpec.builder("same-" + name)
            .parameter("x", Search.uniform(0, 1, 0.01))
            .parameter("lr", Search.logUniform(1e-4, 1, 1e-4))
            .parameter("batch", Search.integer(1, 9))
            .minimize("loss")
            .cpu(0.05)
            .memory("384Mi")
            .jvmOptions("-XX:TieredStopAtLevel=1")
            .maxTrials(12)
            .algorithm(
                name.equals("hyperband")
                    ? algorithm.setting("r_l", 9).setting("resource_name", "batch")
                    : algorithm)
            .build();
    Experiment experiment = katib.tune(spec, BOWL);
    assertThat(experiment.await().state()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(experiment.suggestions()).isEqualTo(inProcess(spec));
  }

  @Tag("slow")
  @Test
  void aFiniteSpaceEndsWithNoClient() throws Exception {
    Experiment experiment =
        katib.tune(
            TuneSpec.builder("finite")
                .parameter("x", Search.choice(1, 2))
                .minimize("loss")
                .cpu(0.05)
                .memory("384Mi")
                .maxTrials(9)
                .parallelTrials(3)
                .build(),
            BackendContract::reportX);
    Rig.kubectl("wait", "experiment/finite", "--for=condition=Succeeded", "--timeout=240s");
    assertThat(experiment.result().trials())
        .extracting(TrialResult::objective)
        .containsExactlyInAnyOrder(1.0, 2.0);
    assertThat(experiment.result().message()).contains("every point");
  }

  @Tag("slow")
  @Test
  void theTimeBudgetHoldsWithNoClient() throws Exception {
    Experiment experiment =
        katib.tune(
            Rig.spec("timed", 50).timeBudget(Duration.ofSeconds(1)).build(),
            BackendContract::reportX);
    awaitRefusal("timed", "time budget");
    Waits.until(
        () ->
            assertThat(
                    Rig.kubectl(
                        "get", "pods", "-l", "katib.kubeflow.org/suggestion=timed", "-oname"))
                .isEmpty());
    ExperimentResult result = experiment.await();
    assertThat(result.state()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(result.trials()).hasSize(1);

    experiment.setTimeBudget(Duration.ofHours(1)).setMaxTrials(3);
    Waits.until(
        () ->
            assertThat(Rig.get("experiment", "timed").at("/status/trialsSucceeded").asInt())
                .isEqualTo(3));
    Rig.kubectl("delete", "experiment", "timed");
    awaitNothingLeft("timed");
  }

  @Test
  @Tag("slow")
  void patienceHoldsWithNoClient() throws Exception {
    Experiment experiment =
        katib.tune(
            Rig.spec("patient", 50).patience(2).build(), trial -> trial.reportMetric("loss", 1));

    awaitRefusal("patient", "patience");
    assertThat(experiment.await().trials()).hasSize(3);
  }

  @Test
  @Tag("slow")
  void theEndAfterRepeatedFailuresHoldsWithNoClient() throws Exception {
    Experiment experiment =
        katib.tune(
            Rig.spec("hopeless", 50).parallelTrials(2).jvmOptions("-XX:+NoSuchOption").build(),
            BackendContract::reportX);
    awaitRefusal("hopeless", "Every trial failed");
    ExperimentResult result = experiment.await();
    assertThat(result.state()).isEqualTo(ExperimentState.FAILED);
    assertThat(result.trials()).hasSizeBetween(8, 9);
    Rig.kubectl("wait", "experiment/hopeless", "--for=condition=Failed", "--timeout=60s");
    // The Service and the Secret go at the first look after Katib has ended it too.
    experiment.await();
    awaitNothingLeft("hopeless");
  }

  @Test
  @Tag("slow")
  void awaitPutsOursBackInThePlaceOfKatibs() throws Exception {
    TuneSpec spec = Rig.spec("usurped", 3).build();
    Experiment experiment =
        katib.tune(
            spec,
            trial -> {
              System.out.println("training");
              while (trial.name().contains("-t1-") && !Files.exists(Path.of("/tmp/go"))) {
                Thread.sleep(100);
              }
              BackendContract.reportX(trial);
            });
    String pod = Rig.awaitPod(experiment, "training");
    Rig.kubectl("delete", "deployment,service", "usurped-random");
    Rig.kubectl("annotate", "suggestion", "usurped", "look=again");
    Waits.until(
        () -> assertThat(Rig.get("deployment", "usurped-random").toString()).contains("goptuna"));
    List<String> notes = new CopyOnWriteArrayList<>();
    CompletableFuture<ExperimentResult> waiting =
        CompletableFuture.supplyAsync(
            experiment.onProgress(progress -> notes.addAll(progress.notes()))::await);
    Waits.until(() -> assertThat(notes).anyMatch(note -> note.contains("Katib had put its own")));
    Rig.kubectl("exec", pod, "--", "touch", "/tmp/go");
    assertThat(waiting.get().trials())
        .extracting(TrialResult::parameters)
        .isEqualTo(inProcess(spec, BackendContract::reportX));
    awaitNothingLeft("usurped");
  }

  @Test
  @Tag("slow")
  void aLargerBudgetBringsItBackAfterKatibHasRemovedIt() throws Exception {
    try (KatibClient resuming =
        KatibClient.connect(Rig.editor().resumePolicy(ResumePolicy.FROM_VOLUME).build())) {
      Experiment experiment = resuming.tune(Rig.spec("again", 1).build(), BackendContract::reportX);
      experiment.await();
      assertThat(experiment.setMaxTrials(2).await().trials())
          .extracting(TrialResult::parameters)
          .isEqualTo(inProcess(Rig.spec("again", 2).build(), BackendContract::reportX));
      resuming.delete("again");
      assertThat(Rig.kubectl("get", "deployments,services", "-oname")).doesNotContain("/again-");
    }
  }

  @Test
  @Tag("slow")
  void aClientThatDiesWhileStartingLeavesNothing() throws Exception {
    Rig.namespace("doomed");
    try (Command client = Rig.onCluster(Command.main(Checkout.TUNE_PATH, Stuck.class)).start()) {
      Waits.until(
          () ->
              assertThat(Rig.kubectl("get", "deployments", "-n", "doomed", "-oname"))
                  .as(client.err())
                  .isNotEmpty());
    }
    assertThat(Rig.kubectl("get", "experiments", "-n", "doomed", "-oname")).isEmpty();
    Waits.until(
        () ->
            assertThat(
                    Rig.kubectl("get", "deployments,services,jobs,pods", "-n", "doomed", "-oname"))
                .isEmpty());
  }

  @Tag("slow")
  @Test
  void itAnswersAfterTwoThousandTrialsOfTwentyParameters() throws Exception {
    TuneSpec.Builder spec = TuneSpec.builder("long").minimize("loss").cpu(1_000);
    IntStream.range(0, 20).forEach(i -> spec.parameter("x" + i, Search.uniform(0, 1)));
    katib.tune(spec.build(), BOWL);
    String service = "long-bayesianoptimization.team:6789";
    assertThatThrownBy(() -> python("ask_service.py", service, "another"))
        .hasMessageContaining("not of this experiment");
    assertThat(python("ask_service.py", service, Rig.key("long")).lines())
        .hasSize(4)
        .allMatch(line -> line.matches("long-t200[1-4]-\\w+ 20"));
    assertThat(
            Rig.kubectl(
                "get",
                "pods",
                "-l",
                "katib.kubeflow.org/suggestion=long",
                "-ojsonpath={..restartCount}"))
        .isEqualTo("0");
    katib.delete("long");
  }

  /**
   * The rig's multivariate-tpe refuses to run, so the substitute for a parallel tpe is given up.
   */
  @Tag("slow")
  @Test
  void aUserWhoMayNotCreateDeploymentsGetsKatibsService() throws Exception {
    try (KatibClient limited = KatibClient.connect(Rig.as("limited").build())) {
      ExperimentResult result =
          limited
              .tune(
                  Rig.spec("limited", 2)
                      .parameter("n", Search.integer(1, 3))
                      .algorithm(Algorithm.tpe())
                      .parallelTrials(2)
                      .build(),
                  BackendContract::reportX)
              .await();
      assertThat(result.trials())
          .hasSize(2)
          .allMatch(trial -> trial.objective() == trial.getDouble("x") && trial.getInt("n") <= 3);
      JsonNode experiment = Rig.get("experiment", result.name());
      assertThat(experiment.at("/metadata/annotations").path("katib4j.io/service").asText())
          .isEqualTo("katib");
      assertThat(experiment.at("/spec/algorithm").toString()).contains("\"tpe\"", "random_state");
    }
  }

  private static TuneSpec.Builder mixed(String name, int trials) {
    return Rig.spec(name, trials)
        .parameter("lr", Search.logUniform(1e-4, 1))
        .parameter("batch", Search.integer(16, 64, 16))
        .parameter("opt", Search.choice("adam w", "größe"));
  }

  private static List<Map<String, String>> inProcess(TuneSpec spec) {
    return inProcess(spec, BOWL);
  }

  private static List<Map<String, String>> inProcess(TuneSpec spec, Objective objective) {
    try (KatibClient here = KatibClient.inProcess()) {
      return here.tune(spec, objective).quiet().await().trials().stream()
          .map(TrialResult::parameters)
          .toList();
    }
  }

  private static void awaitRefusal(String name, String reason) {
    Waits.until(
        () ->
            assertThat(Rig.kubectl("logs", "-l", "katib.kubeflow.org/suggestion=" + name))
                .contains("The search is over", reason));
  }

  private static void awaitNothingLeft(String name) {
    awaitNoneLeft(name, "deployments,services,secrets,replicasets,pods");
  }

  private static void awaitNoneLeft(String name, String kinds) {
    Waits.until(
        () ->
            assertThat(
                    Rig.kubectl("get", kinds, "-l", "!katib.kubeflow.org/trial", "-oname")
                        .replace("secret/" + name + "-katib4j-seal", ""))
                .doesNotContain("/" + name + "-"));
  }

  private static String python(String script, String... arguments) throws Exception {
    return Command.of(
            Checkout.tool("python/bin/python"),
            Checkout.TEST_CLASSES.resolve(script),
            List.of(arguments))
        .succeed()
        .out();
  }

  /** A client whose service never starts, as the namespace has room for the helper pod alone. */
  static final class Stuck {
    public static void main(String[] args) throws Exception {
      new ProcessBuilder("kubectl", "create", "quota", "one", "-n", "doomed", "--hard=pods=1")
          .inheritIO()
          .start()
          .waitFor();
      KatibClient.connect(ClusterOptions.builder().context("admin").namespace("doomed").build())
          .tune(
              TuneSpec.builder("stuck")
                  .parameter("x", Search.uniform(0, 1))
                  .minimize("loss")
                  .build(),
              trial -> {});
    }
  }
}
