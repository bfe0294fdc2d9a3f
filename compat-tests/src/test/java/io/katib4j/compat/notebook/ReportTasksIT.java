package io.katib4j.compat.notebook;

import static java.util.Map.entry;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.compat.support.Checkout;
import io.katib4j.tune.Estimate;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TuneSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Jobs that people do with a report: by mouse, finger and keyboard, and on paper. Its pages and
 * screenshots stay in {@code target/report-tasks}.
 */
@Tag("rig")
class ReportTasksIT {
  private static final Map<String, List<Integer>> MATCHES =
      Map.ofEntries(
          entry("time>1", List.of(2, 3, 4)),
          entry("time<500ms", List.of(1)),
          entry("time > 2m", List.of(3, 4)),
          entry("time=0.2 s", List.of(1)),
          entry("time=2 h 5 min", List.of(4)),
          entry("time>=1.5 s time<1h", List.of(2, 3)),
          entry("loss=0.90393", List.of(1)),
          entry("loss>0.90393", List.of(1, 4)),
          entry("lr>0.012345 lr<0.012346", List.of(1)),
          entry("loss<=0.90393", List.of(1, 2, 3)),
          entry("lr==0.012346", List.of(1)),
          entry("lr=0.0123456789", List.of(1)),
          entry("lr!=2e-3", List.of(1, 3, 4)),
          entry("act fn=leaky relu loss<1", List.of(1)),
          entry("state=best", List.of(2)));
  private static final Map<String, String> FAULTS =
      Map.of(
          "lrr<0.1", "The columns are trial, state, loss, lr, act fn, time, message",
          "lr<", "a value must follow",
          "lr=>0.1", "is not a number",
          "lr<0,01", "is not a number",
          "time>2 weeks", "No row has the text weeks",
          "time>soon", "write a time as",
          "act fn<3", "holds no numbers",
          "<b>", "Cannot read \"<b>\"");
  private static final CountDownLatch REPORTED = new CountDownLatch(1);
  private static final CountDownLatch SAVED = new CountDownLatch(1);

  private static JsonNode found;
  private static ExperimentResult ties;

  @BeforeAll
  static void browse(@TempDir Path store) throws Exception {
    Path folder =
        Files.createDirectories(Checkout.ROOT.resolve("compat-tests/target/report-tasks"));
    try (KatibClient local = KatibClient.local(store.resolve("local"));
        KatibClient katib = KatibClient.inProcess()) {
      Experiment logged =
          local.tune(
              spec("logged", 1),
              trial -> {
                System.out.println("Reading <shard> 7");
                throw new IllegalStateException("No such shard");
              });
      ties = Searches.ties(katib);
      Experiment failing =
          katib.tune(
              spec("all-failed", 4),
              trial -> {
                throw new IllegalStateException("No data");
              });
      Experiment running =
          katib.tune(
              spec("running", 2),
              trial -> {
                Stream.of(3.0, 2.0, 1.0).forEach(loss -> trial.reportMetric("loss", loss));
                REPORTED.countDown();
                SAVED.await();
              });
      assertThat(REPORTED.await(60, SECONDS)).isTrue();
      running.result().save(folder.resolve("running.html"));
      SAVED.countDown();
      for (ExperimentResult result :
          List.of(
              ties,
              Searches.tradeOff(katib),
              Searches.timed(store.resolve("timed.json")),
              Optimizer.create(spec("empty", 1)).result(),
              failing.quiet().await(),
              logged.quiet().await())) {
        result.save(folder.resolve(result.name() + ".html"));
      }
    }
    found =
        Jupyter.doTasks(
            folder, Stream.concat(MATCHES.keySet().stream(), FAULTS.keySet().stream()).toList());
  }

  @Test
  void noScriptFails() {
    assertThat(found.get("console")).isEmpty();
  }

  @Test
  void theRankingHasEveryTieWithItsParametersAndSaysWhereItIsCut() {
    List<String> tied =
        texts("/noise/opened").stream().filter(row -> row.contains(", tied")).toList();

    assertThat(texts("/noise/ranking")).hasSizeBetween(10, 11);
    assertThat(tied).hasSizeGreaterThan(15).allMatch(row -> row.matches("(?s).*lr=.*width=.*"));
    assertThat(text("/noise/text"))
        .contains(" of " + ties.ranking().size() + " points.", " more tied with the best")
        .contains("told apart from " + tied.size() + " other points");
  }

  @Test
  void theSummaryTheTableAndBestSoFarGiveOneFigure() {
    Estimate winner = ties.ranking().get(0);
    String figure = text("/noise/summary").replaceAll(" .*", "");

    assertThat(ties.trials()).anyMatch(trial -> trial.objective() > winner.mean() + 0.001);
    assertThat(Double.parseDouble(figure)).isCloseTo(winner.mean(), within(1e-5));
    assertThat(found.at("/noise/lineEnd").asDouble()).isCloseTo(winner.mean(), within(1e-7));
    assertThat(texts("/noise/table/" + (ties.best().number() - 1)))
        .containsExactly("SUCCEEDED, best", figure);
    assertThat(found.at("/noise/table").toString()).contains("SUCCEEDED, tied");
    assertThat(found.at("/noise/marks").valueStream().map(JsonNode::asDouble))
        .hasSameSizeAs(ties.ranking())
        .allMatch(height -> height < winner.mean() + 1e-7);
    assertThat(text("/noise/text")).contains("adjusted for luck");
  }

