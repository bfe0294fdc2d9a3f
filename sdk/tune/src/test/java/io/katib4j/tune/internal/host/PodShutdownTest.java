package io.katib4j.tune.internal.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.FakeClock;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PodShutdownTest {
  private final FakeClock clock = new FakeClock();
  private final PodShutdown closing = new PodShutdown(clock, 3);

  private boolean isDueAfter(Duration silence, boolean ended, int settled) {
    clock.advance(silence);
    return closing.isDue(ended, settled);
  }

  @Test
  void itStaysWhileKatibRunsAndGoesSoonAfterTheLastTrial() {
    assertThat(isDueAfter(Duration.ofDays(1), false, 3)).isFalse();
    assertThat(isDueAfter(Duration.ofSeconds(2), true, 3)).isFalse();
    assertThat(isDueAfter(PodShutdown.QUIET, true, 3)).isTrue();
  }

  @Test
  void aTrialThatRunsOrMayYetStartKeepsIt() {
    closing.isDue(false, 0);
    assertThat(isDueAfter(Duration.ofMinutes(14), true, 2)).isFalse();
    closing.heard();
    assertThat(isDueAfter(Duration.ofMinutes(14), true, 2)).isFalse();
    assertThat(isDueAfter(Duration.ofMinutes(1), true, 2)).isTrue();
  }

  @Test
  void itWaitsForAnExperimentThatKatibHasYetToStartAgain() {
    assertThat(isDueAfter(Duration.ofMinutes(5), true, 3)).isFalse();
  }

  @Test
  void itGoesAtAnEndThatKatibDoesNotSee() {
    closing.answered(2, true);
    assertThat(isDueAfter(PodShutdown.QUIET, false, 0)).isTrue();
  }
}
