package io.katib4j.tune;

import static java.lang.Math.log10;
import static java.lang.Math.pow;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.analysis.Insights;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a result says about failures, bounds and early stopping, and when it says nothing. */
class InsightsTest {
  @Test
  void failuresShareAValueAndAMessage() {
    ExperimentResult result =
        run(trees("random", 1), p -> 1, p -> p.getInt("max_depth") == 0 ? "No\ttree\n at X" : "");
    List<TrialResult> failed =
        result.trials().stream().filter(each -> each.state() == TrialState.FAILED).toList();
    String all = "All " + failed.size() + " failed trials ";
    assertThat(of(result))
        .containsExactly(
            all
                + "had max_depth=0, and no other did. Take that out of the search space, or make"
                + " the code handle it.",
            all
                + "ended with the same message: \"No tree\". To fix it, start from trial "
                + failed.get(0).number()
                + ".");
    assertThat(result.toString()).endsWith("\n- " + String.join("\n- ", of(result)));
  }

  @Test
  void failuresShareARangeOrTwoConditions() {
    assertThat(failing(p -> p.getDouble("rate") > 0.2).get(0))
        .matches("All \\d+ failed trials had rate at least 0\\.2\\d+, and no other did\\..*");
    assertThat(failing(p -> p.getInt("max_depth") > 6 && p.getString("by").equals("dart")).get(0))
        .contains("had max_depth at least 7 and by=dart, and no other did.");
    assertThat(failing(p -> p.getString("by").equals("dart") && p.number() % 4 > 0).get(0))
        .containsPattern("had by=dart, as did \\d+ of the \\d+ others");
  }

  @Test
  void aValueThatTooFewFailuresShareToBeBlamedIsStillNamed() {
    TuneSpec.Builder spec = trees("random", 1).maxTrials(6);
    IntStream.range(0, 6)
        .forEach(i -> spec.tryFirst(Map.of("by", i < 4 ? "dart" : "tree", "max_depth", i)));

    assertThat(of(run(spec, p -> 1, p -> p.number() <= 3 ? "No tree" : "")))
        .containsExactly(
            "All 3 failed trials ended with the same message: \"No tree\". They share by=dart (as"
                + " do 1 of the 3 that worked). To fix it, start from trial 1.");
  }

