package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.tune.internal.search.StockService;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a spec makes of {@code near} and {@code cost}. */
class GuessAndCostTest {
  private static TuneSpec.Builder spec(Search search) {
    return TuneSpec.builder("s").parameter("x", search).minimize("loss");
  }

  private static Map<String, String> guesses(TuneSpec.Builder spec) {
    return spec.build().study.protocol().guesses();
  }

  @Test
  void aGuessIsWrittenAsItsParameterWritesIt() {
    Map.of(
            Search.uniform(0, 2).near(1), "1.0",
            Search.uniform(0, 1, 0.25).near(0.3), "0.25",
            Search.integer(1, 10, 4).near(10), "9",
            Search.logInteger(1, 100).near(7.6), "8",
            Search.uniform(0.1f, 1).near(0.1f), Double.toString(0.1f),
            Search.choice(1, 2).near(2.0), "2",
            Search.choice(true, false).near(false), "false",
            Search.choice(List.of(DayOfWeek.values())).near(DayOfWeek.FRIDAY), "FRIDAY",
            Search.choice("a", "b").near("c").near("b"), "b")
        .forEach((search, text) -> assertThat(guesses(spec(search))).isEqualTo(Map.of("x", text)));
  }

  @Test
  void aGuessThatIsNoValueIsRefusedWithTheCause() {
    Map.of(
            Search.uniform(0, 1).near(1.5), "takes 0 to 1",
            Search.integer(1, 9).near(9.2), "takes 1 to 9",
            Search.uniform(0, 1).near(Double.NaN), "must be finite",
            Search.uniform(0, 1).near("low"), "takes 0 to 1",
            Search.choice(1, 4).near(3), "takes [1, 4]",
            Search.choice("a").near(List.of("a")), "must be a string",
            Search.uniform(0, 1, 0).near(0.5), "step")
        .forEach(
            (search, cause) ->
                assertThatThrownBy(spec(search)::build)
                    .hasMessageContainingAll("1 problem", "\"x\"", cause));
  }

  @Test
  void aGuessAndAConditionKeepEachOther() {
    Search y = Search.integer(1, 9);
    TuneSpec one = spec(Search.choice("a", "b")).parameter("y", y.near(3).when("x", "a")).build();
    TuneSpec other = spec(Search.choice("a", "b")).parameter("y", y.when("x", "a").near(3)).build();

    assertThat(one.study).isEqualTo(other.study);
    assertThat(one.toString()).contains("near 3, when");
  }

  @Test
  void aGuessGoesWithItsParameter() {
    TuneSpec first =
        spec(Search.integer(1, 9).near(3)).parameter("y", Search.integer(1, 9).near(4)).build();

    assertThat(guesses(first.toBuilder())).isEqualTo(Map.of("x", "3", "y", "4"));
    assertThat(guesses(first.toBuilder().parameter("x", Search.integer(5, 9).near(6))))
        .isEqualTo(Map.of("x", "6", "y", "4"));
    assertThat(guesses(first.toBuilder().parameter("x", Search.integer(1, 9))))
        .containsOnlyKeys("y");
    assertThat(guesses(first.toBuilder().constant("x", 1))).containsOnlyKeys("y");
  }

  @Test
  void aCostIsTrackedOnceAndOnlyAutoTakesIt() {
    TuneSpec spec = spec(Search.uniform(0, 1).near(0.5)).cost("bill").build();

    assertThat(spec.study.goal().tracked()).containsExactly("loss", "bill");
    assertThat(spec.toBuilder().build().study).isEqualTo(spec.study);
    assertThat(spec.toBuilder().cost("loss").build().study.goal().tracked())
        .containsExactly("loss");
    assertThat(spec.toBuilder().requireAtMost("bill", 2).build().study.goal().tracked())
        .containsExactly("loss", "bill");
    assertThatThrownBy(spec.toBuilder().algorithm(Algorithm.tpe())::build)
        .hasMessageContainingAll("cost", "tpe");
    assertThat(StockService.HYPEROPT.refusals(spec.study))
        .singleElement()
        .asString()
        .contains("cost");
    assertThat(StockService.HYPEROPT.warnings(spec.study)).anyMatch(each -> each.contains("near"));
  }

  @Test
  void aCostThatNoTrialReportsFailsNoneAndIsNotSilent() {
    for (String name : List.of("bil", "free", "bill")) {
      List<String> notes = new ArrayList<>();
      try (KatibClient katib = KatibClient.inProcess()) {
        ExperimentResult result =
            katib
                .tune(
                    spec(Search.uniform(0, 1)).cost(name).maxTrials(3).build(),
                    trial -> trial.reportMetrics(Map.of("loss", 1, "bill", 2, "free", 0)))
                .quiet()
                .onProgress(progress -> notes.addAll(progress.notes()))
                .await();

        assertThat(result.trials())
            .hasSize(3)
            .allMatch(each -> each.state() == TrialState.SUCCEEDED);
        assertThat(notes)
            .filteredOn(note -> note.contains("cannot weigh"))
            .hasSize(name.equals("bill") ? 0 : 1);
        assertThat(result.toString().contains("cannot weigh")).isEqualTo(!name.equals("bill"));
      }
    }
  }
}
