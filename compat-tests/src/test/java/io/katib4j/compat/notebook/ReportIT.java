package io.katib4j.compat.notebook;

import static io.katib4j.compat.notebook.Searches.HOSTILE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.compat.support.Checkout;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The report in a real browser. Its pages and screenshots stay in {@code target/reports}. */
@Tag("rig")
class ReportIT {
  private static JsonNode found;
  private static JsonNode messy;
  private static String best;
  private static ExperimentResult sixty;

  @BeforeAll
  static void browse() throws Exception {
    Path folder = Files.createDirectories(Checkout.ROOT.resolve("compat-tests/target/reports"));
    List<Path> pages = new ArrayList<>();
    TuneSpec empty =
        TuneSpec.builder("trials-0")
            .parameter("x", Search.uniform(0, 1))
            .minimize("loss")
            .maxTrials(1)
            .build();
    try (KatibClient katib = KatibClient.inProcess()) {
      List<ExperimentResult> results =
          List.of(
              Searches.messy(katib),
              Searches.tradeOff(katib),
              Searches.noisy(katib),
              Optimizer.create(empty).result(),
              Searches.hostile(katib, 1),
              Searches.hostile(katib, 2_000));
      for (ExperimentResult result : results) {
        pages.add(folder.resolve(result.name() + ".html"));
        result.save(pages.get(pages.size() - 1));
      }
      sixty = results.get(0);
      best = Integer.toString(results.get(0).best().number());
    }
    found = Jupyter.browse(pages);
    messy = found.at("/messy/use");
  }

  @ParameterizedTest
  @CsvSource({"trials-0,0,0", "trials-1,1,6", "trials-2000,2000,6", "messy,60,9", "trade-off,50,6"})
  void itLoadsNothingAndShowsEveryTrialEverywhere(String name, int trials, int charts) {
    JsonNode page = found.get(name);
    assertThat(page.get("console")).isEmpty();
    for (String reader : List.of("plain", "light", "phone")) {
      JsonNode seen = page.get(reader);
      assertThat(seen.get("charts").asInt()).as(reader).isEqualTo(charts);
      assertThat(seen.get("marks").asInt()).as(reader).isEqualTo(trials);
      assertThat(seen.get("requests").asInt()).as(reader).isZero();
      assertThat(seen.get("foreign").asInt()).as(reader).isZero();
      assertThat(seen.get("overflows").asBoolean()).as(reader).isFalse();
    }
    assertThat(page.at("/plain/tools").asInt()).isZero();
    assertThat(page.at("/phone/background")).isNotEqualTo(page.at("/light/background"));
    assertThat(page.at("/use/sorted").valueStream().map(key -> key.asDouble(1e300)).toList())
        .hasSize(trials)
        .isSorted();
  }

  @Test
  void divergedTrialsAreMarkedBeyondTheRangeUntilAllIsAskedFor() {
    assertThat(numbers("/home/y")).hasSizeGreaterThan(2).allMatch(tick -> tick > 0.4 && tick < 1);
    assertThat(messy.at("/home/beyond").asInt()).isBetween(4, 15);
    assertThat(messy.at("/home/caption").asText()).isEqualTo(messy.at("/home/beyond") + " beyond");
    assertThat(numbers("/all/y")).contains(1.0, 1000.0);
    assertThat(messy.at("/all/beyond").asInt()).isZero();
  }

  @Test
  void failedTrialsAreOnTheChartsWithWhatTheyShare() {
    assertThat(found.at("/messy/plain/failed").asInt()).isEqualTo(5);
    assertThat(found.at("/messy/plain/text").asText()).contains("max_depth=0", "inactive");
  }

  @Test
  void aLongMessageDoesNotStretchItsRow() {
    assertThat(found.at("/messy/phone/rowHeights")).hasSize(1);
  }

  @Test
  void hollowMarksAreNotFaded() {
    assertThat(found.at("/trade-off/light/hollow").asText()).isEqualTo("100%");
  }

  @Test
  void aDragZoomsAndADoubleClickPutsAllBack() {
    assertThat(numbers("/zoomed/x")).isNotEmpty().allMatch(tick -> tick > 15 && tick < 45);
    assertThat(numbers("/zoomed/y")).isNotEmpty().allMatch(tick -> tick < 0.65);
    assertThat(messy.at("/afterZoom/row").asText()).isEmpty();
    for (String name : List.of("messy", "trade-off", "trials-1", "trials-2000")) {
      JsonNode drawn = found.at("/" + name + "/use/home");
      JsonNode redrawn = found.at("/" + name + "/use/reset");
      assertThat(redrawn.get("x")).isEqualTo(drawn.get("x"));
      assertThat(redrawn.get("y")).isEqualTo(drawn.get("y"));
      assertThat(pixels(redrawn)).containsExactly(pixels(drawn), within(1.0));
    }
  }

