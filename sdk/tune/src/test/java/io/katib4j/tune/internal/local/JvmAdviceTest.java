package io.katib4j.tune.internal.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JvmAdviceTest {
  private final JvmAdvice advice = new JvmAdvice();

  @Test
  void longTrialsDrawNone() {
    IntStream.range(0, 9).forEach(i -> advice.timed(1_000, 600));

    assertThat(advice.notes()).isEmpty();
  }

  @Test
  void shortOnesDrawOneThatStaysTheSame() {
    IntStream.range(0, 3).forEach(i -> advice.timed(1_000, 200));
    advice.timed(1_000, 0);

    assertThat(advice.notes()).singleElement().asString().contains("80%", "reuseJvms(true)");
  }

  @Test
  void whatKeepsJvmsFromBeingReusedIsNamed() {
    IntStream.range(0, 2).forEach(i -> advice.notReused("The trial left a process running."));

    assertThat(advice.notes())
        .singleElement()
        .asString()
        .startsWith("The trial left a process running. End it");
  }
}
