package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.ScoredObjective;
import io.katib4j.internal.TemporaryFolders;
import io.katib4j.tune.internal.engine.Interval;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.Test;

/** Changes to a search that must leave its trials and its verdict as they are. */
class WhatMustNotMatterTest {
  @Property(tries = 80, seed = "1", shrinking = ShrinkingMode.OFF)
  void theObjectivesSignAndUnit(@ForAll long seed) {
    double factor = List.of(-1.0, 1000.0, -1 / 60.0, 1e-9).get(Math.floorMod(seed, 4));
    ExperimentResult result = RandomSearches.perhapsWarm(seed).run();
    Leaderboard before = result.snapshot.leaderboard();

    Leaderboard after =
        new Leaderboard(
            RandomSearches.of(seed, factor).spec().study,
            result.snapshot.trials().stream().map(trial -> scaled(trial, factor)).toList());

    assertThat(after.ranking().stream().map(each -> each.parameters() + " " + after.isTied(each)))
        .isEqualTo(
            before.ranking().stream()
                .map(each -> each.parameters() + " " + before.isTied(each))
                .toList());
    assertThat(after.front().stream().map(TrialRecord::parameters))
        .isEqualTo(before.front().stream().map(TrialRecord::parameters).toList());
    if (before.first() != null) {
      Interval interval = before.interval(before.first());
      assertThat(after.mean(after.first()) / factor)
          .isCloseTo(interval.mean(), Percentage.withPercentage(1e-4));
    }
  }

  private static TrialRecord scaled(TrialRecord trial, double factor) {
    Map<String, MetricSummary> metrics = new LinkedHashMap<>(trial.metrics());
    metrics.computeIfPresent(
        "value",
        (name, old) ->
            new MetricSummary(
                Math.min(factor * old.min(), factor * old.max()),
                Math.max(factor * old.min(), factor * old.max()),
                factor * old.latest()));
    return new TrialRecord(
        trial.number(), trial.name(), trial.state(), "", trial.parameters(), metrics, 0, 0);
  }

  @Property(tries = 25, seed = "2", shrinking = ShrinkingMode.OFF)
  void aStopAndAResumeInAnyTrial(@ForAll long seed) throws Exception {
    RandomSearches search = RandomSearches.perhapsWarm(seed);
    ExperimentResult whole = search.run();
    String victim = "mixed-t" + (1 + new Random(seed).nextInt(whole.trials().size()));
    Path folder = TemporaryFolders.removeAtExit(Files.createTempDirectory("resumed"));
    CountDownLatch reached = new CountDownLatch(1);

    try (KatibClient katib = KatibClient.inProcess(folder)) {
      ScoredObjective held =
          trial -> {
            if (trial.name().equals(victim)) {
              reached.countDown();
              new CountDownLatch(1).await();
            }
            return search.training().train(trial);
          };
      Experiment experiment =
          katib.tune(search.spec(), search.training().scored() ? held : held::score);
      assertThat(reached.await(1, TimeUnit.MINUTES)).isTrue();
      experiment.stop();
    }
    try (KatibClient katib = KatibClient.inProcess(folder)) {
      ExperimentResult resumed =
          katib.get("mixed").resume(search.training().objective()).quiet().await();

      assertThat(outcome(resumed)).isEqualTo(outcome(whole));
    }
  }

  @Property(tries = 4, seed = "3", shrinking = ShrinkingMode.OFF)
  void childJvmsInThePlaceOfThreads(@ForAll long seed) throws Exception {
    RandomSearches search = RandomSearches.perhapsWarm(seed);
    try (KatibClient katib =
        KatibClient.local(TemporaryFolders.removeAtExit(Files.createTempDirectory("local")))) {
      ExperimentResult local =
          katib
              .tune(
                  search.spec().toBuilder().reuseJvms(true).build(), search.training().objective())
              .quiet()
              .await();

      assertThat(outcome(local)).isEqualTo(outcome(search.run()));
    }
  }

  private static List<String> outcome(ExperimentResult result) {
    return Stream.of(
            result.trials().stream()
                .map(each -> each.parameters() + " " + each.state() + " " + each.metrics()),
            result.ranking().stream().map(Estimate::toString),
            result.paretoFront().stream().map(TrialResult::name),
            Stream.of(result.findBest().map(TrialResult::name) + " " + result.gainOverBaseline()))
        .flatMap(each -> each)
        .toList();
  }

  @Test
  void aResumeOfASearchThatIsTooLongToRankBeforeEachTrial() {
    TuneSpec spec =
        TuneSpec.builder("long")
            .parameter("x", Search.uniform(0, 1))
            .minimize("y")
            .algorithm(Algorithm.random().seed(1))
            .repeats(4)
            .maxTrials(300)
            .build();

    assertThat(outcome(noisy(spec, 37))).isEqualTo(outcome(noisy(spec, 1000)));
  }

  private static ExperimentResult noisy(TuneSpec spec, int resumeEvery) {
    Random random = new Random(1);
    Optimizer optimizer = Optimizer.create(spec);
    for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
      optimizer.tell(next.get(), next.get().getDouble("x") + 0.1 * random.nextGaussian());
      if (next.get().number() % resumeEvery == 0) {
        optimizer = Optimizer.resume(spec, optimizer.result());
      }
    }
    return optimizer.result();
  }
}
