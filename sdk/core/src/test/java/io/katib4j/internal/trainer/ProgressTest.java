package io.katib4j.internal.trainer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.testing.InMemoryReporter;
import org.junit.jupiter.api.Test;

class ProgressTest {
  private static final long SECOND = 1_000_000_000;

  @Test
  void whatACheckpointSkippedDoesNotCountAsFast() {
    Progress resumed = new Progress(50, 100, 3 * SECOND);
    assertThat(resumed.percent()).isEqualTo(50);
    assertThat(resumed.secondsLeft(9 * SECOND)).isEqualTo(-1);
    assertThat(resumed.next(52, 100, 23 * SECOND).secondsLeft(23 * SECOND)).isEqualTo(480);
  }

  @Test
  void theTimeLeftRunsDownByOneUnitAtMost() {
    Progress progress = new Progress(0, 3, 0).next(1, 3, 60 * SECOND).next(1, 3, 70 * SECOND);
    assertThat(progress.secondsLeft(80 * SECOND)).isEqualTo(100);
    assertThat(progress.secondsLeft(900 * SECOND)).isEqualTo(60);
  }

  @Test
  void onlyTheEndIsAllDone() {
    Progress nearly =
        new Progress(0, Long.MAX_VALUE, 0).next(Long.MAX_VALUE - 1, Long.MAX_VALUE, 1);
    assertThat(nearly.percent()).isEqualTo(99);
    assertThat(nearly.secondsLeft(SECOND)).isEqualTo(1);
    Progress beyond = new Progress(12, 10, 0);
    assertThat(beyond.percent()).isEqualTo(100);
    assertThat(beyond.secondsLeft(0)).isZero();
  }

  @Test
  void aCountThatFallsStartsAgain() {
    Progress second =
        new Progress(0, 10, 0).next(10, 10, 1_000 * SECOND).next(0, 10, 1_000 * SECOND);
    assertThat(second.next(5, 10, 1_005 * SECOND).secondsLeft(1_005 * SECOND)).isEqualTo(5);
  }

  @Test
  void aUnitTestRefusesWhatAJobWould() {
    try (InMemoryReporter reporter = new InMemoryReporter()) {
      assertThatIllegalArgumentException().isThrownBy(() -> reporter.reportProgress(-1, 5));
      assertThatIllegalArgumentException().isThrownBy(() -> reporter.reportProgress(0, 0));
    }
  }
}
