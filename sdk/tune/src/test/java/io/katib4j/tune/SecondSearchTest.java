package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.local.InProcessBackend;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What a user does after a first result. */
class SecondSearchTest {
  private static TuneSpec.Builder spec(int most) {
    return TuneSpec.builder("again")
        .parameter("n", Search.integer(1, most))
        .minimize("loss")
        .algorithm(Algorithm.auto().seed(1));
  }

  private static ExperimentResult run(TuneSpec.Builder spec) {
    Optimizer optimizer = Optimizer.create(spec.build());
    for (Optional<Proposal> next = optimizer.tryAsk();
        next.isPresent();
        next = optimizer.tryAsk()) {
      int n = next.get().getInt("n");
      optimizer.tell(next.get(), Map.of("loss", Math.abs(n - 3), "size", n));
    }
    return optimizer.result();
  }

  private static List<Integer> tried(ExperimentResult result) {
    return result.trials().stream().map(trial -> trial.getInt("n")).toList();
  }

  @Test
  void theEarlierBestThatStillFitsRunsFirst() {
    ExperimentResult first = run(spec(5).additionalMetrics("size"));

    assertThat(tried(run(spec(7).startFrom(first))))
        .startsWith(3)
        .hasSize(7)
        .satisfies(all -> assertThat(all.subList(1, 3)).map(n -> (int) n).containsOnly(6, 7));
    assertThat(tried(run(spec(7).requireAtMost("size", 1).startFrom(first)))).startsWith(1);
    assertThat(
            tried(
                run(
                    spec(7).build().toBuilder()
                        .parameter("n", Search.integer(4, 7))
                        .startFrom(first))))
        .startsWith(4);
  }

  @Test
  void aChainOfSearchesHoldsEachEarlierTrialOnce() {
    TuneSpec.Builder spec = spec(300).tryFirst(Map.of("n", 3)).maxTrials(3);
    for (int round = 0; round < 6; round++) {
      spec = spec.build().toBuilder().startFrom(run(spec));
    }

    assertThat(spec.build().study.priors()).hasSize(13);
  }

  @Test
  void aNewBoundReplacesTheInheritedOneOnItsSide() {
    TuneSpec tight = spec(9).requireAtLeast("size", 2).requireAtMost("size", 2).build();

    assertThat(run(tight.toBuilder().requireAtMost("size", 8)).trials())
        .filteredOn(TrialResult::isFeasible)
        .hasSize(7);
  }

  @Test
  void onlyAnInheritedFirstPointIsLeftOutWhenItDoesNotFit() {
    TuneSpec.Builder narrow =
        spec(9).tryFirst(Map.of("n", 9)).tryFirst(Map.of("n", 2)).build().toBuilder()
            .parameter("n", Search.integer(1, 4));

    assertThat(tried(run(narrow))).startsWith(2).hasSize(4);
    assertThatIllegalArgumentException().isThrownBy(narrow.tryFirst(Map.of("n", 8))::build);
  }

  @Test
  void aTimeBudgetAloneSetsNoLimitOnTheTrials() {
    ExperimentResult result =
        run(spec(25).algorithm(Algorithm.random()).timeBudget(Duration.ofHours(1)));

    assertThat(result.trials()).hasSize(25);
    assertThat(result + result.toHtml()).doesNotContain(Integer.toString(Integer.MAX_VALUE));
  }

  @Test
  void aBudgetThatCouldNotBeHonouredIsRefused() {
    FakeClock clock = new FakeClock();
    try (InProcessBackend backend = new InProcessBackend(clock)) {
      Objective objective =
          trial -> {
            clock.advance(Duration.ofMinutes(30));
            trial.reportMetric("loss", 1);
          };
      Experiment counted =
          new Experiment(backend.start(spec(9).maxTrials(3).build().study, Map.of(), objective))
              .quiet();
      counted.await();
      TuneSpec brief = spec(99).maxTrials(50).timeBudget(Duration.ofMinutes(20)).build();
      Experiment timed = new Experiment(backend.start(brief.study, Map.of(), objective)).quiet();
      timed.await();

      assertThatThrownBy(() -> counted.setMaxTrials(2)).hasMessageContaining("3 trials already");
      assertThatThrownBy(() -> timed.setMaxTrials(60))
          .hasMessageContainingAll("time budget", "setTimeBudget");
    }
  }
}
