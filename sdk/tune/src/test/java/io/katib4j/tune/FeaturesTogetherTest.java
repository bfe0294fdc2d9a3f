package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.Parameters;
import io.katib4j.Trial;
import io.katib4j.tune.internal.engine.Engine;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Constraints, several objectives, early stopping, Hyperband, warm starts, conditions and failures,
 * in any mix.
 */
class FeaturesTogetherTest {
  private static final int EPOCHS = 9;

  /** Curves never cross, and the lowest belong to trials that are too large or that crash late. */
  private static void train(Trial trial, boolean crashes, boolean sizeAtTheEnd) {
    double width = trial.getDouble("width");
    int epochs = trial.getInt("epochs");
    for (int epoch = 1; epoch <= epochs && !trial.shouldStop(); epoch++) {
      trial.reportMetric("loss", quality(trial) + 1.0 / epoch, epoch);
      if (!sizeAtTheEnd || epoch == epochs) {
        trial.reportMetric("size", width, epoch);
      }
    }
    if (crashes && width > 0.8) {
      throw new IllegalStateException("too wide");
    }
  }

  private static double quality(Parameters point) {
    return -point.getDouble("width") - (point.has("extra") ? 0.01 : 0);
  }

  @Property(tries = 60, seed = "7")
  void theBestPointThatWasTriedRunsToItsEndAndWins(@ForAll long seed) {
    Random random = new Random(seed * 0x9E3779B97F4A7C15L);
    boolean constrained = random.nextBoolean();
    boolean crashes = random.nextBoolean();
    boolean sizeAtTheEnd = random.nextBoolean();
    String algorithm = List.of("auto", "tpe", "random", "hyperband").get(random.nextInt(4));
    TuneSpec.Builder spec =
        TuneSpec.builder("mix")
            .parameter("width", Search.uniform(0, 1))
            .parameter("on", Search.choice(0, 1))
            .minimize("loss")
            .additionalMetrics("size")
            .maxTrials(14)
            .maxFailedTrials(14)
            .tryFirst(Map.of("width", 0.1));
    Algorithm seeded = Algorithm.named(algorithm).seed(random.nextInt(999));
    boolean ladder = algorithm.equals("hyperband");
    if (ladder) {
      spec.parameter("epochs", Search.integer(1, EPOCHS))
          .algorithm(seeded.setting("resource_name", "epochs").setting("r_l", EPOCHS));
    } else {
      spec.constant("epochs", EPOCHS).algorithm(seeded);
    }
    if (constrained) {
      spec.requireAtMost("size", 0.4);
    }
    if (random.nextBoolean()) {
      spec.minimize("size");
    }
    if (random.nextBoolean()) {
      spec.parameter("extra", Search.choice("a", "b").when("on", List.of(1.0)));
    }
    if (random.nextInt(3) > 0 && !ladder) {
      spec.earlyStopping(
          random.nextBoolean() ? EarlyStopping.successiveHalving() : EarlyStopping.median(1, 2));
    }

    try (KatibClient katib = KatibClient.inProcess()) {
      double yesterday = Double.POSITIVE_INFINITY;
      for (int day = 0; day < 2; day++) {
        ExperimentResult result =
            katib.tune(spec.build(), trial -> train(trial, crashes, sizeAtTheEnd)).quiet().await();
        double best =
            result.trials().stream()
                .filter(
                    trial -> trial.getDouble("width") <= (constrained ? 0.4 : crashes ? 0.8 : 1))
                .mapToDouble(trial -> quality(trial) + 1.0 / trial.getInt("epochs"))
                .min()
                .orElseThrow();

        assertThat(result.best().objective()).isEqualTo(best).isLessThanOrEqualTo(yesterday);
        assertThat(result.paretoFront()).isNotEmpty().allMatch(TrialResult::isFeasible);
        assertThat(result.trials())
            .extracting(TrialResult::parameters)
            .doesNotHaveDuplicates()
            .allMatch(point -> !point.containsKey("extra") || point.get("on").equals("1"));
        yesterday = best;
        spec = spec.build().toBuilder().startFrom(result);
      }
    }
  }

  private static TuneSpec.Builder ladder(int seed, int trials) {
    return TuneSpec.builder("ladder")
        .parameter("x", Search.uniform(0, 1))
        .parameter("epochs", Search.integer(1, 27))
        .minimize("loss")
        .maxTrials(trials)
        .algorithm(
            Algorithm.named("hyperband")
                .setting("resource_name", "epochs")
                .setting("r_l", 27)
                .seed(seed));
  }

  private static Map<String, Double> climb(Proposal point) {
    double loss = Math.abs(point.getDouble("x") - 0.3) / 2 + 1.0 / point.getInt("epochs");
    return Map.of("loss", loss, "recall", 1 - loss);
  }

  /** A result of null is a failure. */
  private static ExperimentResult run(
      TuneSpec.Builder spec, Function<Proposal, Map<String, Double>> objective) {
    Optimizer optimizer = Optimizer.create(spec.build());
    for (Optional<Proposal> next = optimizer.tryAsk();
        next.isPresent();
        next = optimizer.tryAsk()) {
      Map<String, Double> metrics = objective.apply(next.get());
      if (metrics == null) {
        optimizer.fail(next.get(), "invalid");
      } else {
        optimizer.tell(next.get(), metrics);
      }
    }
    return optimizer.result();
  }

