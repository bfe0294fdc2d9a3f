package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.local.Ledger;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OptimizerTest {
  private static TuneSpec.Builder line() {
    return TuneSpec.builder("line")
        .parameter("x", Search.uniform(0, 1))
        .minimize("loss")
        .algorithm(Algorithm.tpe().seed(3));
  }

  private static List<Proposal> askAll(Optimizer optimizer) {
    return Stream.generate(optimizer::tryAsk)
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .toList();
  }

  @Test
  void proposesWhatAnExperimentWithTheSameSeedTries() {
    TuneSpec spec = line().maxTrials(15).build();
    Optimizer optimizer = Optimizer.create(spec);
    for (int i = 0; i < 15; i++) {
      Proposal next = optimizer.ask();
      optimizer.tell(next, next.getDouble("x"));
    }
    try (KatibClient client = KatibClient.inProcess()) {
      ExperimentResult tuned =
          client
              .tune(spec, trial -> trial.reportMetric("loss", trial.getDouble("x")))
              .quiet()
              .await();
      assertThat(optimizer.result().trials())
          .map(TrialResult::parameters)
          .isEqualTo(tuned.trials().stream().map(TrialResult::parameters).toList());
      assertThat(optimizer.result().message()).isEqualTo(tuned.message());
    }
  }

  @Test
  void takesOutcomesInAnyOrderAndEndsWithTheLast() {
    Optimizer optimizer =
        Optimizer.create(line().constant("folds", 5).additionalMetrics("f1").maxTrials(3).build());
    List<Proposal> asked = askAll(optimizer);
    assertThat(asked).map(Proposal::number).containsExactly(1, 2, 3);
    assertThat(asked.get(0).getInt("folds")).isEqualTo(5);
    assertThatThrownBy(optimizer::ask)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("its 3 trials", "3 yet to be told", "tryAsk");

    optimizer.tell(asked.get(2), Map.of("loss", 0.1f, "f1", 0.7, "other", 4));
    optimizer.fail(asked.get(0), "out of memory");
    ExperimentResult early = optimizer.result();
    optimizer.tell(asked.get(1), 0.5);

    assertThat(early.state()).isEqualTo(ExperimentState.RUNNING);
    assertThat(early.trials())
        .map(TrialResult::state)
        .containsExactly(TrialState.FAILED, TrialState.RUNNING, TrialState.SUCCEEDED);
    assertThat(early.toHtml()).contains("out of memory");
    ExperimentResult result = optimizer.result();
    assertThat(result.state()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(result.best().metrics())
        .isEqualTo(Map.of("loss", 0.1, "f1", 0.7))
        .isEqualTo(result.best().metricsAtObjective());
    assertThat(result.best().history("other")).map(MetricPoint::value).containsExactly(4.0);
    assertThat(List.of(result.toCsv(), result.toJson(), result.toString()))
        .allSatisfy(text -> assertThat(text).contains("0.1", "0.5", "FAILED"));
    assertThat(result.toHtml()).contains("<svg", "It ran all its trials.");
  }

  @Test
  void threadsShareASpaceWithoutRepeats() throws Exception {
    Optimizer optimizer =
        Optimizer.create(
            TuneSpec.builder("all")
                .parameter("n", Search.integer(1, 200))
                .minimize("loss")
                .algorithm(Algorithm.random())
                .maxTrials(500)
                .build());
    Callable<Void> worker =
        () -> {
          for (Optional<Proposal> next; (next = optimizer.tryAsk()).isPresent(); ) {
            optimizer.tell(next.get(), next.get().getInt("n"));
          }
          return null;
        };
    ExecutorService pool = Executors.newFixedThreadPool(8);
    try {
      for (Future<Void> each : pool.invokeAll(Collections.nCopies(8, worker))) {
        each.get();
      }
    } finally {
      pool.shutdown();
    }
    assertThat(optimizer.result().trials())
        .hasSize(200)
        .allMatch(trial -> trial.objective() == trial.getInt("n"))
        .map(TrialResult::objective)
        .doesNotHaveDuplicates();
    assertThatThrownBy(optimizer::ask).hasMessageContaining("every point");
  }

  @Test
  void theGoalTheTimeAndFailuresEndTheAskingButNotTheTelling() {
    FakeClock clock = new FakeClock();
    Optimizer timed =
        new Optimizer(new Ledger(line().timeBudget(Duration.ofMinutes(1)).build().study, clock));
    Proposal late = timed.ask();
    clock.advance(Duration.ofMinutes(2));
    assertThatThrownBy(timed::ask).hasMessageContaining("time budget");
    timed.tell(late, 1);
    assertThat(timed.result().best().duration()).isEqualTo(Duration.ofMinutes(2));

    Optimizer aimed = Optimizer.create(line().goal(0.1).build());
    aimed.tell(aimed.ask(), 0);
    assertThatThrownBy(aimed::ask).hasMessageContaining("goal");

    Optimizer failing = Optimizer.create(line().maxFailedTrials(1).build());
    failing.fail(failing.ask(), "no GPU");
    assertThatThrownBy(failing::ask).hasMessageContaining("no GPU");
    assertThat(failing.result().state()).isEqualTo(ExperimentState.FAILED);
  }

  @Test
  void aRefusedTellChangesNothing() {
    TuneSpec spec = line().build();
    Optimizer optimizer = Optimizer.create(spec);
    Proposal next = optimizer.ask();
    Proposal foreign = Optimizer.create(spec).ask();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.tell(foreign, 1))
        .withMessageContaining("another optimizer");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.fail(foreign, "no"))
        .withMessageContaining("another optimizer");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.tell(next, Map.of("los", 1)))
        .withMessageContainingAll("\"loss\"", "[los]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.tell(next, Collections.singletonMap("loss", null)))
        .withMessageContaining("is null");
    optimizer.tell(next, 2);
    assertThatThrownBy(() -> optimizer.tell(next, 1))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("has been told");
    assertThatThrownBy(() -> optimizer.fail(next, "no")).isInstanceOf(IllegalStateException.class);
    assertThat(optimizer.result().trials()).map(TrialResult::objective).containsExactly(2.0);
  }

  @Test
  void onlyANeededValueThatIsNotFiniteFailsATrial() {
    Optimizer optimizer = Optimizer.create(line().additionalMetrics("f1").build());
    optimizer.tell(optimizer.ask(), Double.NEGATIVE_INFINITY);
    optimizer.tell(optimizer.ask(), Map.of("loss", 1, "f1", Double.NaN));
    assertThat(optimizer.result().trials().get(0).state()).isEqualTo(TrialState.FAILED);
    assertThat(optimizer.result().trials().get(0).message()).contains("\"loss\" was -Infinity");
    assertThat(optimizer.result().best().metrics()).isEqualTo(Map.of("loss", 1.0));
  }
}
