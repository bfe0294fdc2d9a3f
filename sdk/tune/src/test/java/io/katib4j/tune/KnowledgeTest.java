package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.local.AskTellExperiment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Costs, guesses and earlier searches. */
class KnowledgeTest {
  private static TuneSpec.Builder spec(Search x) {
    return TuneSpec.builder("known")
        .parameter("x", x)
        .parameter("size", Search.logUniform(1, 100))
        .minimize("loss")
        .algorithm(Algorithm.auto().seed(1));
  }

  private static TuneSpec.Builder spec() {
    return spec(Search.uniform(0, 1));
  }

  /** A trial takes as many seconds as its size. */
  private static ExperimentResult run(TuneSpec.Builder spec, ToDoubleFunction<Proposal> loss) {
    FakeClock clock = new FakeClock();
    Optimizer optimizer =
        new Optimizer(new AskTellExperiment(spec.build().study, List.of(), clock));
    for (Optional<Proposal> next = optimizer.tryAsk();
        next.isPresent();
        next = optimizer.tryAsk()) {
      double size = next.get().getDouble("size");
      clock.advance(Duration.ofMillis(Math.round(1000 * size)));
      optimizer.tell(next.get(), Map.of("loss", loss.applyAsDouble(next.get()), "price", size));
    }
    return optimizer.result();
  }

  private static ToDoubleFunction<Proposal> bowl(double best) {
    return at -> Math.pow(at.getDouble("x") - best, 2) + 0.01 / at.getDouble("size");
  }

  private static double spent(ExperimentResult result) {
    return result.trials().stream().mapToDouble(trial -> trial.getDouble("size")).sum();
  }

  private static List<Map<String, String>> points(ExperimentResult result) {
    return result.trials().stream().map(TrialResult::parameters).toList();
  }

  @Test
  void aShortTimeBudgetBuysMoreTrialsAndEndsNearItsDeadline() {
    ExperimentResult thrifty = run(spec().timeBudget(Duration.ofMinutes(5)), bowl(0.3));

    assertThat(spent(thrifty)).isLessThan(320);
    assertThat(spent(run(spec().maxTrials(thrifty.trials().size()), bowl(0.3)))).isGreaterThan(600);
  }

  @Test
  void aTimeBudgetThatIsOnlyASafeguardChangesNothing() {
    assertThat(points(run(spec().maxTrials(15).timeBudget(Duration.ofDays(1)), bowl(0.3))))
        .isEqualTo(points(run(spec().maxTrials(15), bowl(0.3))));
  }

  @Test
  void aNamedCostIsWeighedWithNoTimeBudget() {
    assertThat(spent(run(spec().cost("price").maxTrials(12), bowl(0.3))))
        .isLessThan(0.7 * spent(run(spec().maxTrials(12), bowl(0.3))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "random", "tpe", "sobol", "cmaes", "bayesianoptimization"})
  void everyAlgorithmTriesAGuessFirstAndOnce(String name) {
    ExperimentResult result =
        run(
            spec(Search.uniform(0, 1).near(0.123))
                .algorithm(Algorithm.named(name).seed(1))
                .maxTrials(3),
            bowl(0.3));

    assertThat(result.trials())
        .map(trial -> trial.getDouble("x"))
        .startsWith(0.123)
        .containsOnlyOnce(0.123);
  }

  @Test
  void guessesOfTwoBranchesDoNotClash() {
    ExperimentResult result =
        run(
            spec()
                .parameter("kind", Search.choice("a", "b"))
                .parameter("a", Search.uniform(0, 1).when("kind", "a").near(0.25))
                .parameter("b", Search.uniform(0, 1).when("kind", "b").near(0.75))
                .maxTrials(8),
            bowl(0.3));

    assertThat(points(result).get(0)).containsEntry("a", "0.25").doesNotContainKey("b");
  }

  @Test
  void aWrongGuessClosesNothingOff() {
    assertThat(
            run(spec(Search.uniform(0, 1).near(0)).maxTrials(25), bowl(0.9)).best().getDouble("x"))
        .isBetween(0.85, 0.95);
  }

  @Test
  void theLatestSearchLeadsWhateverTheScaleOfTheOthers() {
    ExperimentResult low = run(spec(), at -> bowl(0.1).applyAsDouble(at) - 1000);
    ExperimentResult latest = run(spec(), bowl(0.8));

    ExperimentResult warm = run(spec().startFrom(low).startFrom(latest).maxTrials(8), bowl(0.75));

    assertThat(points(warm).get(0)).isEqualTo(latest.best().parameters());
    assertThat(warm.best().getDouble("x")).isBetween(0.69, 0.81);
  }

  @Test
  void openProposalsDoNotUseUpASpaceThatAnEarlierSearchHasTried() {
    TuneSpec.Builder spec =
        spec(Search.integer(0, 9)).build().toBuilder().parameter("size", Search.choice(1));
    Optimizer optimizer = Optimizer.create(spec.startFrom(run(spec, bowl(2))).build());

    assertThat(
            Stream.generate(optimizer::tryAsk)
                .limit(20)
                .flatMap(Optional::stream)
                .map(at -> at.getInt("x")))
        .containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  }

  @Test
  void anEarlierPointMayRunAgainIfOnlyAConstrainedMetricHasMoved() {
    TuneSpec line =
        TuneSpec.builder("moved")
            .parameter("x", Search.integer(0, 9))
            .minimize("loss")
            .requireAtLeast("m", 0)
            .algorithm(Algorithm.grid())
            .maxTrials(8)
            .build();
    Optimizer first = Optimizer.create(line);
    for (int i = 0; i < 8; i++) {
      Proposal next = first.ask();
      first.tell(next, Map.of("loss", next.getInt("x"), "m", next.getInt("x")));
    }
    Optimizer second = Optimizer.create(line.toBuilder().startFrom(first.result()).build());
    Proposal best = second.ask();

    second.tell(best, Map.of("loss", best.getInt("x"), "m", best.getInt("x") - 4));

    // Two new points are left, and would come first if nothing had moved.
    assertThat(second.ask().parameters()).isIn(points(first.result()));
  }

  @Test
  void onNewDataAnEarlierPointMayRunAgain() {
    TuneSpec.Builder spec =
        spec(Search.integer(0, 9)).build().toBuilder().parameter("size", Search.choice(1));
    ExperimentResult first =
        run(
            spec.build().toBuilder().tryFirst(Map.of("x", 3)).tryFirst(Map.of("x", 4)).maxTrials(5),
            bowl(3));

    assertThat(run(spec.startFrom(first).maxTrials(6), bowl(4)).best().getInt("x")).isEqualTo(4);
  }
}