  @Test
  void twoCausesAreToldApart() {
    List<String> found = failing(p -> p.getInt("max_depth") == 0 || p.getDouble("rate") > 0.2);
    assertThat(found.get(0)).containsPattern("^\\d+ of the \\d+ failed trials had rate at least");
    assertThat(found.get(1))
        .containsPattern(
            "^Among the remaining trials, all \\d+ failed trials had max_depth=0, and no");
    assertThat(found.get(2)).contains("ended with a message like \"Fault ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"random", "tpe"})
  void failuresAtRandomAreSeldomBlamedOnAParameter(String sampler) {
    long alarms =
        IntStream.range(0, 100)
            .filter(
                seed -> {
                  Random luck = new Random(~seed);
                  double rate = 0.04 + 0.04 * (seed % 10);
                  return of(
                          run(
                              trees(sampler, seed),
                              p -> 1,
                              p -> luck.nextDouble() < rate ? "x" : ""))
                      .stream()
                      .anyMatch(sentence -> sentence.contains(" had "));
                })
            .count();
    assertThat(alarms).isLessThanOrEqualTo(2);
  }

  @Test
  void anOutageInAGridIsNotPassedOffAsAValue() {
    TuneSpec.Builder grid =
        spec("grid", 0).parameter("a", Search.integer(1, 6)).parameter("b", Search.integer(1, 6));
    IntStream.rangeClosed(1, 6).forEach(b -> grid.tryFirst(Map.of("a", 6, "b", b)));
    assertThat(of(run(grid.maxTrials(36), p -> 1, p -> p.number() <= 6 ? "x" : "")).get(0))
        .contains("a=6", "check for an outage");
  }

  @Test
  void oneFailureIsNoPatternAndAllBlameNoParameter() {
    assertThat(failing(p -> p.number() == 7)).isEmpty();
    assertThat(failing(p -> true)).singleElement().asString().contains("message like");
  }

  @Test
  void aBestValueOnABoundIsNamed() {
    assertThat(slope(Search.integer(2, 9, 2), -1))
        .containsExactly(
            "The best trial has x=8, on its upper bound, and results improve towards it. If x can"
                + " be larger, widen its range above 8.");
    assertThat(slope(Search.logUniform(1e-5, 0.1), 1))
        .singleElement()
        .asString()
        .contains("its lower bound", "widen its range below 0.00001.");
    assertThat(slope(Search.choice(64, 16, 256, 32), -1))
        .singleElement()
        .asString()
        .contains("x=256, on its upper bound", "add values above 256.");
  }

  @Test
  void naturalBoundsAndUnorderedChoicesAreLeftAlone() {
    assertThat(slope(Search.uniform(0, 0.5), 1)).isEmpty();
    assertThat(slope(Search.uniform(0.5, 1), -1)).isEmpty();
    assertThat(slope(Search.integer(1, 5), 1)).isEmpty();
    assertThat(slope(Search.choice(16, 32), -1)).isEmpty();
    assertThat(slope(Search.choice("2", "3", "4"), -1)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"random", "tpe", "bayesianoptimization", "auto"})
  void aCleanRunHasNoFindings(String sampler) {
    for (int seed = 0; seed < 3; seed++) {
      Random noise = new Random(seed);
      // The optimum is near the lower bound on a linear scale, and the idle often end on theirs.
      ExperimentResult result =
          run(
              trees(sampler, seed).parameter("idle", Search.integer(2, 4)).maxTrials(30),
              p -> pow(log10(p.getDouble("rate")) + 2.5, 2) + 0.05 * noise.nextGaussian(),
              p -> "");
      assertThat(of(result)).isEmpty();
      assertThat(result.toString()).doesNotContain("\n- ");
    }
  }

  @Test
  void stoppingNearlyAllAtTheFirstRungIsNamed() {
    assertThat(stopping(EarlyStopping.successiveHalving(), x -> x))
        .containsExactly(
            "Early stopping ended 19 of 20 trials at the first rung, step 1, so one that starts"
                + " slowly has no chance. Raise firstStep, as in"
                + " EarlyStopping.successiveHalving(5, 3).");
    assertThat(stopping(EarlyStopping.median(4, 1), x -> x))
        .singleElement()
        .asString()
        .contains("step 4", "EarlyStopping.median(12, 1)");
    assertThat(stopping(EarlyStopping.successiveHalving(), x -> (x * 7 + 10) % 20)).isEmpty();
  }

  private static List<String> stopping(EarlyStopping rule, Level level) {
    TuneSpec.Builder spec = spec("grid", 0).parameter("x", Search.integer(0, 19)).maxTrials(20);
    IntStream.range(0, 20).forEach(x -> spec.tryFirst(Map.of("x", x)));
    try (KatibClient katib = KatibClient.inProcess()) {
      return of(
          katib
              .tune(
                  spec.earlyStopping(rule).build(),
                  trial -> {
                    for (int step = 0; step < 10 && !trial.shouldStop(); step++) {
                      trial.reportMetric("loss", level.of(trial.getInt("x")));
                    }
                  })
              .quiet()
              .await());
    }
  }

  private interface Level extends Serializable {
    double of(int x);
  }

  private static List<String> slope(Search x, int sign) {
    TuneSpec.Builder spec =
        spec("tpe", 1).parameter("x", x).parameter("idle", Search.uniform(2, 3)).maxTrials(40);
    return of(run(spec, p -> sign * log10(1e-5 + p.getDouble("x")), p -> ""));
  }

  private static List<String> failing(Predicate<Proposal> fails) {
    return of(run(trees("random", 1), p -> 1, p -> fails.test(p) ? "Fault " + p.number() : ""));
  }

  private static TuneSpec.Builder trees(String sampler, int seed) {
    return spec(sampler, seed)
        .parameter("max_depth", Search.integer(0, 11))
        .parameter("rate", Search.logUniform(1e-4, 1))
        .parameter("by", Search.choice("tree", "dart", "linear"));
  }

  private static TuneSpec.Builder spec(String sampler, int seed) {
    return TuneSpec.builder("s")
        .minimize("loss")
        .algorithm(Algorithm.named(sampler).seed(seed))
        .maxTrials(60);
  }

  /** Fails the trials for which {@code fault} gives a message. */
  private static ExperimentResult run(
      TuneSpec.Builder spec, ToDoubleFunction<Proposal> loss, Function<Proposal, String> fault) {
    Optimizer optimizer = Optimizer.create(spec.build());
    for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
      String message = fault.apply(next.get());
      if (message.isEmpty()) {
        optimizer.tell(next.get(), loss.applyAsDouble(next.get()));
      } else {
        optimizer.fail(next.get(), message);
      }
    }
    return optimizer.result();
  }

  private static List<String> of(ExperimentResult result) {
    return Insights.of(result.snapshot);
  }
}
