package io.katib4j.benchmarks;

import io.katib4j.Objective;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A whole process that runs one experiment. Its arguments are {@code empty} or {@code xgboost};
 * {@code fresh}, {@code reused} or {@code inProcess}; the number of trials; and a folder. Of
 * several empty trials it prints the milliseconds from one to the next.
 */
public final class OneExperiment {
  private OneExperiment() {}

  public static void main(String[] args) throws IOException {
    boolean empty = args[0].equals("empty");
    int trials = Integer.parseInt(args[2]);
    TuneSpec.Builder spec = TuneSpec.builder(args[0]).minimize("loss").maxTrials(trials);
    if (empty) {
      spec.parameter("x", Search.uniform(0, 1))
          .algorithm(Algorithm.random().seed(1))
          .parallelTrials(1);
    } else {
      // A grid gives every side the same work, whatever its samplers draw.
      spec.parameter("max_depth", Search.integer(2, 6))
          .parameter("eta", Search.choice(0.03, 0.1, 0.3))
          .algorithm(Algorithm.grid())
          .parallelTrials(2);
    }
    if (args[1].equals("reused")) {
      spec.reuseJvms(true);
    }
    Objective objective =
        empty
            ? trial -> trial.reportMetric("loss", (double) System.currentTimeMillis())
            : new CrossValidation();
    try (KatibClient katib = client(args[1], args[3])) {
      List<TrialResult> all = succeed(katib, spec.build(), objective, trials);
      if (empty && trials > 1) {
        System.out.println(
            (all.get(trials - 1).objective() - all.get(0).objective()) / (trials - 1));
      }
    }
  }

  /** Returns the client for {@code inProcess}, or else a local one with a new store in a folder. */
  static KatibClient client(String mode, String folder) throws IOException {
    return mode.equals("inProcess")
        ? KatibClient.inProcess()
        : KatibClient.local(Files.createTempDirectory(Path.of(folder), "store"));
  }

  /** Runs an objective once. It must report {@code loss}. */
  static TrialResult oneTrial(KatibClient katib, Objective objective) {
    TuneSpec.Builder spec = TuneSpec.builder("one").parameter("x", Search.uniform(0, 1));
    return succeed(katib, spec.minimize("loss").maxTrials(1).build(), objective, 1).get(0);
  }

  private static List<TrialResult> succeed(
      KatibClient katib, TuneSpec spec, Objective objective, int trials) {
    ExperimentResult result = katib.tune(spec, objective).quiet().await();
    if (result.trials().stream().filter(trial -> trial.state() == TrialState.SUCCEEDED).count()
        != trials) {
      throw new IllegalStateException("Not all " + trials + " trials succeeded:\n" + result);
    }
    return result.trials();
  }
}
