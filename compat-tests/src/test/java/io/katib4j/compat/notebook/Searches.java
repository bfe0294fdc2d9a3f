package io.katib4j.compat.notebook;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.Trial;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Searches that are hard to report on. */
final class Searches {
  static final String HOSTILE = "</script><img src=x onerror=alert(1)>\"'<b>&amp;";

  private Searches() {}

  /** Sixty trials of boosted trees that overfit, of which five fail and four diverge. */
  static ExperimentResult messy(KatibClient katib) {
    TuneSpec.Builder spec =
        TuneSpec.builder("messy")
            .parameter("eta", Search.logUniform(0.01, 1))
            .parameter("max_depth", Search.integer(0, 10))
            .parameter("booster", Search.choice("gbtree", "dart"))
            .parameter("rate_drop", Search.uniform(0, 0.5).when("booster", "dart"))
            .parameter("subsample", Search.uniform(0.5, 1))
            .minimize("valid-rmse")
            .algorithm(Algorithm.random().seed(3))
            .maxFailedTrials(60)
            .maxTrials(60);
    for (int i = 0; i < 60; i++) {
      double eta = i % 15 == 1 ? 0.85 + 0.003 * i : 0.01 * Math.pow(70, (i * 0.618) % 1);
      spec.tryFirst(Map.of("eta", eta, "max_depth", i % 12 == 6 ? 0 : 1 + i * 7 % 10));
    }
    return katib.tune(spec.build(), Searches::boost).quiet().await();
  }

  /** Two objectives and a constraint. */
  static ExperimentResult tradeOff(KatibClient katib) {
    TuneSpec spec =
        TuneSpec.builder("trade-off")
            .parameter("trees", Search.integer(10, 500))
            .parameter("depth", Search.integer(1, 8))
            .maximize("auc")
            .minimize("bytes")
            .requireAtMost("millis", 20)
            .algorithm(Algorithm.random().seed(1))
            .maxTrials(50)
            .build();
    return katib
        .tune(
            spec,
            trial -> {
              int trees = trial.getInt("trees");
              int depth = trial.getInt("depth");
              trial.reportMetric("auc", 0.99 - 1 / Math.sqrt(trees + 9.0) - 0.1 / depth);
              trial.reportMetric("bytes", 40.0 * trees * depth * depth);
              trial.reportMetric("millis", 0.01 * trees * depth);
            })
        .quiet()
        .await();
  }

  /** Repeats and a baseline. The search favours the one value that can fail. */
  static ExperimentResult noisy(KatibClient katib) {
    TuneSpec.Builder spec =
        TuneSpec.builder("noisy")
            .parameter("lr", Search.logUniform(0.002, 0.05))
            .parameter("norm", Search.choice("group", "batch"))
            .baseline(Map.of("lr", 0.5, "norm", "batch"))
            .minimize("loss")
            .algorithm(Algorithm.random().seed(2))
            .earlyStopping(EarlyStopping.median())
            .repeats(4)
            .maxTrials(41);
    IntStream.range(0, 26)
        .forEach(i -> spec.tryFirst(Map.of("norm", i % 9 == 0 ? "batch" : "group")));
    return katib
        .tune(
            spec.build(),
            trial -> {
              long bits = Double.doubleToLongBits(trial.getDouble("lr"));
              if (trial.getString("norm").equals("group")
                  && new SplittableRandom(bits).nextInt(3) == 0) {
                throw new IllegalStateException(
                    "32 channels cannot be split into 5 groups, so the layer cannot be built with"
                        + " these sizes");
              }
              double floor =
                  0.2
                      + 0.05 * Math.abs(Math.log(trial.getDouble("lr") / 0.01))
                      + 0.01 * new SplittableRandom(bits + trial.seed()).nextGaussian();
              for (int step = 5; step <= 150 && !trial.shouldStop(); step += 5) {
                trial.reportMetrics(
                    Map.of("loss", floor + 2.0 / step + step / 1500.0, "weights", 7), step);
              }
            })
        .quiet()
        .await();
  }

