package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.katib4j.Trial;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A pool whose client has gone, under {@code run --nodes 2}. */
@Tag("rig")
@Tag("nodes")
@Tag("slow")
class PoolNodesIT {
  private static final String OURS = "katib4j.io/pool=alone";
  private static final String WORKERS = OURS + ",katib4j.io/works-for";
  private static final String DRIVER = OURS + ",!katib4j.io/works-for";

  @Test
  void itOutlivesItsDriverAWorkerAndANode() throws Exception {
    // Its taint keeps the driver and the claim off it.
    String doomed = Command.of("rig-control", "add", "gpu-node").succeed().out().strip();
    ClusterOptions options =
        Rig.editor()
            .katib(false)
            .gpus(1)
            .podPatch(
                """
                spec:
                  affinity:
                    nodeAffinity:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        - {weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}}
                """
                    .formatted(doomed))
            .build();
    try {
      try (KatibClient katib = KatibClient.connect(options)) {
        katib.tune(Rig.spec("alone", 3).build(), PoolNodesIT::train);
      }
      awaitWaiting(1);
      String driver = pods(DRIVER, "{..metadata.name}");
      Rig.kubectl("delete", "pods", "-l", DRIVER, "--force");
      eventually(
          () -> {
            assertThat(pods(DRIVER, "{..metadata.name}")).isNotEqualTo(driver);
            assertThat(Rig.kubectl("logs", "-l", DRIVER)).contains("Serving");
          });

      Rig.evict(pods(WORKERS, "{.items[0].metadata.name}"));
      awaitWaiting(2);
      assertThat(pods(WORKERS, "{..nodeName}")).contains(doomed);
      Rig.control("cut", doomed);
      eventually(() -> assertThat(pods(WORKERS, "{..nodeName}")).isNotEqualTo(doomed));
      Rig.control("reconnect", doomed);

      eventually(() -> assertThat(Rig.kubectl("get", "jobs,pods", "-l", OURS, "-oname")).isEmpty());
    } finally {
      Rig.control("delete", doomed);
    }

    try (KatibClient katib = KatibClient.connect(options)) {
      ExperimentResult result = katib.get("alone").result();
      assertThat(result.state()).isEqualTo(ExperimentState.SUCCEEDED);
      assertThat(result.trials())
          .extracting(TrialResult::state)
          .hasSize(3)
          .containsOnly(TrialState.SUCCEEDED);
      assertThat(result.trials().get(0).history("loss"))
          .extracting(MetricPoint::value)
          .containsExactly(11.0, 12.0, 23.0, 24.0, 35.0, 36.0);
      assertThat(result.trials().get(0).outputDirectory().resolve("epoch")).hasContent("6");
      katib.delete("alone");
    }
  }

  /** The first trial trains two epochs in each of three attempts, and waits in the first two. */
  private static void train(Trial trial) throws Exception {
    Path saved = trial.outputDirectory().resolve("epoch");
    int done = Files.exists(saved) ? Integer.parseInt(Files.readString(saved)) : 0;
    for (int epoch = done + 1; epoch <= done + 2; epoch++) {
      trial.reportMetric("loss", 10L * trial.attempt() + epoch, epoch);
      Files.writeString(saved, Integer.toString(epoch));
      trial.checkpoint();
    }
    if (trial.name().endsWith("-t1") && trial.attempt() < 3) {
      // Checkpoints upload in the background.
      Thread.sleep(3_000);
      System.out.println("waiting in attempt " + trial.attempt());
      Thread.sleep(600_000);
    }
  }

  private static void awaitWaiting(int attempt) {
    eventually(
        () ->
            assertThat(Command.of("kubectl", "logs", "-l", WORKERS).run().out())
                .contains("waiting in attempt " + attempt));
  }

  private static String pods(String labels, String path) throws Exception {
    return Rig.kubectl("get", "pods", "-l", labels, "-ojsonpath=" + path);
  }

  private static void eventually(ThrowingRunnable check) {
    await().atMost(Duration.ofMinutes(3)).pollInterval(Duration.ofSeconds(2)).untilAsserted(check);
  }
}
