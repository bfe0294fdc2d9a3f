package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Saving and loading must not matter, whichever features meet. */
class SaveAndLoadTest {
  @TempDir Path folder;

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("seeds", 40));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aLoadedResultIsTheLiveOne(long seed) throws IOException {
    RandomSearches search = RandomSearches.perhapsWarm(seed);
    if (seed % 4 == 1) {
      ExperimentResult earlier = search.run();
      if (!earlier.ranking().isEmpty()) {
        search =
            new RandomSearches(
                search.spec().toBuilder().startFrom(earlier).build(), search.training());
      }
    }
    ExperimentResult live = seed % 5 == 0 ? search.runInPart() : search.run();
    TuneSpec longer = RandomSearches.of(seed).spec().toBuilder().maxTrials(40).build();
    List<Object> verdict = verdict(live);
    List<Object> resumed = next(Optimizer.resume(longer, live), search);

    for (String text : List.of(live.toJson(), live.toCsv())) {
      Path file = Files.writeString(folder.resolve("saved"), text);
      ExperimentResult loaded = ExperimentResult.load(file);

      assertThat(verdict(loaded)).isEqualTo(verdict);
      assertThat(records(loaded)).isEqualTo(records(live));
      assertThat(loaded.spec().study).isEqualTo(live.spec().study);
      assertThat(next(Optimizer.resume(longer, loaded), search)).isEqualTo(resumed);
      if (!live.ranking().isEmpty()) {
        assertThat(longer.toBuilder().startFrom(file).build().study)
            .isEqualTo(longer.toBuilder().startFrom(live).build().study);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void theNextSearchRunsTheWinnerFirst(long seed) {
    RandomSearches search = RandomSearches.of(seed);
    ExperimentResult live = search.run();
    Study next = search.spec().study;
    if (!live.ranking().isEmpty() && !next.isOutside(live.best().parameters())) {
      assertThat(search.spec().toBuilder().startFrom(live).build().study.queued())
          .containsExactly(live.best().parameters());
    }
  }

  private static List<Object> verdict(ExperimentResult result) {
    List<Object> said = new ArrayList<>();
    for (Estimate each : result.ranking()) {
      said.add(
          List.of(
              each.parameters(),
              each.mean(),
              each.low(),
              each.high(),
              each.isTiedWithBest(),
              each.trials().stream().map(TrialResult::number).toList()));
    }
    said.add(said.isEmpty() ? 0 : result.best().number());
    said.add(result.paretoFront().stream().map(TrialResult::number).toList());
    said.add(result.stepsSaved());
    return said;
  }

  private static List<Object> records(ExperimentResult result) {
    List<Object> all = new ArrayList<>();
    for (TrialRecord trial : result.snapshot.trials()) {
      TreeMap<String, Double> values = new TreeMap<>();
      trial
          .metrics()
          .forEach(
              (name, each) ->
                  values.put(name, each.by(result.snapshot.study().goal().strategy(name))));
      all.add(List.of(trial.number(), trial.name(), trial.state(), trial.parameters(), values));
    }
    return all;
  }

  private static List<Object> next(Optimizer optimizer, RandomSearches search) {
    List<Object> asked = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      optimizer
          .tryAsk()
          .ifPresent(
              each -> {
                asked.add(List.of(each.number(), each.parameters(), each.seed()));
                search.training().tell(optimizer, each);
              });
    }
    return asked;
  }
}
