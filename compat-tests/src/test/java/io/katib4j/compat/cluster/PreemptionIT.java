package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Trials whose pods are taken away or die, while no client is connected. */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class PreemptionIT {
  private final KatibClient later = KatibClient.connect(Rig.as("admin").namespace("team").build());

  @AfterEach
  void close() {
    later.close();
  }

  @Test
  void anEvictedTrialGoesOnFromItsCheckpointAndCostsNothing() throws Exception {
    start(Rig.spec("evicted", 1).maxFailedTrials(1), PreemptionIT::train);
    Rig.evict(awaitPod("evicted", 0));

    TrialResult trial = finish("evicted");

    assertThat(trial.history("loss"))
        .extracting(MetricPoint::value)
        .containsExactly(11.0, 12.0, 23.0, 24.0);
    assertThat(trial.log()).contains("attempt 2", "after step 2");
  }

  @Tag("slow")
  @Test
  void oneRanksEvictionRestartsAllAndSpendsNoRetry() throws Exception {
    start(Rig.spec("evicted-rank", 1).workers(2).retries(1), PreemptionIT::train);
    awaitPod("evicted-rank", 0);
    Rig.evict(awaitPod("evicted-rank", 1));

    TrialResult trial = finish("evicted-rank");

    assertThat(trial.history("loss"))
        .extracting(MetricPoint::value)
        .containsExactly(11.0, 12.0, 23.0, 24.0);
    assertThat(trial.log(1)).contains("rank 1 of attempt 2");
  }

  @Tag("slow")
  @Test
  void oneRanksDeathRestartsAllUntilTheRetriesAreSpent() {
    start(
        Rig.spec("dying-rank", 1).workers(2).retries(1),
        trial -> {
          System.out.println("attempt " + trial.attempt());
          Thread.sleep(trial.rank() + trial.attempt() == 2 ? 500 : 600_000);
          Runtime.getRuntime().halt(6 + trial.attempt());
        });

    TrialResult trial = finish("dying-rank");

    assertThat(trial.state()).isEqualTo(TrialState.FAILED);
    assertThat(trial.message()).startsWith("Rank 0: ").contains("exit code 8");
  }

  @Tag("slow")
  @Test
  void workersThatDoNotAllFitAreToldOf() {
    String apart =
        """
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {katib.kubeflow.org/experiment: apart, batch.kubernetes.io/job-completion-index: "0"}
        """;
    try (KatibClient katib = KatibClient.connect(Rig.editor().podPatch(apart).build())) {
      Experiment experiment =
          katib.tune(Rig.spec("apart", 1).workers(2).build(), PreemptionIT::train);
      assertThat(Rig.awaitNote(katib, experiment, "workers can be scheduled"))
          .contains("Only 1 of a trial's 2");
    }
  }

  /** Saves at every second epoch, and on its first attempt hangs after the third. */
  private static void train(Trial trial) throws Exception {
    Path checkpoint = trial.outputDirectory().resolve("epoch");
    int attempt = trial.attempt();
    System.out.println("rank " + trial.rank() + " of attempt " + attempt);
    int from =
        attempt > 1 && trial.rank() == 0 ? Integer.parseInt(Files.readString(checkpoint)) : 0;
    for (int epoch = from + 1; epoch <= 4; epoch++) {
      Thread.sleep(500);
      trial.reportMetric("loss", 10L * attempt + epoch);
      if (epoch % 2 == 0 && trial.rank() == 0) {
        Files.writeString(checkpoint, Integer.toString(epoch));
        trial.checkpoint();
      }
      if (epoch == 3 && attempt == 1) {
        Files.writeString(checkpoint, "half");
        System.out.println("hanging");
        Thread.sleep(600_000);
      }
    }
  }

  private static void start(TuneSpec.Builder spec, Objective objective) {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      katib.tune(spec.build(), objective);
    }
  }

  private static String awaitPod(String experiment, int rank) throws Exception {
    String selector =
        "katib.kubeflow.org/trial,katib.kubeflow.org/experiment="
            + experiment
            + ",batch.kubernetes.io/job-completion-index"
            + (rank == 0 ? "!=1" : "=1");
    Waits.until(() -> assertThat(Rig.kubectl("logs", "-l", selector)).contains("hanging"));
    return Rig.kubectl("get", "pods", "-l", selector, "-ojsonpath={.items[0].metadata.name}");
  }

  private TrialResult finish(String name) {
    return assertThat(later.get(name).await().trials()).singleElement().actual();
  }
}
