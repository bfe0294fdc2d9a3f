package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.Objective;
import io.katib4j.examples.Digits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The pool beside Katib, {@code local()} and Optuna's workers, on a rig of several nodes. The
 * arguments are a folder to work in, the number of nodes, and the address of a PostgreSQL database.
 */
public final class ClusterBenchmarks {
  private static final int WAIT_SECONDS = 20;
  private static final Objective EMPTY = trial -> trial.reportMetric("loss", now());

  private ClusterBenchmarks() {}

  public static void main(String[] args) throws Exception {
    int nodes = Integer.parseInt(args[1]);
    Measure.row("Figure", "The pool", "Beside", "Ratio");
    Measure.row("---", "---", "---", "---");
    try (KatibClient pool = connect(false);
        KatibClient local = KatibClient.local(Files.createTempDirectory(Path.of(args[0]), "h"))) {
      if (Measure.isWanted("empty")) {
        emptyTrials(pool, args[2]);
      }
      if (Measure.isWanted("DL4J")) {
        // Only the longer search makes an archive of its classes.
        dl4jTrials(pool, local, 6);
        dl4jTrials(pool, local, 24);
      }
      if (Measure.isWanted("waiting")) {
        row(
            2 * nodes + " waiting trials on " + nodes + " nodes, beside one node",
            waiting(pool, nodes, nodes),
            waiting(pool, nodes, 1));
      }
    }
  }

  private static void emptyTrials(KatibClient pool, String database) throws Exception {
    try (KatibClient katib = connect(true)) {
      double onKatib = pace(katib, spec("katib", 12, 2), EMPTY);
      double reused = pace(pool, spec("reused", 2_000, 2).reuseJvms(true), EMPTY);
      row("One more empty trial with `reuseJvms`, beside Katib", reused, onKatib);
      row(
          "The same beside Optuna's workers on PostgreSQL",
          reused,
          Double.parseDouble(Measure.python("workers.py", database, 2, 200)));
      row("In a fresh JVM, beside Katib", pace(pool, spec("fresh", 60, 2), EMPTY), onKatib);
    }
  }

  private static void dl4jTrials(KatibClient pool, KatibClient local, int trials) {
    Objective epoch =
        trial -> {
          Digits.network(0.01, 16, "relu").fit(Digits.training());
          trial.reportMetric("loss", now());
        };
    TuneSpec.Builder spec = spec("dl4j-" + trials, trials, 1).cpu(2).memory("2Gi");
    row(
        "From one of " + trials + " DL4J trials' reports to the next, beside `local()`",
        pace(pool, spec, epoch),
        pace(local, spec, epoch));
  }

  private static KatibClient connect(boolean katib) {
    return KatibClient.connect(ClusterOptions.builder().context("editor").katib(katib).build());
  }

  private static TuneSpec.Builder spec(String name, int trials, int parallel) {
    return TuneSpec.builder(name)
        .parameter("x", Search.uniform(0, 1))
        .minimize("loss")
        .algorithm(Algorithm.random().seed(1))
        .cpu(0.25)
        .memory("512Mi")
        .maxTrials(trials)
        .parallelTrials(parallel);
  }

  /** All nodes have this machine's clock. */
  private static double now() {
    return (double) System.currentTimeMillis() / 1e3;
  }

  /** Returns the seconds from one trial's report to the next, once every worker has had a trial. */
  private static double pace(KatibClient client, TuneSpec.Builder builder, Objective objective) {
    double[] times = times(client, builder, objective);
    int first = Math.max(1, times.length / 6);
    return (times[times.length - 1] - times[first]) / (times.length - 1 - first);
  }

  /**
   * Each trial asks for most of a node. Returns the seconds from the first's start to the last's
   * end.
   */
  private static double waiting(KatibClient pool, int nodes, int parallel) {
    double[] starts =
        times(
            pool,
            spec("waiting", 2 * nodes, parallel)
                .cpu(Runtime.getRuntime().availableProcessors() * 0.55),
            trial -> {
              trial.reportMetric("loss", now());
              Thread.sleep(WAIT_SECONDS * 1000L);
            });
    return starts[starts.length - 1] - starts[0] + WAIT_SECONDS;
  }

  private static double[] times(KatibClient client, TuneSpec.Builder builder, Objective objective) {
    TuneSpec spec = builder.build();
    double[] times =
        client.tune(spec, objective).quiet().await().trials().stream()
            .mapToDouble(TrialResult::objective)
            .sorted()
            .toArray();
    client.delete(spec.name());
    return times;
  }

  private static void row(String figure, double ours, double peer) {
    Measure.row(figure, digits(ours) + " s", digits(peer) + " s", digits(ours / peer));
  }
}
