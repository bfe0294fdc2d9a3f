package io.katib4j.tune;

import static java.lang.Math.pow;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.Trial;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Importance after real searches. Each has a parameter that its objective never reads. */
class ImportanceTest {
  private static final int SEEDS = 3;
  private static final int TRIALS = 40;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "random",
        "grid",
        "sobol",
        "tpe",
        "cmaes",
        "bayesianoptimization",
        "auto",
        "hyperband"
      })
  void noSamplerMakesAnUnusedParameterMatter(String sampler) {
    List<Map<String, Double>> interaction =
        search(
            sampler,
            (spec, unit) -> spec.parameter("a", unit).parameter("b", unit).parameter("c", unit),
            (p, noise) ->
                4 * (p.getDouble("a") - 0.5) * (p.getDouble("b") - 0.5) + 0.4 * p.getDouble("c"));
    assertRanked(interaction, "a", "c");
    assertRanked(interaction, "b", "c");

    assertRanked(
        search(
            sampler,
            (spec, unit) ->
                spec.parameter("kind", Search.choice("tree", "linear"))
                    .parameter("a", unit.when("kind", "tree"))
                    .parameter("b", unit.when("kind", "tree"))
                    .parameter("idle", unit.when("kind", "linear")),
            (p, noise) ->
                p.has("a") ? 5 * pow(p.getDouble("a") - 0.3, 2) + 0.5 * p.getDouble("b") : 1.5),
        "kind",
        "a",
        "b");

    assertRanked(
        search(
            sampler,
            (spec, unit) -> spec.parameter("a", unit).parameter("depth", Search.integer(0, 8, 2)),
            (p, noise) ->
                p.getInt("depth") == 0
                    ? Double.NaN
                    : noise.nextDouble() < 0.08
                        ? pow(10, 3 + 200 * noise.nextDouble())
                        : 6 * pow(p.getDouble("a") - 0.7, 2)
                            + 0.1 * p.getInt("depth")
                            + 0.03 * noise.nextGaussian()),
        "a",
        "depth");
  }

  @Test
  void sharesAreTheTotalEffects() {
    // The variances of 2a and of b are as 4 to 1.
    for (Map<String, Double> shares :
        search(
            "tpe",
            (spec, unit) -> spec.parameter("b", unit).parameter("a", unit),
            (p, noise) -> 2 * p.getDouble("a") + p.getDouble("b"))) {
      assertThat(shares.keySet()).containsExactly("a", "b", "unused");
      assertThat(shares.get("a")).isCloseTo(0.8, within(0.07));
      assertThat(shares.get("a") + shares.get("b")).isCloseTo(1, within(1e-9));
    }
  }

  @Test
  void aChoiceThatAlwaysDivergesMattersMost() {
    assertRanked(
        search(
            "tpe",
            (spec, unit) -> spec.parameter("a", unit).parameter("by", Search.choice("x", "y", "z")),
            (p, noise) -> p.getString("by").equals("y") ? 1e30 : p.getDouble("a")),
        "by",
        "a");
  }

  @Test
  void trialsStoppedEarlyTeachTheSame() {
    try (KatibClient katib = KatibClient.inProcess()) {
      List<Map<String, Double>> runs = new ArrayList<>();
      for (int seed = 0; seed < SEEDS; seed++) {
        TuneSpec spec =
            spec("tpe", seed, (each, unit) -> each.parameter("a", unit).parameter("b", unit))
                .toBuilder()
                .earlyStopping(EarlyStopping.successiveHalving())
                .build();
        ExperimentResult result = katib.tune(spec, ImportanceTest::train).quiet().await();
        assertThat(result.snapshot.count(TrialState.EARLY_STOPPED)).isGreaterThan(10);
        runs.add(result.importance());
      }
      assertRanked(runs, "a", "b");
    }
  }

  private static void train(Trial trial) {
    double loss = 5 * pow(trial.getDouble("a") - 0.3, 2) + trial.getDouble("b");
    for (int step = 1; step <= 12 && !trial.shouldStop(); step++) {
      trial.reportMetric("score", -loss - 1.0 / step);
    }
  }

  @Test
  void nothingMattersToNoiseOrToAConstant() {
    for (int size : List.of(0, 1)) {
      assertThat(
              search(
                  "tpe",
                  (spec, unit) -> spec.parameter("a", unit),
                  (p, noise) -> size * noise.nextGaussian()))
          .containsOnly(Map.of("a", 0.0, "unused", 0.0));
    }
  }

  /** Asserts that the median shares fall in this order, and that the unread have next to none. */
  private static void assertRanked(List<Map<String, Double>> runs, String... names) {
    for (int i = 0; i < names.length; i++) {
      assertThat(median(runs, names[i]))
          .as("%s in %s", names[i], runs)
          .isGreaterThan(median(runs, i + 1 < names.length ? names[i + 1] : "unused"));
    }
    assertThat(List.of(median(runs, "unused"), median(runs, "idle")))
        .as("%s", runs)
        .allMatch(share -> share <= 0.05);
  }

  private static double median(List<Map<String, Double>> runs, String name) {
    return runs.stream().map(run -> run.getOrDefault(name, 0.0)).sorted().toList().get(SEEDS / 2);
  }

  private static List<Map<String, Double>> search(
      String sampler,
      BiConsumer<TuneSpec.Builder, Search> space,
      ToDoubleBiFunction<Proposal, Random> loss) {
    return IntStream.range(0, SEEDS)
        .mapToObj(
            seed -> {
              Optimizer optimizer = Optimizer.create(spec(sampler, seed, space));
              Random noise = new Random(seed);
              for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
                Proposal p = next.get();
                double untrained = p.has("epochs") ? 0.1 / p.getInt("epochs") : 0;
                optimizer.tell(p, -loss.applyAsDouble(p, noise) - untrained);
              }
              return optimizer.result().importance();
            })
        .toList();
  }

  private static TuneSpec spec(
      String sampler, int seed, BiConsumer<TuneSpec.Builder, Search> space) {
    TuneSpec.Builder spec = TuneSpec.builder("s").maximize("score");
    Search unit = Search.uniform(0.1, 0.9, 0.4);
    if (!sampler.equals("grid")) {
      unit = Search.uniform(0, 1);
      spec.maxTrials(TRIALS);
    }
    space.accept(spec, unit);
    Algorithm algorithm = Algorithm.named(sampler).seed(seed);
    if (sampler.equals("hyperband")) {
      spec.parameter("epochs", Search.integer(1, 9));
      algorithm = algorithm.setting("resource_name", "epochs").setting("r_l", 9);
    }
    return spec.parameter("unused", unit).algorithm(algorithm).build();
  }

  @Test
  void aParameterThatOnlyPatchesABadFitGetsNoShare() {
    TuneSpec spec =
        spec(
                "tpe",
                0,
                (each, unit) ->
                    each.parameter("a", unit)
                        .parameter("b", unit)
                        .parameter("idle", Search.choice("x", "y", "z")))
            .toBuilder()
            .earlyStopping(EarlyStopping.median(3, 3))
            .build();
    try (KatibClient katib = KatibClient.inProcess()) {
      Map<String, Double> shares =
          katib.tune(spec, ImportanceTest::trainToACliff).quiet().await().importance();
      assertThat(shares.get("a") + shares.get("b")).isCloseTo(1, within(1e-9));
    }
  }

  /** No smooth model fits it, which leaves something for an idle parameter to explain. */
  private static void trainToACliff(Trial trial) {
    double a = trial.getDouble("a");
    for (int step = 1; step <= 12 && !trial.shouldStop(); step++) {
      double loss = a > 0.8 ? 4 : 2 * Math.exp(-step * Math.min(0.6, pow(a, 6) * 20));
      trial.reportMetric("score", -loss - 0.2 * trial.getDouble("b"));
    }
  }

  @Test
  void foldsOfUnequalDifficultyDoNotBlurTheShares() {
    for (Map<String, Double> shares :
        search(
            "random",
            (spec, unit) -> spec.parameter("a", unit).parameter("b", unit).repeats(5),
            (p, noise) ->
                2 * p.getDouble("a")
                    + p.getDouble("b")
                    + 3 * p.repeat()
                    + 0.1 * noise.nextGaussian())) {
      assertThat(shares.get("a")).isCloseTo(0.8, within(0.2));
      assertThat(shares.get("a") + shares.get("b")).isCloseTo(1, within(1e-9));
    }
  }

  @Test
  void repeatsShowThatAFewSlowSettingsAreNoNoise() {
    List<Map<String, Double>> runs = new ArrayList<>();
    for (int seed = 0; seed < 12; seed++) {
      Optimizer optimizer =
          Optimizer.create(
              spec(
                  "auto",
                  seed,
                  (spec, unit) -> spec.parameter("heap", unit).parameter("pool", unit).repeats(5)));
      Random noise = new Random(seed);
      for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
        Proposal p = next.get();
        double typical = p.getDouble("heap") < 0.15 || p.getDouble("pool") < 0.15 ? 1500 : 50;
        optimizer.tell(p, -typical * Math.exp(0.6 * noise.nextGaussian()));
      }
      runs.add(optimizer.result().importance());
    }
    assertThat(runs)
        .filteredOn(run -> run.get("heap") + run.get("pool") > 0.9)
        .hasSizeGreaterThanOrEqualTo(8);
  }
}