  private static List<Double> xs(ExperimentResult result) {
    return result.trials().stream().map(trial -> trial.getDouble("x")).toList();
  }

  @Test
  void hyperbandPromotesWhatIsNotFeasibleYet() {
    assertThat(xs(run(ladder(1, 60).requireAtLeast("recall", 0.9), FeaturesTogetherTest::climb)))
        .isEqualTo(xs(run(ladder(1, 60), FeaturesTogetherTest::climb)));
  }

  @Test
  void hyperbandLooksWhereEarlierTrialsDidWell() {
    ExperimentResult earlier = run(ladder(1, 60), FeaturesTogetherTest::climb);
    ToLongFunction<TuneSpec.Builder> near =
        spec ->
            xs(run(spec, FeaturesTogetherTest::climb)).stream()
                .distinct()
                .filter(x -> Math.abs(x - 0.3) < 0.1)
                .count();

    assertThat(near.applyAsLong(ladder(2, 90).startFrom(earlier)))
        .isGreaterThan(near.applyAsLong(ladder(2, 90)) * 3 / 2);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void aPenaltyInOneObjectiveDrawsNoTrials(int seed) {
    List<Double> tried =
        xs(
            run(
                TuneSpec.builder("penalty")
                    .parameter("x", Search.uniform(-3, 3))
                    .minimize("cost")
                    .minimize("error")
                    .algorithm(Algorithm.auto().seed(seed))
                    .maxTrials(30),
                point -> {
                  double x = point.getDouble("x");
                  return Map.of("cost", x, "error", x < 0 ? 1e6 - x : (x - 2) * (x - 2));
                }));

    assertThat(tried).filteredOn(x -> x < 0).hasSizeLessThan(10);
  }

  @Test
  void equalScoresBesideFailuresDoNotHoldTheSearch() {
    for (int seed = 1; seed <= 12; seed++) {
      ExperimentResult result =
          run(
              TuneSpec.builder("flat")
                  .parameter("split", Search.uniform(2, 30))
                  .parameter("leaf", Search.uniform(1, 30))
                  .parameter("idle", Search.uniform(0, 1))
                  .maximize("acc")
                  .goal(0.9)
                  .algorithm(Algorithm.auto().seed(seed))
                  .maxTrials(18),
              point ->
                  point.getDouble("leaf") > point.getDouble("split")
                      ? null
                      : Map.of("acc", point.getDouble("leaf") <= 6 ? 0.9 : 0.6));

      assertThat(result.best().objective()).as("seed %d", seed).isEqualTo(0.9);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void importanceIsThatOfOneStepUnderEarlyStopping(int seed) {
    TuneSpec.Builder spec =
        TuneSpec.builder("shares")
            .minimize("loss")
            .algorithm(Algorithm.auto().seed(seed))
            .earlyStopping(EarlyStopping.successiveHalving())
            .maxTrials(40);
    Stream.of("major", "minor", "idle").forEach(name -> spec.parameter(name, Search.uniform(0, 1)));
    try (KatibClient katib = KatibClient.inProcess()) {
      Map<String, Double> shares =
          katib
              .tune(
                  spec.build(),
                  trial -> {
                    for (int epoch = 1; epoch <= 27 && !trial.shouldStop(); epoch++) {
                      trial.reportMetric(
                          "loss",
                          0.3 * trial.getDouble("major")
                              + 0.1 * trial.getDouble("minor")
                              + 2.0 / epoch);
                    }
                  })
              .quiet()
              .await()
              .importance();

      assertThat(shares.get("major")).isGreaterThan(0.75);
      assertThat(shares.get("idle")).isLessThan(0.02);
    }
  }

  @Test
  void oneNumberIsOneValueHoweverItIsWritten() {
    TuneSpec.Builder spec =
        TuneSpec.builder("twice")
            .parameter("x", Search.uniform(0, 0.2, 0.1))
            .parameter(
                "extra",
                Search.choice("a", "b").when("x", 0, 0.1).when("x", List.of(0.0, 0.1, 0.2)))
            .minimize("loss")
            .algorithm(Algorithm.grid());

    assertThat(run(spec, point -> Map.of("loss", 1.0)).trials()).hasSize(5);
    assertThatIllegalArgumentException()
        .isThrownBy(spec.parameter("y", Search.choice(0, 0.0))::build)
        .withMessageContaining("twice");
  }

  @Test
  @Timeout(60)
  void manyConditionsAreCountedAndSearched() {
    TuneSpec.Builder chain =
        TuneSpec.builder("chain").minimize("loss").maxTrials(10).tryFirst(Map.of("on39", true));
    TuneSpec.Builder master = TuneSpec.builder("master").minimize("loss");
    Search next = Search.choice(true, false);
    for (int i = 0; i < 40; i++) {
      chain.parameter("on" + i, next);
      next = next.when("on" + i, true);
    }
    for (int i = 0; i < 30; i++) {
      master
          .parameter("on" + i, Search.choice(true, false))
          .parameter("rate" + i, Search.choice(1, 2).when("on" + i, true).when("all", true));
    }

    assertThat(
            run(chain, point -> Map.of("loss", (double) -point.parameters().size())).importance())
        .hasSize(40);
    assertThat(Engine.capacity(master.parameter("all", Search.choice(true, false)).build().study))
        .isEqualTo((1L << 30) + (long) Math.pow(3, 30));
  }
}
