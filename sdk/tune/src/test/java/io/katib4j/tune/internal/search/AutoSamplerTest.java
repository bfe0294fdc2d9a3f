package io.katib4j.tune.internal.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hipparchus.distribution.continuous.NormalDistribution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AutoSamplerTest {
  private static final AlgorithmSpec SETTINGS = new AlgorithmSpec(AlgorithmSpec.AUTO, Map.of());
  private static final Space CUBE = cube(4);

  private static Dimension unit(String name) {
    return new Dimension(name, Dimension.Kind.DOUBLE, 0, 1, null, false, List.of());
  }

  private static Space cube(int axes) {
    return new Space(IntStream.range(0, axes).mapToObj(i -> unit("x" + i)).toList(), true);
  }

  private static Sampler auto(Space space, int seed) {
    return new AutoSampler(space, SETTINGS, seed);
  }

  /** Only two axes matter. */
  private static double bowl(double[] x) {
    return Math.pow(x[0] - 0.8, 2) + Math.pow(x[1] - 0.15, 2);
  }

  private static Result result(double loss, boolean partial, boolean prior) {
    return new Result(new double[] {loss}, new double[0], partial, prior);
  }

  private static double[] ask(
      Sampler sampler, Space space, List<double[]> tried, List<double[]> pending) {
    return space.snap(
        sampler.ask(
            tried.size(),
            pending,
            point -> tried.stream().noneMatch(each -> Arrays.equals(each, point)),
            new SplittableRandom(tried.size())));
  }

  private static List<double[]> run(
      Sampler sampler, Space space, int trials, Function<double[], Result> trial) {
    List<double[]> tried = new ArrayList<>();
    while (tried.size() < trials) {
      double[] point = ask(sampler, space, tried, List.of());
      tried.add(point);
      sampler.tell(point, trial.apply(point));
    }
    return tried;
  }

  private static double least(List<double[]> points, ToDoubleFunction<double[]> loss) {
    return points.stream().mapToDouble(loss).min().orElseThrow();
  }

  /** Returns the median over seeds. */
  private static double typical(IntToDoubleFunction bySeed) {
    return IntStream.range(0, 5).mapToDouble(bySeed).sorted().toArray()[2];
  }

  private static double typicalBowl(int trials, Function<double[], Result> trial) {
    return typical(
        seed -> least(run(auto(CUBE, seed), CUBE, trials, trial), AutoSamplerTest::bowl));
  }

  private static Sampler warmed(int seed, ToDoubleFunction<double[]> earlier) {
    Sampler sampler = auto(CUBE, seed);
    SplittableRandom random = new SplittableRandom(seed);
    sampler.recall(
        List.of(
            Stream.generate(() -> CUBE.randomPoint(random))
                .limit(30)
                .map(
                    point ->
                        new Observation(point, result(earlier.applyAsDouble(point), false, true)))
                .toList()));
    return sampler;
  }

  @Test
  void learnsWithinFifteenTrials() {
    assertThat(typicalBowl(15, x -> Result.of(bowl(x)))).isLessThan(0.005);
  }

  @Test
  void isNotMisledByNoise() {
    SplittableRandom noise = new SplittableRandom(1);
    assertThat(typicalBowl(30, x -> Result.of(bowl(x) + 0.03 * noise.nextGaussian())))
        .isLessThan(0.003);
  }

  @Test
  void isNotBlindedByDivergedRuns() {
    assertThat(typicalBowl(30, x -> Result.of(x[2] > 0.7 ? 1e30 : bowl(x)))).isLessThan(0.003);
  }

  /** As when the code rounds its parameters: all of a cell gives one value. */
  @Test
  void leavesACellWhoseResultsTie() {
    ToDoubleFunction<double[]> rounded =
        x -> bowl(Arrays.stream(x).map(at -> Math.floor(at * 5) / 5 + 0.1).toArray());

    assertThat(
            typical(
                seed -> {
                  List<double[]> tried =
                      run(auto(CUBE, seed), CUBE, 40, x -> Result.of(rounded.applyAsDouble(x)));
                  double best = least(tried, rounded);
                  return tried.stream().filter(x -> rounded.applyAsDouble(x) == best).count();
                }))
        .isLessThan(17);
  }

  @Test
  void goesByForecastsAndNotByTheEarlyValuesOfStoppedTrials() {
    Sampler sampler = auto(CUBE, 1);
    sampler.foresee(() -> x -> new Forecast(bowl(x), 0.9));

    List<double[]> tried = run(sampler, CUBE, 25, x -> result(1 - bowl(x), true, false));

    assertThat(least(tried, AutoSamplerTest::bowl)).isLessThan(0.005);
  }

  @Test
  void reachesABoundExactly() {
    assertThat(run(auto(CUBE, 1), CUBE, 20, x -> Result.of(x[0] - x[1])))
        .anyMatch(x -> x[0] == 0 && x[1] == 1);
  }

  @Test
  void leavesAFailingRegionAndFindsItsEdge() {
    List<double[]> tried =
        run(auto(CUBE, 1), CUBE, 40, x -> Result.of(x[0] > 0.6 ? Double.NaN : bowl(x)));

    assertThat(tried).filteredOn(x -> x[0] > 0.65).hasSizeLessThan(14);
    assertThat(tried).anyMatch(x -> x[0] <= 0.6 && bowl(x) < 0.06);
  }

  @Test
  void shrugsOffFailuresByChance() {
    SplittableRandom chance = new SplittableRandom(1);
    assertThat(typicalBowl(30, x -> Result.of(chance.nextInt(5) == 0 ? Double.NaN : bowl(x))))
        .isLessThan(0.001);
  }

  @Test
  void keepsTrialsInFlightApart() {
    Space square = cube(2);
    Sampler sampler = auto(square, 1);
    List<double[]> tried = run(sampler, square, 6, x -> Result.of(bowl(x)));
    List<double[]> pending = new ArrayList<>();

    for (int i = 0; i < 4; i++) {
      double[] next = ask(sampler, square, tried, pending);
      assertThat(pending).allMatch(x -> Math.hypot(x[0] - next[0], x[1] - next[1]) > 0.05);
      pending.add(next);
      tried.add(next);
    }
  }

  @Test
  void aStoppedTrialCountsAsLessBadAndLessSure() {
    List<Observation> told = new ArrayList<>();
    for (int loss : new int[] {1, 2, 3, 9}) {
      told.add(new Observation(new double[4], Result.of(loss)));
    }
    told.add(new Observation(new double[4], result(9, true, false)));

    List<GaussianProcess.Sample> samples = new ModelSamples(CUBE, told).quantities().get(0);

    assertThat(samples.get(4).value())
        .isStrictlyBetween(samples.get(2).value(), samples.get(3).value());
    assertThat(samples.get(4).doubt()).isGreaterThan(samples.get(3).doubt());
  }

  private static Space branched() {
    return new Space(
        List.of(
            Dimension.choice("kind", List.of("a", "b"), false),
            unit("a").when(Map.of("kind", List.of("a"))),
            unit("b").when(Map.of("kind", List.of("b")))),
        true);
  }

  @Test
  void anInactiveAxisIsAsFarFromOneValueAsFromAnother() {
    Space space = branched();
    Kernel kernel = Kernel.levelled(space);
    double[] inactive = space.place(new double[] {0.75, 0.5, 0.5});

    assertThat(kernel.gap(inactive, space.place(new double[] {0.25, 0.5, 0.5}), 1))
        .isPositive()
        .isEqualTo(kernel.gap(inactive, space.place(new double[] {0.25, 1, 0.5}), 1));
    assertThat(kernel.gap(inactive, space.place(new double[] {0.75, 1, 0}), 1)).isZero();
  }

  @Test
  void findsTheBranchThatIsBetterOnlyWhenTuned() {
    Space space = branched();
    ToDoubleFunction<double[]> loss = x -> x[0] < 0.5 ? 0.2 + 0.2 * x[1] : Math.abs(x[2] - 0.9);

    assertThat(
            typical(
                seed ->
                    least(
                        run(auto(space, seed), space, 20, x -> Result.of(loss.applyAsDouble(x))),
                        loss)))
        .isLessThan(0.02);
  }

  /** The front is where the second axis is 0.3. */
  private static Result tradeOff(double[] x) {
    double off = 2 * Math.abs(x[1] - 0.3);
    return new Result(new double[] {x[0] + off, 1 - x[0] + off}, new double[0], false, false);
  }

  @Test
  void coversTheFront() {
    assertThat(
            run(auto(CUBE, 1), CUBE, 40, AutoSamplerTest::tradeOff).stream()
                .filter(x -> Math.abs(x[1] - 0.3) < 0.03)
                .map(x -> Math.min(4, (int) (5 * x[0]))))
        .contains(0, 1, 2, 3, 4);
  }

  @Test
  void theExplicitModelsAimAtTheFrontToo() {
    for (Sampler sampler :
        List.of(new TpeSampler(CUBE, SETTINGS, 1), new BayesianSampler(CUBE, SETTINGS, 1))) {
      assertThat(run(sampler, CUBE, 50, AutoSamplerTest::tradeOff).subList(25, 50))
          .filteredOn(x -> x[0] > 0.25 && Math.abs(x[1] - 0.3) < 0.1)
          .hasSizeGreaterThan(8);
    }
  }

  @Test
  void aCertainResultImprovesByTheVolumeThatItAdds() {
    Improvement improvement = new Improvement(new double[] {4, 4, 4});
    improvement.reach(new double[] {1, 3, 2});
    improvement.reach(new double[] {3, 1, 3});

    assertThat(improvement.expected(Collections.nCopies(3, new Normal(2, 1e-9))))
        .isCloseTo(8 - (4 + 2 - 1), within(1e-6));
  }

  @Test
  void theNormalTailsAreCloseToTheTrueOnes() {
    NormalDistribution exact = new NormalDistribution();
    for (int tenth = -60; tenth <= 60; tenth++) {
      double z = tenth / 10.0;
      double chance = exact.cumulativeProbability(z);
      assertThat(new Normal(0, 1).chanceBelow(z) / chance).isCloseTo(1, within(0.02));
      assertThat(new Normal(0, 1).shortfall(z) / (exact.density(z) + z * chance))
          .isCloseTo(1, within(0.02));
    }
  }

  @Test
  void findsASmallFeasibleRegionAndTheBestOfIt() {
    ToDoubleFunction<double[]> excess = x -> x[0] + x[2] - 0.3;
    List<double[]> tried =
        run(
            auto(CUBE, 1),
            CUBE,
            35,
            x ->
                new Result(
                    new double[] {bowl(x)}, new double[] {excess.applyAsDouble(x)}, false, false));

    assertThat(tried).anyMatch(x -> excess.applyAsDouble(x) <= 0 && bowl(x) < 0.27);
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, 100, -100})
  void learnsFromEarlierResultsEvenIfTheirLevelHasMoved(double shift) {
    assertThat(
            typical(
                seed ->
                    least(
                        run(warmed(seed, x -> bowl(x) + shift), CUBE, 8, x -> Result.of(bowl(x))),
                        AutoSamplerTest::bowl)))
        .isLessThan(0.003);
  }

  @Test
  void outgrowsEarlierResultsThatAreWrong() {
    assertThat(
            typical(
                seed ->
                    least(
                        run(
                            warmed(seed, x -> bowl(new double[] {x[1], x[0]})),
                            CUBE,
                            25,
                            x -> Result.of(bowl(x))),
                        AutoSamplerTest::bowl)))
        .isLessThan(0.005);
  }

  @Test
  void goesOnWithSpreadTrialsOnceEarlierResultsHaveMisled() {
    List<double[]> cold = run(auto(CUBE, 1), CUBE, 5, x -> Result.of(bowl(x)));

    List<double[]> misled = run(warmed(1, x -> -bowl(x)), CUBE, 5, x -> Result.of(bowl(x)));

    assertThat(misled.subList(1, 5)).containsExactlyElementsOf(cold.subList(1, 5));
  }

  @Test
  void aRebuiltSamplerProposesTheSame() {
    Function<double[], Result> trial = x -> Result.of(x[2] > 0.7 ? Double.NaN : bowl(x));
    List<double[]> tried = run(warmed(1, x -> x[0]), CUBE, 26, trial);

    for (int count : new int[] {0, 1, 13, 24, 25}) {
      Sampler rebuilt = warmed(1, x -> x[0]);
      tried.subList(0, count).forEach(x -> rebuilt.tell(x, trial.apply(x)));
      assertThat(ask(rebuilt, CUBE, tried.subList(0, count), List.of()))
          .isEqualTo(tried.get(count));
    }
  }

  @Test
  void bothSamplersOfALongExperimentProposeWell() {
    Space space = cube(20);
    Sampler sampler = auto(space, 1);
    SplittableRandom random = new SplittableRandom(1);
    List<double[]> tried = new ArrayList<>();
    while (tried.size() < 2_016) {
      double[] point =
          tried.size() < 2_000 ? space.randomPoint(random) : ask(sampler, space, tried, List.of());
      tried.add(point);
      sampler.tell(point, Result.of(bowl(point)));
    }

    assertThat(tried.subList(2_000, 2_016)).allMatch(x -> bowl(x) < 0.1);
  }
}
