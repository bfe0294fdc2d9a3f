package io.katib4j.tune.internal.display;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TextProgressTest {
  @Test
  void aTerminalIsRedrawnAndALogGetsPlainLines() {
    assertThat(printed(true))
        .contains("\rp: 1/3 done, 1 running, 0 failed, best loss 0.5, about 3.0 s left")
        .endsWith("\r");
    assertThat(printed(false).lines())
        .containsExactly(
            "[katib4j] p-1 SUCCEEDED loss=0.5 (x=a [2J)",
            "[katib4j] p: 1/3 done, 1 running, 0 failed, best loss 0.5, about 3.0 s left");
  }

  @Test
  void latestValuesGiveWayOnANarrowLine() {
    List<TrialRecord> trials =
        IntStream.rangeClosed(1, 4)
            .mapToObj(
                i ->
                    Latest.add(
                        TrialRecord.open(i, "t" + i, TrialState.RUNNING, "", Map.of(), 1),
                        Map.of("loss", i / 8.0)))
            .toList();
    Study study =
        Studies.study("random", Studies.range("x", 0, 1)).withBudget(new Budget(9, 4, null));
    Update update =
        new ProgressTracker(new FakeClock())
            .next(new Snapshot(study, ExperimentState.RUNNING, "", trials, List.of(), null));
    assertThat(update.summary(79))
        .isEqualTo(study.name() + ": 0/9 done, 4 running (at 0.125, 0.25, 0.375, ...), 0 failed");
    assertThat(update.summary(50)).isEqualTo("0/9 done, 4 running (at 0.125, ...), 0 failed");
  }

  private static String printed(boolean terminal) {
    Study study =
        new Study(
            "p",
            List.of(Dimension.choice("x", List.of("a", "b", "c"), false)),
            Map.of(),
            new Goal("loss", false, null, List.of(), Map.of()),
            new AlgorithmSpec("grid", Map.of()),
            new Budget(3, 1, null),
            new Limits(0, null),
            null,
            List.of(),
            new Resources(null, null, Map.of(), List.of()));
    List<TrialRecord> trials =
        List.of(
            new TrialRecord(
                1,
                "p-1",
                TrialState.SUCCEEDED,
                "",
                Map.of("x", "a\u001b[2J"),
                Map.of("loss", new MetricSummary(0.5, 1, 1)),
                1,
                3001),
            TrialRecord.open(
                2, "p-2", TrialState.RUNNING, "", Map.of(), FakeClock.START.toEpochMilli() - 3000));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (TextProgress view = new TextProgress(new PrintStream(bytes, true, UTF_8), terminal)) {
      view.show(
          new ProgressTracker(new FakeClock())
              .next(new Snapshot(study, ExperimentState.RUNNING, "", trials, List.of(), null)));
    }
    return bytes.toString(UTF_8);
  }
}