  /** More noise than effect, so that most points are tied, and a single run is the best of all. */
  static ExperimentResult ties(KatibClient katib) {
    TuneSpec spec =
        TuneSpec.builder("ties")
            .parameter("lr", Search.logUniform(0.001, 0.1))
            .parameter("width", Search.integer(16, 256))
            .baseline(Map.of("lr", 0.002, "width", 32))
            .maximize("accuracy")
            .algorithm(Algorithm.random().seed(4))
            .repeats(5)
            .maxTrials(60)
            .build();
    return katib
        .tune(
            spec,
            trial -> {
              double lr = trial.getDouble("lr");
              double luck =
                  new SplittableRandom(Double.doubleToLongBits(lr) + trial.seed()).nextGaussian();
              double top = 0.9 - 0.01 * Math.abs(Math.log10(lr) + 2) + 0.008 * luck;
              for (int step = 1; step <= 10; step++) {
                trial.reportMetric("accuracy", top - 0.2 * Math.pow(0.5, step));
              }
            })
        .quiet()
        .await();
  }

  /** Four trials that took 0.2 s, 1.5 s, 170 s and over two hours, as their export has it. */
  static ExperimentResult timed(Path file) throws IOException {
    Optimizer optimizer =
        Optimizer.create(
            TuneSpec.builder("timed")
                .parameter("lr", Search.logUniform(0.001, 0.1))
                .parameter("act fn", Search.choice("leaky relu", "tanh"))
                .tryFirst(Map.of("lr", 0.0123456789, "act fn", "leaky relu"))
                .tryFirst(Map.of("lr", 0.002, "act fn", "tanh"))
                .tryFirst(Map.of("lr", 0.05, "act fn", "tanh"))
                .tryFirst(Map.of("lr", 0.07, "act fn", "leaky relu"))
                .minimize("loss")
                .maxTrials(4)
                .build());
    DoubleStream.of(0.9039349, 0.5, 0.7, 2).forEach(loss -> optimizer.tell(optimizer.ask(), loss));
    JsonNode export = Jupyter.JSON.readTree(optimizer.result().toJson());
    double[] seconds = {0.21, 1.5, 170, 7_500};
    for (int i = 0; i < seconds.length; i++) {
      export.withObject("/trials/" + i).put("seconds", seconds[i]);
    }
    return ExperimentResult.load(Files.writeString(file, export.toString()));
  }

  /** Any number of trials, with markup wherever a user's text goes. */
  static ExperimentResult hostile(KatibClient katib, int trials) {
    TuneSpec spec =
        TuneSpec.builder("trials-" + trials)
            .parameter("lr", Search.logUniform(1e-5, 1))
            .parameter("size", Search.integer(1, 100))
            .parameter(HOSTILE, Search.choice(HOSTILE, "plain"))
            .tryFirst(Map.of("lr", 0.01, "size", 50, HOSTILE, HOSTILE))
            .minimize("loss")
            .algorithm(Algorithm.random().seed(1))
            .earlyStopping(EarlyStopping.median())
            .maxTrials(trials)
            .build();
    return katib.tune(spec, Searches::descend).quiet().await();
  }

  private static void boost(Trial trial) {
    double eta = trial.getDouble("eta");
    int depth = trial.getInt("max_depth");
    if (depth == 0) {
      throw new IllegalArgumentException(
          "max_depth must be positive, since the exact method cannot grow a tree without a limit");
    }
    double floor =
        0.42 + 0.25 / depth + (trial.has("rate_drop") ? trial.getDouble("rate_drop") / 8 : 0);
    for (int round = 1; round <= 40; round++) {
      double left = eta > 0.8 ? 900 * Math.pow(1 + eta, round) : 0.7 * Math.exp(-1.5 * eta * round);
      double memorized = 0.012 * depth * Math.log1p(eta * eta * round * depth);
      trial.reportMetric("valid-rmse", floor + left + 0.4 * memorized);
      trial.reportMetric("train-rmse", floor - 0.03 + left - 0.5 * memorized);
      trial.reportMetric("leaves", round * Math.pow(1.5, depth));
    }
  }

  private static void descend(Trial trial) {
    if (trial.getInt("size") > 90) {
      throw new IllegalStateException(HOSTILE);
    }
    double floor = Math.abs(Math.log10(trial.getDouble("lr")) + 2) + 0.01 * trial.getInt("size");
    for (int step = 1; step <= 20 && !trial.shouldStop(); step++) {
      trial.reportMetric("loss", floor + 3.0 / step);
    }
  }
}
