package io.katib4j.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Katib;
import io.katib4j.Objective;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class FixedTrialTest {
  @Test
  void runsAnObjectiveAndKeepsWhatItReportedEitherWay() throws Exception {
    InMemoryReporter metrics =
        FixedTrial.of(Map.of("lr", 0.5, "unit", TimeUnit.DAYS))
            .stopAfter("loss", 3)
            .run(
                trial -> {
                  for (int i = 0; !trial.shouldStop(); i++) {
                    Katib.reportMetric("loss", i * trial.getDouble("lr"));
                  }
                  trial.reportMetric("hours", trial.getEnum("unit", TimeUnit.class).toHours(1));
                });
    assertThat(metrics.values("loss")).containsExactly(0.0, 0.5, 1.0);
    assertThat(metrics.last("hours")).isEqualTo(24);
    assertThat(Katib.currentTrial()).isEmpty();
  }

  @Test
  void aWrongNameOrTypeSaysWhatThereIs() {
    FixedTrial fixed = FixedTrial.of(new TreeMap<>(Map.of("lr", 0.5, "big", 1L << 40)));
    assertThatThrownBy(() -> fixed.run(trial -> trial.getDouble("lrr")))
        .hasMessageContainingAll("[big, lr]", "Did you mean \"lr\"");
    assertThatThrownBy(() -> fixed.run(trial -> trial.getInt("lr")))
        .hasMessageContaining("not a whole number");
    assertThatThrownBy(() -> fixed.run(trial -> trial.getInt("big")))
        .hasMessageContaining("getLong");
    assertThatThrownBy(() -> fixed.run(trial -> trial.getBoolean("lr")))
        .hasMessageContaining("true or false");
    assertThatThrownBy(() -> fixed.run(trial -> trial.file("data")))
        .hasMessageContaining("no file \"data\"");
  }

  @Test
  void aReturnedScoreIsReportedAndConstantsAreRead() throws Exception {
    Objective objective = Objective.scored(trial -> trial.getDouble("lr") * trial.getInt("epochs"));
    assertThat(
            FixedTrial.of(Map.of("lr", "0.5"), Map.of("epochs", "3"))
                .run(objective)
                .values("score"))
        .containsExactly(1.5);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FixedTrial.of(Map.of("lr", 1), Map.of("lr", 2)))
        .withMessageContaining("also a parameter");
  }

  @Test
  void aReporterCapturesStaticCalls() {
    InMemoryReporter reporter = new InMemoryReporter();
    reporter.capture(() -> Katib.reportMetrics(Map.of("loss", 0.1f)));
    assertThat(reporter.values("loss")).containsExactly(0.1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> reporter.last("los"))
        .withMessageContaining("[loss]");
  }
}
