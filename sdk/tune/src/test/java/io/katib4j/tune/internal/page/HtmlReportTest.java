package io.katib4j.tune.internal.page;

import static io.katib4j.tune.internal.engine.Studies.done;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.study;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.analysis.Importance;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HtmlReportTest {
  private static final Study LINE = study("random random_state=1", range("a", 2, 20));

  /** A part that fitted a model of its own would see the slope, and not the flat losses. */
  @Test
  void theFindingsAndTheSharesComeFromOneModel() {
    Snapshot slope =
        new Snapshot(LINE, ExperimentState.SUCCEEDED, "", trials(a -> a), List.of(), null);

    assertThat(HtmlReport.render(slope, trial -> Map.of(), trial -> ""))
        .contains("on its lower bound", "<span>100%</span>");
    assertThat(
            new HtmlReport(slope, new Importance(LINE, trials(a -> 1)))
                .body(trial -> Map.of(), trial -> ""))
        .contains("<span>0%</span>")
        .doesNotContain("on its lower bound");
  }

  private static List<TrialRecord> trials(IntToDoubleFunction loss) {
    return IntStream.rangeClosed(2, 20)
        .mapToObj(a -> done(a - 1, Map.of("a", Integer.toString(a)), loss.applyAsDouble(a)))
        .toList();
  }
}
