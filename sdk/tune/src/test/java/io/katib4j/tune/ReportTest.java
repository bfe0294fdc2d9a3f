package io.katib4j.tune;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.page.HtmlReport;
import io.katib4j.tune.internal.run.Snapshot;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What the report's page holds. A browser reads it in {@code ReportIT}. */
class ReportTest {
  private final TuneSpec.Builder spec =
      TuneSpec.builder("page").parameter("x", Search.uniform(0, 1)).minimize("loss").maxTrials(9);
  private final List<TrialRecord> trials = new ArrayList<>();

  @Test
  void theFrontAndWhatBreaksAConstraintAreMarked() {
    spec.minimize("bytes").requireAtMost("bytes", 50);
    add(TrialState.SUCCEEDED, Map.of("loss", 1.0, "bytes", 60.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 2.0, "bytes", 40.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 2.1, "bytes", 45.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 90.0, "bytes", 10.0));

    assertThat(page(trial -> Map.of()))
        .contains(
            "<i class=\"infeasible\" data-at=\"60,1\"",
            "<i class=\"best\" data-at=\"40,2\"",
            "<i class=\"trial\" data-at=\"45,2.1\"",
            "<i class=\"front\" data-at=\"10,90\"",
            "<polyline class=\"front\" data-at=\"10,90 40,90 40,2\"",
            "class=\"limit\" data-at=\"50,-Infinity Infinity,Infinity\"")
        .doesNotContain(" beyond<");
  }

  @Test
  void trialsThatAllBreakAConstraintAreChartedWithNoBest() {
    spec.requireAtMost("bytes", 50);
    add(TrialState.SUCCEEDED, Map.of("loss", 1.0, "bytes", 60.0));

    assertThat(page(trial -> Map.of()))
        .contains(
            "meets the constraint (bytes at most 50).", "<i class=\"infeasible\" data-at=\"60,1\"")
        .doesNotContain("class=\"best\"");
  }

  @Test
  void withNoObjectiveFailedAndRunningTrialsStillShow() {
    IntStream.range(0, 5).forEach(i -> add(TrialState.FAILED, Map.of()));
    add(TrialState.RUNNING, Map.of());

    assertThat(page(trial -> Map.of("memory", history(3))))
        .contains(
            "id=\"insights\"",
            "Parallel coordinates",
            "<polyline class=\"failed m0\" data-at=\"1,0 2,1 3,2\"",
            "<polyline class=\"running m0\"")
        .doesNotContainPattern("(?s)NaN.*<script>");
  }

  @Test
  void aRunningTrialThatIsAheadIsInRangeAndOneThatDivergesIsNot() {
    add(TrialState.SUCCEEDED, Map.of("loss", 5.0));
    add(TrialState.RUNNING, Map.of());
    add(TrialState.RUNNING, Map.of());
    List<List<Double>> losses = List.of(List.of(6.0, 5.0), List.of(4.0, 1.0), List.of(9.0, 1e5));

    String page =
        page(
            trial ->
                Map.of(
                    "loss",
                    IntStream.range(0, losses.get(trial.number() - 1).size())
                        .mapToObj(
                            i ->
                                new MetricPoint(
                                    Instant.EPOCH, losses.get(trial.number() - 1).get(i), i + 1))
                        .toList()));

    assertThat(page)
        .contains(">1 beyond<", "data-off=\"up\" data-trial=\"3\"")
        .doesNotContain("data-off=\"down\" data-trial");
  }

  @Test
  void aMetricOfEachBatchIsFittedToItsKinOfEachEpoch() {
    add(TrialState.SUCCEEDED, Map.of("loss", 0.0));

    assertThat(page(trial -> Map.of("train_loss", history(4), "loss", history(2))))
        .contains("class=\"best m1 kin\" data-at=\"0.5,0 1,1 1.5,2 2,3\"", "fitted to these");
  }

  @Test
  void historiesThatCannotBeReadCostOnlyTheirCurves() {
    add(TrialState.SUCCEEDED, Map.of("loss", 1.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 2.0));

    assertThat(page(trial -> unreadable())).contains("There are no curves. No way in.", "so far");
    assertThat(page(trial -> trial.number() == 1 ? Map.of("loss", history(2)) : unreadable()))
        .contains("Some curves are missing. No way in.", "class=\"best m0\"");
  }

  @Test
  void aHugeResultIsDrawnInPartAndSaysSo() {
    IntStream.range(0, 3_000)
        .forEach(
            i ->
                add(
                    i % 10 == 0 ? TrialState.FAILED : TrialState.SUCCEEDED,
                    Map.of("loss", 1.0 * i)));
    Map<String, List<MetricPoint>> histories =
        IntStream.range(0, 50).boxed().collect(toMap(i -> "metric" + i, i -> history(300)));
    List<TrialRecord> read = new ArrayList<>();

    String page =
        page(
            trial -> {
              read.add(trial);
              return histories;
            });

    assertThat(read).hasSize(100).contains(trials.get(1));
    assertThat(page.length()).isLessThan(5_000_000);
    assertThat(Pattern.compile("<tr class").matcher(page).results().count()).isEqualTo(3_000);
    assertThat(page).contains("show 2000 of 3000", "show 100 of 3000", "no room for the curves of");
    assertThat(page.indexOf("show 100 of"))
        .isBetween(page.indexOf("Learning curves"), page.indexOf("Parameter importance"));
  }