  @Test
  void pointingShowsValues() {
    assertThat(messy.get("tip").asText()).containsPattern("Trial " + best + "\\s+best");
    assertThat(messy.get("curveTip").asText())
        .containsPattern(
            "valid-rmse at step (\\d+)\\s+0\\.\\d+\\s+train-rmse at step \\1\\s+0\\.\\d+");
  }

  @Test
  void aTrialIsFollowedThroughEveryChartAndTheTable() {
    assertThat(messy.at("/followed/row").asText()).isEqualTo(best);
    assertThat(messy.at("/followed/charts").asInt()).isEqualTo(9);
    assertThat(messy.at("/released/charts").asInt()).isZero();
    assertThat(messy.at("/fromTable/charts").asInt()).isEqualTo(9);
    assertThat(messy.at("/fromTable/bar").asText()).startsWith("Trial 60");
    assertThat(messy.at("/fromTable/kin").valueStream().map(JsonNode::asText))
        .containsExactlyInAnyOrder(best, "60");
  }

  @Test
  void aTrialsExactValuesAreCopiedAsJavaAndAsJson() throws Exception {
    TrialResult last = sixty.trials().get(59);

    assertThat(new ObjectMapper().readTree(messy.at("/copied/JSON").asText()))
        .isEqualTo(new ObjectMapper().readTree(sixty.toJson()).at("/trials/59/parameters"));
    assertThat(messy.at("/copied/Java").asText())
        .startsWith(
            "Map.of(\"eta\", "
                + last.getString("eta")
                + ", \"max_depth\", "
                + last.getInt("max_depth")
                + ", \"booster\", \"");
    assertThat(found.at("/messy/plain/text").asText()).contains(sixty.best().getString("eta"));
  }

  @Test
  void theTableIsFilteredAndSortedFromItsTop() {
    assertThat(found.at("/messy/work/failed").valueStream().map(JsonNode::asInt))
        .containsExactlyInAnyOrder(7, 19, 31, 43, 55);
    assertThat(
            found
                .at("/messy/work")
                .get("booster = dart max_depth>8")
                .valueStream()
                .map(JsonNode::asInt))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            sixty.trials().stream()
                .filter(each -> each.has("rate_drop") && each.getInt("max_depth") > 8)
                .map(TrialResult::number)
                .toList());
    assertThat(messy.get("scrollAfterSort").asInt()).isZero();
  }

  @Test
  void nothingOfTheTableIsCutOffOrCovered() {
    for (String name : List.of("messy", "noisy", "trade-off")) {
      assertThat(found.at("/" + name + "/light/tableOverflows").asBoolean()).as(name).isFalse();
      assertThat(found.at("/" + name + "/lastRowIsClear").asBoolean()).as(name).isTrue();
    }
  }

  @Test
  void zoomingKeepsTheFollowedTrialAndTheKeyboardsFocus() {
    assertThat(found.at("/messy/work/followedAfterZooms")).hasToString("[1,1,1]");
    assertThat(messy.get("focusAfterAll").asText()).isEqualTo("Reset");
  }

  @Test
  void aNoisySearchShowsItsRankingItsBaselineAndWhatFailuresShare() {
    assertThat(found.at("/noisy/console")).isEmpty();
    assertThat(found.at("/noisy/phone/overflows").asBoolean()).isFalse();
    assertThat(found.at("/noisy/plain/text").asText())
        .contains(
            "Ranking",
            "95% interval",
            "It beats the baseline",
            "Early stopping saved",
            "failed trials share norm=group");
  }

  @Test
  void textStaysText() {
    assertThat(found.at("/trials-2000/light/text").asText()).contains("Exception: " + HOSTILE);
    assertThat(found.at("/trials-1/use/tip").asText()).contains(HOSTILE);
    assertThat(found.at("/trials-1/use/followed/bar").asText()).contains(HOSTILE);
  }

  @Test
  void stoppedTrialsHaveCurves() {
    assertThat(found.at("/trials-2000/plain/stoppedCurves").asInt()).isPositive();
  }

  private static List<Double> numbers(String path) {
    return messy.at(path).valueStream().map(JsonNode::asDouble).toList();
  }

  private static double[] pixels(JsonNode chart) {
    return chart.get("places").valueStream().mapToDouble(JsonNode::asDouble).toArray();
  }
}
