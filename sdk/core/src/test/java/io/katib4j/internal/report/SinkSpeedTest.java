package io.katib4j.internal.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.Address;
import org.junit.jupiter.api.Test;

class SinkSpeedTest {
  private static final long SECOND = 1_000_000_000;
  private final Sink sink = new PushSink("t", Address.parse("127.0.0.1:1"));
  private final SinkSpeed pace = new SinkSpeed();

  @Test
  void aServerThatIsStoringIsToldWithItsRateAndTheSetting() {
    pace.stored(1_000, 7 * SECOND, 9 * SECOND);
    assertThat(pace.explain(sink, null, 4_000, 10 * SECOND, 10 * SECOND))
        .contains("is storing", "400 points a second", "KATIB4J_FLUSH_TIMEOUT")
        .doesNotContain("network");
    assertThat(pace.explain(sink, null, 0, SECOND, 10 * SECOND))
        .contains("is storing", "500 points a second");
  }

  @Test
  void aSilentOrFailingServerIsNotCalledSlow() {
    assertThat(pace.explain(sink, null, 0, SECOND, SECOND)).startsWith("it has not answered");
    pace.stored(1_000, 0, SECOND);
    assertThat(pace.explain(sink, null, 1_000, 10 * SECOND, 10 * SECOND))
        .startsWith("it has stopped answering");
    assertThat(pace.explain(sink, "down", 1_000, SECOND, SECOND)).startsWith("down");
  }
}