  @Test
  void theFrontAndBrokenConstraintsAreSaidInWords() {
    spec.minimize("bytes").requireAtMost("bytes", 50);
    add(TrialState.SUCCEEDED, Map.of("loss", 1.0, "bytes", 60.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 2.0, "bytes", 40.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 3.0, "bytes", 10.0));

    assertThat(page(trial -> Map.of()))
        .contains(
            "On the Pareto front: trials 2, 3.",
            "Breaking the constraint (bytes at most 50): trial 1.",
            "SUCCEEDED, </span>breaks the constraint (bytes at most 50)<",
            "SUCCEEDED, </span>best, on the Pareto front");
  }

  @Test
  void theSummaryNamesTheLimitThatABaselineBreaks() {
    spec.requireAtMost("bytes", 50).requireAtLeast("speed", 1).baseline(Map.of("x", 1.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 1.0, "bytes", 60.0, "speed", 2.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 2.0, "bytes", 40.0, "speed", 2.0));

    assertThat(page(trial -> Map.of()))
        .contains("It meets the constraint (bytes at most 50), which the baseline (trial 1, 1)")
        .doesNotContain("Breaking the constraint (speed");
  }

  @Test
  void aPointThatLooksBetterButFailsIsPassedOverAndNeverBestSoFar() {
    spec.repeats(3).requireAtMost("bytes", 50);
    add(0.1, TrialState.SUCCEEDED, Map.of("loss", 1.0, "bytes", 10.0));
    add(0.1, TrialState.FAILED, Map.of());
    add(0.1, TrialState.FAILED, Map.of());
    for (double luck : List.of(-0.1, 0.0, 0.1)) {
      add(0.2, TrialState.SUCCEEDED, Map.of("loss", 5 + luck, "bytes", 10 + luck));
      add(0.3, TrialState.SUCCEEDED, Map.of("loss", 3 - luck, "bytes", 52 + 30 * luck));
    }

    assertThat(page(trial -> Map.of()))
        .contains("Trial 1</button>, passed over", "</span>estimated to break the constraint")
        .containsPattern("<polyline class=\"best\" data-at=\"4,([\\d.]+) 9,\\1 9,\\1\"");
  }

  @Test
  void theDotIsWhereTheObjectiveIsTakenFrom() {
    add(TrialState.SUCCEEDED, Map.of("loss", 1.0, "katib4j-step", 2.0));

    assertThat(page(trial -> Map.of("loss", history(4))))
        .contains("<i class=\"best m0\" data-at=\"2,1\"", "(minimized), at step 2");
  }

  @Test
  void failedTrialsWithNoCurveTakeNoPlaceAndShowTheEndOfALog() {
    IntStream.range(0, 200)
        .forEach(
            i ->
                add(
                    i % 4 == 0 ? TrialState.FAILED : TrialState.SUCCEEDED,
                    Map.of("loss", 1.0 * i)));

    String page =
        page(trial -> trial.state() == TrialState.FAILED ? Map.of() : Map.of("loss", history(3)));

    assertThat(Pattern.compile("<polyline class=\"\\w+ m0").matcher(page).results()).hasSize(100);
    assertThat(page)
        .contains("show 100 of 200", "early\n&lt;last&gt; words of trial-1<")
        .doesNotContain("early\n".repeat(20));
  }

  @Test
  void aConstantMetricHasNoChart() {
    spec.requireAtMost("bytes", 50);
    add(TrialState.SUCCEEDED, Map.of("loss", 1.0, "bytes", 7.0));
    add(TrialState.SUCCEEDED, Map.of("loss", 2.0, "bytes", 7.0));
    List<MetricPoint> flat =
        List.of(new MetricPoint(Instant.EPOCH, 7, 1), new MetricPoint(Instant.EPOCH, 7, 2));

    assertThat(page(trial -> Map.of("loss", history(3), "bytes", flat)))
        .contains("Every trial had bytes=7", "have no curves: bytes")
        .doesNotContain("by bytes", "bytes by");
  }

  private void add(TrialState state, Map<String, Double> values) {
    add(1.0 / (trials.size() + 1), state, values);
  }

  private void add(double x, TrialState state, Map<String, Double> values) {
    int number = trials.size() + 1;
    trials.add(
        new TrialRecord(
            number,
            "trial-" + number,
            state,
            state == TrialState.FAILED ? "It threw." : "",
            Map.of("x", Double.toString(x)),
            values.entrySet().stream()
                .collect(
                    toMap(
                        Map.Entry::getKey,
                        each ->
                            new MetricSummary(each.getValue(), each.getValue(), each.getValue()))),
            0,
            0));
  }

  private String page(Function<TrialRecord, Map<String, List<MetricPoint>>> histories) {
    return HtmlReport.render(
        new Snapshot(spec.build().study, ExperimentState.SUCCEEDED, "", trials, List.of(), null),
        histories,
        trial -> "early\n".repeat(99) + "<last> words of " + trial.name());
  }

  private static List<MetricPoint> history(int steps) {
    return IntStream.range(0, steps)
        .mapToObj(i -> new MetricPoint(Instant.EPOCH, i, i + 1))
        .toList();
  }

  private static Map<String, List<MetricPoint>> unreadable() {
    throw new KatibException("No way in.");
  }
}
