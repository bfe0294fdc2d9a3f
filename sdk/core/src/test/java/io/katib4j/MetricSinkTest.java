package io.katib4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.testing.FixedTrial;
import io.katib4j.testing.InMemoryReporter;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetricSinkTest {
  private static void train(MetricSink metrics) {
    metrics.reportMetric("loss", 0.1f);
    metrics.reportMetrics(Map.of("loss", 2), 5);
  }

  @Test
  void theSameCodeReportsToATrialAndToAReporter() throws Exception {
    InMemoryReporter alone = new InMemoryReporter();
    train(alone);
    InMemoryReporter tuned = FixedTrial.of(Map.of()).run(MetricSinkTest::train);

    for (InMemoryReporter each : List.of(alone, tuned)) {
      assertThat(each.values("loss")).containsExactly(0.1, 2.0);
      assertThat(each.steps("loss")).containsExactly(1L, 5L);
    }
  }

  /** A serialized method reference names the declaring type, and compiled programs compare that. */
  @Test
  void bothKindsStillDeclareEachMethod() throws Exception {
    assertThat(MetricSink.class.getMethods()).hasSize(8);
    for (Method shared : MetricSink.class.getMethods()) {
      for (Class<?> kind : List.of(Trial.class, MetricsReporter.class)) {
        assertThat(kind.getMethod(shared.getName(), shared.getParameterTypes()).getDeclaringClass())
            .isEqualTo(kind);
      }
    }
  }
}