  @Test
  void theBaselineAndAllRunsOfAFollowedPointAreMarked() {
    List<Integer> runs = ties.ranking().get(0).trials().stream().map(TrialResult::number).toList();

    assertThat(found.at("/noise/baselines")).isEqualTo(found.at("/noise/charts"));
    assertThat(numbers(found.at("/noise/before/runs"))).isEmpty();
    assertThat(numbers(found.at("/noise/followed/rows"))).hasSizeGreaterThan(1).isEqualTo(runs);
    assertThat(numbers(found.at("/noise/followed/runs"))).hasSameElementsAs(runs);
  }

  @Test
  void theFilterTakesValuesAndTimesAsTheyAreShown() {
    MATCHES.forEach(
        (query, rows) -> {
          JsonNode seen = found.get("filter").get(query);
          assertThat(numbers(seen.get("rows"))).as(query).isEqualTo(rows);
          assertThat(seen.get("said").asText()).endsWith(" of 4 trials match: " + query);
        });
  }

  @Test
  void theFilterSaysWhatItCannotRead() {
    FAULTS.forEach(
        (query, fault) ->
            assertThat(found.get("filter").get(query).get("said").asText()).contains(fault));
    assertThat(found.at("/filter/lrr<0.1/rows")).hasSize(4);
  }

  @Test
  void copyIsOneTabAwayAndSaysThatItCopied() {
    assertThat(texts("/keyboard/there")).containsExactly("Copy as Java", "1", "Copy as Java");
    assertThat(text("/keyboard/said")).contains("Copied as Java.");
    assertThat(text("/keyboard/pasted"))
        .isEqualTo("Map.of(\"lr\", 0.0123456789, \"act fn\", \"leaky relu\")");
    assertThat(texts("/keyboard/on")).endsWith("2");
    assertThat(texts("/keyboard/back")).containsExactly("2", "Copy as Java", "2");
  }

  @Test
  void aPhoneKeepsWhatIsTappedInViewAndShowsBothObjectives() {
    assertThat(found.at("/phone/tappedAgain/rows"))
        .isNotEmpty()
        .isEqualTo(found.at("/phone/tapped/rows"))
        .isEqualTo(found.at("/phone/chosen/rows"));
    assertThat(text("/phone/tapped/tip")).contains("accuracy at step");
    assertThat(found.at("/phone/clearance").asDouble()).isBetween(0.0, 40.0);
    assertThat(texts("/phone/columns")).contains("auc", "bytes (at best auc)");
  }

  @Test
  void aPrintedTableIsWholeAndNamesItsFilter() {
    assertThat(text("/paper/filter")).matches("\\d+ of 50 trials match: depth=3");
    assertThat(texts("/paper/controls")).isEmpty();
    assertThat(found.at("/paper/folded").asInt(1)).isZero();
    assertThat(found.at("/paper/overflows").asBoolean(true)).isFalse();
  }

  @Test
  void aLogIsShownOrSaidToBeEmptyAndAConstraintHasItsLimit() {
    assertThat(text("/logged/log")).contains("Reading <shard> 7");
    assertThat(text("/all-failed/text"))
        .contains("To fix it, start from trial 1.", "Trial 1 left no log.")
        .doesNotContain("log of");
    assertThat(text("/trade-off/text")).contains("Breaking the constraint (millis at most 20): ");
  }

  @Test
  void withNoWinnerThePageSaysSoAndItsTrialsCanBeFollowed() {
    for (String name : List.of("running", "empty", "all-failed")) {
      assertThat(text("/" + name + "/text"))
          .contains("No trial has an objective.")
          .doesNotContain("NaN", "null", "Best", "better trials", "No data Algorithm");
    }
    assertThat(text("/running/bar")).contains("Trial 1", "not ended");
    assertThat(found.at("/running/curves").asInt()).isOne();
    assertThat(text("/all-failed/bar")).contains("Trial 4", "No data");
  }

  private static TuneSpec spec(String name, int trials) {
    return TuneSpec.builder(name)
        .parameter("x", Search.uniform(0, 1))
        .minimize("loss")
        .maxTrials(trials)
        .maxFailedTrials(trials)
        .parallelTrials(1)
        .build();
  }

  private static String text(String path) {
    return found.requiredAt(path).asText();
  }

  private static List<String> texts(String path) {
    return found.requiredAt(path).valueStream().map(JsonNode::asText).toList();
  }

  private static List<Integer> numbers(JsonNode array) {
    return array.valueStream().map(JsonNode::asInt).toList();
  }
}
