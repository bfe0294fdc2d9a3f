package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.testing.FixedTrial;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.local.AskTellExperiment;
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
          for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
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
        new Optimizer(
            new AskTellExperiment(
                line().timeBudget(Duration.ofMinutes(1)).build().study, List.of(), clock));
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
  void knowsConditionsFurtherObjectivesAndConstraints() {
    Optimizer optimizer =
        Optimizer.create(
            TuneSpec.builder("front")
                .parameter("kind", Search.choice("flat", "deep"))
                .parameter("depth", Search.integer(1, 3).when("kind", "deep"))
                .minimize("loss")
                .minimize("bytes")
                .requireAtMost("millis", 2)
                .build());
    List<Proposal> asked = askAll(optimizer);
    assertThat(asked).hasSize(4);
    assertThatThrownBy(optimizer::ask).hasMessageContaining("Every point");
    for (Proposal next : asked) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> optimizer.tell(next, 1))
          .withMessageContaining("bytes");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> optimizer.tell(next, Map.of("loss", 1, "bytes", 1)))
          .withMessageContaining("millis");
      if (next.has("depth")) {
        int depth = next.getInt("depth");
        optimizer.tell(next, Map.of("loss", -depth, "bytes", depth, "millis", depth));
      } else {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> next.getInt("depth"))
            .withMessageContainingAll("inactive", "kind");
        optimizer.tell(next, Map.of("loss", -9, "bytes", Double.NaN, "millis", 0));
      }
    }
    assertThat(optimizer.result().paretoFront())
        .map(TrialResult::objective)
        .containsExactly(-2.0, -1.0);
  }

  @Test
  void resumingGoesOnAsIfItHadNotStopped() {
    TuneSpec spec = line().maxTrials(14).build();
    Optimizer first = Optimizer.create(spec);
    for (int i = 0; i < 12; i++) {
      Proposal next = first.ask();
      first.tell(next, next.getDouble("x"));
    }
    Proposal cut = first.ask();

    Optimizer second = Optimizer.resume(spec, first.result());
    assertThat(second.result().best()).isEqualTo(first.result().best());
    List<Proposal> rest = askAll(second);
    assertThat(rest)
        .map(Proposal::parameters)
        .containsExactly(cut.parameters(), first.ask().parameters());
    rest.forEach(next -> second.tell(next, 1));
    assertThat(second.result().state()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(second.result().trials()).hasSize(14);
    assertThat(second.result().toHtml()).contains("<svg");

    for (TuneSpec.Builder other :
        List.of(
            spec.toBuilder().parameter("x", Search.uniform(0, 2)),
            line().constant("k", 1),
            line().minimize("bytes"),
            line().requireAtMost("millis", 1))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Optimizer.resume(other.build(), first.result()))
          .withMessageContaining("startFrom");
    }
  }

  @Test
  void aScoredTrialOfAnExperimentIsReplayedAndLearnedFrom() throws Exception {
    TuneSpec spec =
        TuneSpec.builder("few")
            .parameter("n", Search.integer(1, 3))
            .constant("scale", 10)
            .minimize("loss")
            .maxTrials(2)
            .build();
    Objective objective = Objective.scored(trial -> trial.getInt("n") * trial.getInt("scale"));
    try (KatibClient client = KatibClient.inProcess()) {
      ExperimentResult result = client.tune(spec, objective).quiet().await();
      TrialResult best = result.best();
      assertThat(FixedTrial.of(best.parameters(), best.constants()).run(objective).last("score"))
          .isEqualTo(best.objective())
          .isEqualTo(10 * best.getInt("n"));
      assertThat(askAll(Optimizer.create(spec.toBuilder().startFrom(result).build())))
          .hasSize(2)
          .last()
          .extracting(Proposal::parameters)
          .isNotIn(result.trials().stream().map(TrialResult::parameters).toList());
    }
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
    assertThat(optimizer.result().trials().get(0).message()).contains("\"loss\" was never finite");
    assertThat(optimizer.result().best().metrics()).isEqualTo(Map.of("loss", 1.0));
  }
}
