package io.katib4j.tune.internal.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Dimension.Kind;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

class SearcherTest {
  static final List<String> LEARNING =
      List.of("auto", "tpe", "multivariate-tpe", "cmaes", "bayesianoptimization");
  static final List<String> ALL =
      List.of("auto", "random", "sobol", "tpe", "cmaes", "bayesianoptimization");

  private static final List<Dimension> MIXED =
      List.of(
          range("x", -5, 10, null, false),
          range("lr", 1e-6, 1, null, true),
          range("step", 0.15, 1, 0.2, false),
          new Dimension("n", Kind.INT, 1, 300, 1.0, true, List.of()),
          range("fixed", 2, 2, null, false),
          Dimension.choice("c", List.of("a", "b", "c"), false));

  private static Dimension range(String name, double min, double max, Double step, boolean log) {
    return new Dimension(name, Kind.DOUBLE, min, max, step, log, List.of());
  }

  private static Searcher searcher(String algorithm, int seed, List<Dimension> dimensions) {
    return new Searcher(
        new Study(
            "s",
            dimensions,
            Map.of(),
            new Goal("loss", false, null, List.of(), Map.of()),
            new AlgorithmSpec(algorithm, Map.of(AlgorithmSpec.SEED, "" + seed)),
            new Budget(1, 1, null),
            new Limits(0, null),
            null,
            List.of(),
            new Resources(null, null, Map.of(), List.of())));
  }

  private static double number(Map<String, String> values, String name) {
    return Double.parseDouble(values.get(name));
  }

  private static double bowl(Map<String, String> values) {
    return Math.pow(number(values, "x") - 7, 2) / 4
        + Math.pow(Math.log10(number(values, "lr")) + 4.5, 2)
        + Math.pow(Math.log(number(values, "n") / 40), 2)
        + (values.get("c").equals("b") ? 0 : 2);
  }

  /** Runs a search with {@code parallel} trials in flight, and returns what it tried. */
  private static List<Map<String, String>> run(
      Searcher searcher, int trials, int parallel, ToDoubleFunction<Map<String, String>> loss) {
    List<Map<String, String>> tried = new ArrayList<>();
    while (tried.size() < trials && !searcher.isExhausted()) {
      Map<String, String> next = searcher.propose();
      searcher.adopt(next);
      tried.add(next);
      if (tried.size() >= parallel) {
        Map<String, String> done = tried.get(tried.size() - parallel);
        searcher.tell(done, Result.of(loss.applyAsDouble(done)));
      }
    }
    return tried;
  }

  private static double typicalBest(String algorithm, int parallel) {
    return IntStream.range(0, 5)
        .mapToDouble(
            seed ->
                run(searcher(algorithm, seed, MIXED), 100, parallel, SearcherTest::bowl).stream()
                    .mapToDouble(SearcherTest::bowl)
                    .min()
                    .orElseThrow())
        .sorted()
        .toArray()[2];
  }

  @ParameterizedTest
  @FieldSource("LEARNING")
  void beatsRandomSearchWithTrialsInFlight(String algorithm) {
    assertThat(typicalBest(algorithm, 4)).isLessThan(typicalBest("random", 4) / 2);
  }

  @ParameterizedTest
  @FieldSource("LEARNING")
  void learnsToAvoidFailures(String algorithm) {
    List<Map<String, String>> tried =
        run(
            searcher(algorithm, 1, MIXED),
            100,
            1,
            values -> number(values, "x") < 4 ? Double.NaN : 1);

    assertThat(tried.subList(50, 100))
        .filteredOn(values -> number(values, "x") < 4)
        .hasSizeLessThan(20);
  }

  @ParameterizedTest
  @FieldSource("ALL")
  void aSeedRepeatsARun(String algorithm) {
    assertThat(run(searcher(algorithm, 3, MIXED), 25, 1, SearcherTest::bowl))
        .isEqualTo(run(searcher(algorithm, 3, MIXED), 25, 1, SearcherTest::bowl))
        .isNotEqualTo(run(searcher(algorithm, 4, MIXED), 25, 1, SearcherTest::bowl));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"auto", "grid", "random", "sobol", "tpe", "cmaes", "bayesianoptimization"})
  void aFiniteSpaceIsCoveredOnceAndEnds(String algorithm) {
    List<Dimension> space =
        List.of(range("x", 0, 1, 0.25, false), range("y", 1, 4, 1.0, true), MIXED.get(5));

    assertThat(run(searcher(algorithm, 1, space), 1_000, 3, values -> number(values, "x")))
        .hasSize(60)
        .doesNotHaveDuplicates();
  }

  @Provide
  Arbitrary<List<Double>> awkward() {
    return Arbitraries.of(
            0.0,
            -0.0,
            1.0,
            1 + 1e-15,
            Double.NaN,
            Double.MAX_VALUE,
            -Double.MAX_VALUE,
            Double.MIN_VALUE)
        .list()
        .ofMinSize(1)
        .ofMaxSize(5);
  }

  @Property(tries = 25, seed = "6")
  void valuesStayInTheSpaceWhateverTheLosses(
      @ForAll("awkward") List<Double> losses, @ForAll @IntRange(min = 1, max = 6) int parallel) {
    for (String algorithm : ALL) {
      AtomicInteger told = new AtomicInteger();

      assertThat(
              run(
                  searcher(algorithm, parallel, MIXED),
                  28,
                  parallel,
                  values -> losses.get(told.getAndIncrement() % losses.size())))
          .hasSize(28)
          .doesNotHaveDuplicates()
          .allMatch(
              values ->
                  MIXED.stream().allMatch(each -> each.canonical(values.get(each.name())) != null));
    }
  }

  @Test
  void sobolPutsOnePointInEachSliceOfALogRange() {
    assertThat(run(searcher("sobol", 9, MIXED), 32, 1, values -> 0))
        .map(values -> (int) (Math.log10(number(values, "lr")) / -6 * 32))
        .doesNotHaveDuplicates();
  }

  @Test
  void cmaesFollowsARotatedValleyAndRestartsAfterConverging() {
    ToDoubleFunction<Map<String, String>> valley =
        values ->
            Math.pow(number(values, "x") + number(values, "y") - 1, 2)
                + 1e4 * Math.pow(number(values, "x") - number(values, "y"), 2);
    List<Map<String, String>> tried =
        run(
            searcher(
                "cmaes",
                1,
                List.of(range("x", -5, 5, null, false), range("y", -5, 5, null, false))),
            2_000,
            1,
            valley);

    assertThat(tried.subList(0, 800)).anyMatch(values -> valley.applyAsDouble(values) < 1e-10);
    assertThat(tried.subList(800, 2_000)).anyMatch(values -> valley.applyAsDouble(values) > 1);
  }

  @Test
  void anAlgorithmOfTheClusterSaysSo() {
    assertThatThrownBy(() -> searcher("pbt", 1, MIXED))
        .hasMessageContainingAll("only on a cluster", "connect()");
  }
}
