package io.katib4j.tune.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.log.Point;
import io.katib4j.tune.internal.spec.Stopping;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StepPositionsTest {
  @ParameterizedTest
  @CsvSource({"0, 1", "1, 1", "0, 25", "1, 25"})
  void theLengthIsTheSameWhetherEpochsAreToldBeforeOrAfter(int firstEpoch, int reportsAnEpoch) {
    StepPositions positions = new StepPositions(Stopping.AUTO.rungs());
    for (int report = 0; report <= reportsAnEpoch; report++) {
      assertThat(positions.length()).isZero();
      if (report % reportsAnEpoch == 0) {
        int epoch = firstEpoch + report / reportsAnEpoch;
        positions.tell(epoch / 30.0);
      }
      positions.advance(Point.of("loss", 700 + 9L * report, 0, 1));
    }

    assertThat(positions.length()).isEqualTo(30L * reportsAnEpoch);
  }
}
