package io.katib4j.benchmarks;

import io.katib4j.examples.Digits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.util.List;

/**
 * One search on the rig, by either side's jars. It prints seconds. The arguments are its kind, a
 * name and the number of nodes.
 */
public final class OnCluster {
  private static final int WAIT_SECONDS = 40;

  private OnCluster() {}

  public static void main(String[] args) {
    TuneSpec.Builder spec =
        TuneSpec.builder(args[1])
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .algorithm(Algorithm.random().seed(1));
    try (KatibClient katib =
        KatibClient.connect(ClusterOptions.builder().context("editor").build())) {
      katib.clean();
      System.out.println(
          args[0].equals("spread")
              ? spread(katib, spec, Integer.parseInt(args[2]))
              : firstReports(katib, spec));
      katib.delete(args[1]);
    }
  }

  /** Two trials for each node, each of which asks for most of one, and waits. */
  private static String spread(KatibClient katib, TuneSpec.Builder spec, int nodes) {
    long start = System.nanoTime();
    katib
        .tune(
            spec.cpu(Runtime.getRuntime().availableProcessors() * 0.55)
                .maxTrials(2 * nodes)
                .parallelTrials(nodes)
                .build(),
            trial -> {
              Thread.sleep(WAIT_SECONDS * 1000);
              trial.reportMetric("loss", 1);
            })
        .quiet()
        .await()
        .best();
    return Double.toString((double) (System.nanoTime() - start) / 1e9);
  }

  /** Each trial reports the time after one epoch, and ends. All nodes have this machine's clock. */
  private static String firstReports(KatibClient katib, TuneSpec.Builder spec) {
    double start = (double) System.currentTimeMillis() / 1e3;
    List<TrialResult> trials =
        katib
            .tune(
                spec.maxTrials(4).build(),
                trial -> {
                  Digits.network(0.01, 16, "relu").fit(Digits.training());
                  trial.reportMetric("loss", (double) System.currentTimeMillis() / 1e3 - start);
                })
            .quiet()
            .await()
            .trials();
    return trials.get(0).objective()
        + " "
        + (trials.get(3).objective() - trials.get(0).objective()) / 3;
  }
}
