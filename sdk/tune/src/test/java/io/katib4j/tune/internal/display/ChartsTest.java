package io.katib4j.tune.internal.display;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class ChartsTest {
  @Test
  void importanceFindsTheParameterThatMatters() {
    Random random = new Random(1);
    double[] matters = random.doubles(200).toArray();
    double[] noise = random.doubles(200).toArray();
    double[] bowl = Arrays.stream(matters).map(x -> Math.abs(x - 0.5)).toArray();

    assertThat(Importance.of(matters, true, bowl)).isGreaterThan(0.85);
    assertThat(Importance.of(noise, true, bowl)).isLessThan(0.05);
    assertThat(Importance.of(matters, true, new double[200])).isZero();
  }

  @Test
  void ticksAreRoundAndAlwaysThere() {
    assertThat(Scale.of("", DoubleStream.of(1e-5, 0.1)).ticks().values())
        .containsExactly("1e-05", "0.0001", "0.001", "0.01", "0.1");
    assertThat(Scale.of("", DoubleStream.of(-0.3, 0.62)).ticks().values())
        .containsExactly("-0.2", "0", "0.2", "0.4", "0.6");
    assertThat(Scale.of("", DoubleStream.of(7)).ticks().values()).containsExactly("7");
    assertThat(Scale.of("", DoubleStream.of(-Double.MAX_VALUE, Double.MAX_VALUE)).place(0))
        .isEqualTo(0.5);
  }
}
