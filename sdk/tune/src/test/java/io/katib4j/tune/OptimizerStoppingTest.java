package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.Parameters;
import io.katib4j.ScoredObjective;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;

/** A loop that reports to an {@link Optimizer} is a trial like any other. */
class OptimizerStoppingTest {
  private static final int EPOCHS = 12;
  private static final List<EarlyStopping> RULES =
      List.of(
          EarlyStopping.auto(), EarlyStopping.median(1, 2), EarlyStopping.successiveHalving(1, 2));

  enum Telling {
    NOTHING,

    SCORE
  }

  /** Trains, with every oddity now and then, and returns the last report. */
  private static Map<String, Double> train(
      Parameters point,
      long seed,
      double unit,
      BiConsumer<Long, Map<String, Double>> report,
      BooleanSupplier shouldStop) {
    double x = point.getDouble("x");
    SplittableRandom luck = new SplittableRandom(seed + Double.hashCode(x));
    int oddity = luck.nextInt(16);
    Map<String, Double> metrics = new LinkedHashMap<>();
    for (long epoch = 1; epoch <= EPOCHS; epoch++) {
      double loss = 3 * Math.abs(x - 0.3) + 0.5 / (double) epoch + 0.05 * luck.nextGaussian();
      metrics.put("value", oddity == 0 && epoch > 4 ? Double.NaN : unit * loss);
      metrics.put(
          "size", oddity == 1 && epoch % 2 == 0 ? Double.NaN : 1 - x + 0.01 * (double) epoch);
      metrics.put("memory", x + 0.02 * (double) epoch);
      report.accept(oddity == 2 ? epoch % 5 : epoch, metrics);
      boolean asks = oddity != 3 || epoch % 4 == 0;
      // One in sixteen trains on after it is told to stop.
      if (asks && shouldStop.getAsBoolean() && oddity != 4) {
        break;
      }
    }
    return metrics;
  }

  private static double score(Map<String, Double> last) {
    double value = last.getOrDefault("value", Double.NaN);
    return Double.isNaN(value) ? Double.POSITIVE_INFINITY : 1.01 * value;
  }

  private static ExperimentResult loop(Optimizer optimizer, double unit, Telling how, int trials) {
    for (int i = 0; i < trials; i++) {
      Proposal next = optimizer.tryAsk().orElse(null);
      if (next == null) {
        break;
      }
      Map<String, Double> last =
          train(
              next,
              next.seed(),
              unit,
              (step, metrics) -> optimizer.report(next, step, metrics),
              () -> optimizer.shouldStop(next));
      switch (how) {
        case NOTHING -> optimizer.tell(next);

        case SCORE -> optimizer.tell(next, score(last));
      }
    }
    return optimizer.result();
  }

