package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.internal.report.LineReporter;
import io.katib4j.testing.FixedTrial;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No metric of a user's can pass for one of the marks by which a trial is judged. */
class ReservedNamesTest {
  private static TuneSpec.Builder spec() {
    return TuneSpec.builder("s").parameter("x", Search.uniform(0, 1)).minimize("loss").maxTrials(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"katib4j-score", "Katib4J-Stopped", "katib4j-mine"})
  void everyWayInRefusesThePrefix(String name) {
    for (Objective objective :
        List.<Objective>of(
            trial -> trial.reportMetric(name, -9.0),
            trial -> trial.reportMetric(name, -9f, 1),
            trial -> trial.reportMetrics(Map.of("loss", 1, name, -9)),
            Objective.command("echo", LineReporter.MARK + "1 -9 " + name))) {
      assertThatThrownBy(() -> FixedTrial.of(Map.of()).run(objective))
          .hasMessageContaining("is reserved");
    }
    for (UnaryOperator<TuneSpec.Builder> use :
        List.<UnaryOperator<TuneSpec.Builder>>of(
            spec -> spec.maximize(name),
            spec -> spec.additionalMetrics(name),
            spec -> spec.metricStrategy(name, MetricStrategy.LATEST))) {
      assertThatThrownBy(() -> use.apply(spec()).build()).hasMessageContaining("is reserved");
    }
    Optimizer optimizer = Optimizer.create(spec().build());
    Proposal proposal = optimizer.tryAsk().orElseThrow();
    assertThatThrownBy(() -> optimizer.tell(proposal, Map.of("loss", 1, name, -9)))
        .hasMessageContaining("is reserved");
    optimizer.tell(proposal, Map.of("loss", 1, "my-" + name, -9));
    assertThat(optimizer.result().best().objective()).isEqualTo(1);
  }
}
