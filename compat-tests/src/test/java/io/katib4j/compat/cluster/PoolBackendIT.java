package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The contract in a pool, on a cluster with no Katib, for a user with only the edit role. */
@Tag("rig")
@Tag("no-katib")
@Execution(ExecutionMode.CONCURRENT)
class PoolBackendIT extends BackendContract {
  @Override
  protected KatibClient connect() throws Exception {
    assertThat(Rig.kubectl("get", "crds")).isEmpty();
    return KatibClient.connect(Rig.as("plain").build());
  }

  @Override
  protected void discard(String name) throws Exception {
    Rig.kubectl("delete", "configmap", name + "-katib4j", "-nplain", "--ignore-not-found");
  }

  @Override
  protected Path gate(Path folder) {
    return Path.of("/tmp/gate");
  }

  @Override
  protected void open(Experiment experiment, int trial, Path gate) throws Exception {
    // Each attempt reports before it waits, and a worker removes what was there before it.
    Waits.until(
        () ->
            assertThat(experiment.result().trials().get(trial).history("loss"))
                .hasSizeGreaterThan(trial));
    Rig.kubectl("exec", "-nplain", workers(experiment).get(0), "--", "touch", gate);
  }

  @Override
  protected void assertNothingRuns(Experiment experiment) throws Exception {
    assertThat(Rig.poolPods("plain", experiment.name(), "")).isEmpty();
  }

  @Test
  void reusedJvmsSearchAsInProcessAndLeaveNoPod() throws Exception {
    TuneSpec spec =
        spec("reused", 30)
            .algorithm(Algorithm.tpe().seed(5))
            .additionalMetrics("pid")
            .reuseJvms(true)
            .build();
    Objective objective =
        trial ->
            trial.reportMetrics(
                Map.of(
                    "loss",
                    Math.abs(trial.getDouble("x") - 0.3),
                    "pid",
                    ProcessHandle.current().pid()));

    Experiment experiment = katib.tune(spec, objective);
    assertThat(Rig.kubectl("get", "pods", "-nplain", "-lkatib4j.io/pool=reused", "-oyaml"))
        .contains("automountServiceAccountToken: false")
        .doesNotContain("serviceAccountToken:");
    List<TrialResult> trials = experiment.await().trials();

    try (KatibClient here = KatibClient.inProcess()) {
      assertThat(trials)
          .map(TrialResult::parameters)
          .isEqualTo(
              here.tune(spec, objective).quiet().await().trials().stream()
                  .map(TrialResult::parameters)
                  .toList());
    }
    assertThat(trials.stream().map(trial -> trial.metrics().get("pid")).distinct()).hasSize(1);
    Waits.until(
        () ->
            assertThat(Rig.kubectl("get", "pods,jobs", "-nplain", "-lkatib4j.io/pool=reused"))
                .isEmpty());
  }

  @Tag("slow")
  @Test
  void aChangeOfBudgetKeepsTheRunningTrialAndChangesTheWorkers() throws Exception {
    Experiment experiment =
        katib.tune(
            spec("resized", 4).additionalMetrics("attempt").build(),
            trial -> {
              System.out.println("waiting");
              while (!Files.exists(Path.of("/tmp/gate"))) {
                Thread.sleep(50);
              }
              Files.delete(Path.of("/tmp/gate"));
              trial.reportMetrics(Map.of("loss", 1, "attempt", trial.attempt()));
            });
    awaitWaiting(experiment, 0);
    List<String> first = workers(experiment);

    experiment.setParallelTrials(2);
    awaitWaiting(experiment, 1);
    assertThat(workers(experiment)).hasSize(2).containsAll(first);

    experiment.setParallelTrials(1).setMaxTrials(3);
    for (String worker : workers(experiment)) {
      Rig.kubectl("exec", "-nplain", worker, "--", "touch", "/tmp/gate");
    }
    awaitWaiting(experiment, 2);
    Waits.until(() -> assertThat(workers(experiment)).hasSize(1));
    Rig.kubectl("exec", "-nplain", workers(experiment).get(0), "--", "touch", "/tmp/gate");

    assertThat(experiment.await().trials())
        .map(trial -> trial.metrics().get("attempt"))
        .containsExactly(1.0, 1.0, 1.0);
  }

  @Tag("slow")
  @Test
  void theCommandLineTunesGoesOnAndHandsOnTheWinner(@TempDir Path folder) throws Exception {
    String script = "echo größe; echo loss=$0; echo $0 >$KATIB4J_OUTPUT/model";
    Path file =
        Files.writeString(
            folder.resolve("search.yaml"),
            """
            name: shell
            command: [sh, -c, '%s', '${trialParameters.x}']
            parameters: {x: {choice: [3, 1, 2]}}
            minimize: loss
            algorithm: grid
            env: {TOKEN: not-for-viewers}
            cpu: 0.05
            memory: 384Mi
            maxTrials: 1
            """
                .formatted(script));

    assertThat(cli("tune", "-f", file, "--continue").err())
        .contains("shell runs in a pool of worker pods, as the cluster has no Katib.");
    assertThat(cli("tune", "-f", file, "--continue", "--max-trials", 3, "--pool").out())
        .contains("loss=1");
    assertThat(cli("list").out()).containsPattern("shell +SUCCEEDED +3/3");
    assertThat(cli("logs", "shell", "best", "-f").out()).contains("größe\nloss=1\n");
    assertThat(cli("show", "shell", "--events").out())
        .contains("shell-t3 SUCCEEDED", "Job shell-katib4j-workers");
    cli("best", "shell", "--copy-to", folder.resolve("won"));
    assertThat(folder.resolve("won/model")).hasContent("1");
    assertThat(Rig.kubectl("get", "configmap", "shell-katib4j", "-nplain", "-oyaml"))
        .doesNotContain("not-for-viewers", "KATIB4J_OUTPUT/model");

    cli("delete", "shell", "--yes");
    assertThat(Rig.kubectl("get", "all,configmaps,secrets", "-nplain", "-lkatib4j.io/pool=shell"))
        .isEmpty();
  }

  private static Command cli(Object... words) throws Exception {
    return Command.java("-jar", Checkout.CLI, "--context", "plain", List.of(words)).succeed();
  }

  private static void awaitWaiting(Experiment experiment, int trial) {
    Waits.until(
        () -> assertThat(experiment.result().trials().get(trial).log()).contains("waiting"));
  }

  private static List<String> workers(Experiment experiment) throws Exception {
    return Rig.poolPods("plain", experiment.name(), ",katib4j.io/works-for");
  }
}