  private static ExperimentResult inProcess(TuneSpec spec, double unit, boolean scored) {
    ScoredObjective code =
        trial ->
            score(
                train(
                    trial,
                    trial.seed(),
                    unit,
                    (step, metrics) -> trial.reportMetrics(metrics, step),
                    trial::shouldStop));
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment experiment =
          katib.tune(spec, scored ? Objective.scored(code) : code::score).quiet();
      try {
        return experiment.await();
      } catch (KatibException e) {
        assertThat(experiment.result().state()).isEqualTo(ExperimentState.FAILED);
        return experiment.result();
      }
    }
  }

  /** Returns all that is recorded of each trial, marks too, but for the times. */
  private static List<?> records(ExperimentResult result) {
    return result.snapshot.trials().stream()
        .map(each -> List.of(each.parameters(), each.state(), each.message(), each.metrics()))
        .toList();
  }

  private static List<?> points(List<MetricPoint> history) {
    return history.stream().map(point -> List.of(point.step(), point.value())).toList();
  }

  @Property(tries = 40, seed = "35", shrinking = ShrinkingMode.OFF)
  void aLoopGivesWhatAnExperimentGives(@ForAll long seed, @ForAll Telling how) {
    RandomSearches search = RandomSearches.of(seed);
    int rule = Math.floorMod(seed, RULES.size() + 1);
    TuneSpec spec =
        rule == RULES.size()
            ? search.spec()
            : search.spec().toBuilder().earlyStopping(RULES.get(rule)).build();
    double unit = search.training().unit();

    ExperimentResult told = loop(Optimizer.create(spec), unit, how, Integer.MAX_VALUE);
    ExperimentResult tuned = inProcess(spec, unit, how == Telling.SCORE);

    assertThat(records(told)).isEqualTo(records(tuned));
    assertThat(told.state()).isEqualTo(tuned.state());
    for (int i = 0; i < told.trials().size(); i++) {
      for (String metric : List.of("value", "size", "memory")) {
        List<MetricPoint> theirs = tuned.trials().get(i).history(metric);
        // A score that an objective returns is the last point of its history.
        boolean endsInScore = how == Telling.SCORE && metric.equals("value");
        List<MetricPoint> ours = told.trials().get(i).history(metric);
        assertThat(points(ours))
            .isEqualTo(
                points(
                    endsInScore && theirs.size() > ours.size()
                        ? theirs.subList(0, theirs.size() - 1)
                        : theirs));
      }
    }
  }

  private static TuneSpec.Builder line() {
    return TuneSpec.builder("line")
        .parameter("x", Search.uniform(0, 1))
        .minimize("value")
        .algorithm(Algorithm.random().seed(3))
        .maxTrials(24)
        .maxFailedTrials(24);
  }

  @Test
  void eachRuleStopsSome() {
    for (EarlyStopping rule : RULES) {
      Optimizer optimizer = Optimizer.create(line().earlyStopping(rule).build());

      assertThat(loop(optimizer, 1, Telling.NOTHING, 24).trials())
          .map(TrialResult::state)
          .contains(TrialState.EARLY_STOPPED, TrialState.SUCCEEDED);
    }
  }

  @Test
  void anOpenProposalShowsItsReportsAndBadInputLosesNone() {
    Optimizer optimizer = Optimizer.create(line().requireAtMost("millis", 5).build());
    Proposal next = optimizer.ask();
    optimizer.report(next, 1, Map.of("value", 0.4f));
    optimizer.report(next, 2, Map.of("value", 0.9f));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.report(next, -1, Map.of("value", 0)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.report(next, 3, Map.of("value", 0, "katib4j-step", 0)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Optimizer.create(line().build()).report(next, 3, Map.of("value", 0)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.tell(next, 0))
        .withMessageContaining("millis");
    TrialResult open = optimizer.result().trials().get(0);
    assertThat(open.state()).isEqualTo(TrialState.RUNNING);
    assertThat(open.latestMetrics()).isEqualTo(Map.of("value", 0.9));
    assertThat(open.history("value")).hasSize(2);

    optimizer.tell(next, Map.of("millis", 3));

    assertThatIllegalStateException()
        .isThrownBy(() -> optimizer.report(next, 3, Map.of("value", 0)))
        .withMessageContaining("has been told");
    assertThatIllegalStateException().isThrownBy(() -> optimizer.shouldStop(next));
    TrialResult best = optimizer.result().best();
    assertThat(best.metricsAtObjective()).isEqualTo(Map.of("value", 0.4, "millis", 3.0));
    assertThat(best.history("value"))
        .map(MetricPoint::step, MetricPoint::value)
        .containsExactly(tuple(1L, 0.4), tuple(2L, 0.9));
  }

  @Test
  void aMeanOfFoldsStandsEvenWhereItHappensToBeTheLastFold() {
    Optimizer optimizer = Optimizer.create(line().build());
    for (List<Integer> folds : List.of(List.of(1, 2, 6), List.of(0, 8, 4))) {
      Proposal next = optimizer.ask();
      for (int fold = 0; fold < 3; fold++) {
        optimizer.report(next, fold, Map.of("value", folds.get(fold)));
      }
      optimizer.tell(next, folds.stream().mapToInt(fold -> fold).average().orElseThrow());
    }

    assertThat(optimizer.result().trials()).map(TrialResult::objective).containsExactly(3.0, 4.0);
    assertThat(optimizer.result().best().history("value")).hasSize(3);
  }

  @Test
  void aToldValueStandsThoughItRepeatsTheLastReport() {
    Optimizer optimizer = Optimizer.create(line().build());
    Proposal next = optimizer.ask();
    optimizer.report(next, 1, Map.of("value", 0.1));
    optimizer.report(next, 2, Map.of("value", 0.9));

    optimizer.tell(next, 0.9);

    assertThat(optimizer.result().best().objective()).isEqualTo(0.9);
  }

  @Test
  void threadsLoseNoReport() throws Exception {
    Optimizer optimizer =
        Optimizer.create(line().earlyStopping(EarlyStopping.median(1, 2)).maxTrials(80).build());
    Callable<Void> worker =
        () -> {
          for (var asked = optimizer.tryAsk(); asked.isPresent(); asked = optimizer.tryAsk()) {
            Proposal next = asked.get();
            List<Double> sent = new ArrayList<>();
            while (sent.size() < EPOCHS && !optimizer.shouldStop(next)) {
              sent.add(next.getDouble("x") + 0.01 / (1 + sent.size()));
              optimizer.report(next, sent.size(), Map.of("value", sent.get(sent.size() - 1)));
            }
            optimizer.tell(next);
            TrialResult done = optimizer.result().trials().get(next.number() - 1);
            assertThat(done.history("value")).map(MetricPoint::value).isEqualTo(sent);
            assertThat(done.state())
                .isEqualTo(sent.size() < EPOCHS ? TrialState.EARLY_STOPPED : TrialState.SUCCEEDED);
          }
          return null;
        };
    ExecutorService pool = Executors.newFixedThreadPool(6);
    try {
      for (Future<Void> each : pool.invokeAll(Collections.nCopies(6, worker))) {
        each.get();
      }
    } finally {
      pool.shutdown();
    }

    assertThat(optimizer.result().trials())
        .hasSize(80)
        .map(TrialResult::state)
        .contains(TrialState.EARLY_STOPPED);
  }
}
