package io.katib4j.tune.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FileProgressTest {
  @Test
  void onlyALargeOrSlowPassTellsOfItself() throws InterruptedException {
    FakeClock clock = new FakeClock();
    List<String> lines = new ArrayList<>();
    new FileProgress("Small", 9, clock, lines::add).accept(9);
    FileProgress meter = new FileProgress("Large", 100 << 20, clock, lines::add);
    meter.accept(1 << 20);
    meter.accept(1 << 20);
    clock.sleep(Duration.ofSeconds(3));
    meter.accept(1 << 20);
    assertThat(lines).containsExactly("Large: 1 of 100 MiB.", "Large: 3 of 100 MiB.");

    meter.accept(97 << 20);
    meter.accept(0);
    assertThat(lines).hasSize(3).endsWith("Large: 100 of 100 MiB.");
  }
}
