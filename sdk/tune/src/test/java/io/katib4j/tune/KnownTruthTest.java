package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Searches with repeats on problems whose truth is known. */
class KnownTruthTest {
  private static final int SEEDS = Integer.getInteger("seeds", 20);

  private static TuneSpec.Builder line(int trials) {
    return TuneSpec.builder("truth")
        .parameter("x", Search.uniform(0, 1))
        .repeats(5)
        .maxTrials(trials);
  }

  private static List<ExperimentResult> searches(
      TuneSpec.Builder spec, BiFunction<Proposal, SplittableRandom, Map<String, Double>> run) {
    return IntStream.rangeClosed(1, SEEDS)
        .mapToObj(seed -> search(spec.algorithm(Algorithm.auto().seed(seed)), seed, run))
        .toList();
  }

  private static ExperimentResult search(
      TuneSpec.Builder spec,
      int seed,
      BiFunction<Proposal, SplittableRandom, Map<String, Double>> run) {
    SplittableRandom random = new SplittableRandom(seed);
    Optimizer optimizer = Optimizer.create(spec.build());
    for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
      optimizer.tell(next.get(), run.apply(next.get(), random));
    }
    return optimizer.result();
  }

  private static double mean(
      String what, List<ExperimentResult> results, ToDoubleFunction<ExperimentResult> figure) {
    double mean = results.stream().mapToDouble(figure).average().orElseThrow();
    System.out.println(what + ": " + mean);
    return mean;
  }

  private static double x(ExperimentResult result) {
    return result.best().getDouble("x");
  }

  private static int holds(double low, double truth, double high) {
    return low <= truth && truth <= high ? 1 : 0;
  }

  private static double latency(double x) {
    return 45 * Math.exp(8 * (x - 0.3) * (x - 0.3));
  }

  @Test
  void intervalsFollowNoiseThatGrowsWithTheValue() {
    for (boolean maximize : List.of(false, true)) {
      ToDoubleFunction<Double> truth = x -> maximize ? 1e5 / latency(x) : latency(x);
      TuneSpec.Builder spec = line(40).baseline(Map.of("x", 1));
      List<ExperimentResult> results =
          searches(
              maximize ? spec.maximize("y") : spec.minimize("y"),
              (trial, random) ->
                  Map.of(
                      "y",
                      truth.applyAsDouble(trial.getDouble("x"))
                          * Math.exp(0.5 * random.nextGaussian() - 0.125)));

      assertThat(results)
          .allSatisfy(
              result -> {
                assertThat(result.ranking()).allMatch(each -> each.low() >= 0);
                assertThat(result.gainOverBaseline().orElseThrow().isShown()).isTrue();
                assertThat(result.toString()).contains("It beats").doesNotContain("like noise");
              });
      assertThat(
              mean(
                  "winner held",
                  results,
                  result -> {
                    Estimate first = result.ranking().get(0);
                    return holds(first.low(), truth.applyAsDouble(x(result)), first.high());
                  }))
          .isGreaterThanOrEqualTo(0.9);
      assertThat(
              mean(
                  "gain held",
                  results,
                  result -> {
                    Gain gain = result.gainOverBaseline().orElseThrow();
                    double real = truth.applyAsDouble(1.0) - truth.applyAsDouble(x(result));
                    return holds(gain.low(), Math.abs(real), gain.high());
                  }))
          .isGreaterThanOrEqualTo(0.9);
    }
  }

  @Test
  void noGainIsShownWhereThereIsNone() {
    List<ExperimentResult> results =
        searches(
            line(40).minimize("y").baseline(Map.of("x", 0.5)),
            (trial, random) -> Map.of("y", 50 * Math.exp(0.5 * random.nextGaussian())));

    assertThat(
            mean("shown", results, each -> each.gainOverBaseline().orElseThrow().isShown() ? 1 : 0))
        .isLessThanOrEqualTo(0.1);
  }

  @Test
  void theWinnerTrulyMeetsANoisyConstraintAndIsNearIt() {
    for (double noise : new double[] {0, 0.02}) {
      List<ExperimentResult> results =
          searches(
              line(40).maximize("speed").requireAtMost("memory", 50),
              (trial, random) -> {
                double x = trial.getDouble("x");
                return Map.of(
                    "speed",
                    x + noise * random.nextGaussian(),
                    "memory",
                    100 * x + 4 * random.nextGaussian());
              });

      assertThat(mean("within", results, each -> x(each) <= 0.5 ? 1 : 0))
          .isGreaterThanOrEqualTo(0.9);
      assertThat(mean("x", results, KnownTruthTest::x)).isGreaterThan(0.42);
      assertThat(results)
          .allSatisfy(
              result -> {
                List<TrialResult> runs = result.ranking().get(0).trials();
                long broke = runs.stream().filter(each -> !each.isFeasible()).count();
                assertThat(result.toString()).contains(broke + " of its " + runs.size() + " run");
              });
    }
  }

  @Test
  void oneUnluckyRunOverTheLimitDoesNotRuleOutTheBestChoice() {
    ExperimentResult result =
        search(
            TuneSpec.builder("few")
                .parameter("n", Search.choice(1, 2, 3))
                .maximize("speed")
                .requireAtMost("memory", 100)
                .repeats(10)
                .maxTrials(30),
            1,
            (trial, random) -> {
              double n = trial.getDouble("n");
              double luck = n == 3 && trial.repeat() == 0 ? 2.1 : random.nextGaussian();
              return Map.of("speed", n, "memory", 50 + 10 * n + 10 * luck);
            });

    assertThat(result.best().getInt("n")).isEqualTo(3);
  }

  @Test
  void aRegionThatDivergesOnRepeatsDoesNotWin() {
    for (int from : new int[] {1, 3}) {
      List<ExperimentResult> results =
          searches(
              line(60).minimize("y"),
              (trial, random) -> {
                double x = trial.getDouble("x");
                boolean diverges = x > 0.7 && trial.repeat() >= from;
                return Map.of("y", diverges ? Double.NaN : 2 - x + 0.02 * random.nextGaussian());
              });

      assertThat(mean("stable", results, each -> x(each) <= 0.7 ? 1 : 0))
          .isGreaterThanOrEqualTo(0.9);
      assertThat(mean("x", results, KnownTruthTest::x)).isGreaterThan(0.4);
    }
  }

  @Test
  void neitherAnOutageNorAFoldThatAlwaysFailsCostsTheWinner() {
    for (int kind = 0; kind < 3; kind++) {
      int of = kind;
      List<ExperimentResult> results =
          searches(
              line(60).repeats(kind == 2 ? 3 : 5).minimize("y"),
              (trial, random) -> {
                boolean fails =
                    of == 0
                        ? trial.number() > 10 && trial.number() < 20 && trial.repeat() > 0
                        : trial.repeat() == 2;
                return Map.of(
                    "y", fails ? Double.NaN : trial.getDouble("x") + 0.02 * random.nextGaussian());
              });

      assertThat(mean("x", results, KnownTruthTest::x)).isLessThan(0.03);
      assertThat(results).allMatch(each -> each.ranking().get(0).trials().size() > 1);
    }
  }

  @Test
  void aPointThatFailedOnceWinsOnlyIfItIsClearlyBetter() {
    for (double lead : new double[] {0.005, 1}) {
      ExperimentResult result =
          search(
              TuneSpec.builder("few").parameter("n", Search.choice(0, 1)).minimize("y").repeats(5),
              1,
              (trial, random) ->
                  Map.of(
                      "y",
                      trial.getInt("n") == 1 && trial.repeat() == 2
                          ? Double.NaN
                          : 2 - lead * trial.getInt("n") + 0.02 * random.nextGaussian()));

      assertThat(result.best().getInt("n")).isEqualTo(lead == 1 ? 1 : 0);
      assertThat(result.toString().contains("\n1 of its 5 runs failed.")).isEqualTo(lead == 1);
    }
  }

  @Test
  void foldsThatTieAtFirstAreNotTakenForNoNoise() {
    List<ExperimentResult> results =
        searches(
            line(60).minimize("y"),
            (trial, random) -> {
              double x = trial.getDouble("x");
              return Map.of("y", trial.repeat() > 2 && x < 0.3 ? 2 : x);
            });

    assertThat(results).noneMatch(each -> each.toString().contains("no noise was seen"));
    assertThat(results)
        .allSatisfy(
            each ->
                assertThat(each.ranking().get(0).mean())
                    .isCloseTo(x(each) < 0.3 ? 0.8 + 0.6 * x(each) : x(each), within(0.2)));
  }

  @Test
  void anExportHasTheNameOfAVariableWhereAMessageQuotesItsValue() {
    Optimizer optimizer =
        Optimizer.create(line(4).minimize("y").env("TOKEN", "s3cr3t-value").build());
    optimizer.fail(optimizer.ask(), "For input string: s3cr3t-value");
    ExperimentResult result = optimizer.result();

    assertThat(List.of(result.toCsv(), result.toJson(), result.toHtml()))
        .allMatch(text -> text.contains("$TOKEN") && !text.contains("s3cr3t"));
  }

  @Test
  void aLongSearchStillRacesItsWinner() {
    ExperimentResult result =
        search(
            line(600).minimize("y").algorithm(Algorithm.random().seed(1)),
            1,
            (trial, random) -> Map.of("y", trial.getDouble("x") + 0.05 * random.nextGaussian()));

    assertThat(result.ranking().get(0).trials()).hasSize(5);
    assertThat(x(result)).isLessThan(0.04);
  }

  @Test
  void withNoWinnerOrNoBaselineThereIsNoGain() {
    TuneSpec.Builder spec = line(4).repeats(1).minimize("y");
    ExperimentResult failed = search(spec, 1, (trial, random) -> Map.of("y", Double.NaN));
    ExperimentResult plain = search(spec, 1, (trial, random) -> Map.of("y", 1.0));
    ExperimentResult once =
        search(
            spec.baseline(Map.of("x", 2)), 1, (trial, random) -> Map.of("y", trial.getDouble("x")));

    assertThat(failed.findBest()).isEmpty();
    assertThat(failed.gainOverBaseline()).isEmpty();
    assertThat(plain.findBest()).contains(plain.best());
    assertThat(plain.gainOverBaseline()).isEmpty();
    Gain gain = once.gainOverBaseline().orElseThrow();
    assertThat(gain.mean()).isEqualTo(2 - x(once));
    assertThat(gain.low()).isNaN();
    assertThat(gain.isShown()).isFalse();
  }
}
