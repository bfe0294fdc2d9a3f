package io.katib4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.internal.Values;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ParametersTest {
  enum Shape {
    ROUND
  }

  private record Settings(
      double lr,
      float decay,
      Integer depth,
      long seed,
      boolean bias,
      String name,
      Shape shape,
      Optional<Integer> heads,
      Optional<Double> momentum) {}

  record Misspelt(double lrr) {}

  record Odd(List<String> name) {}

  record Guarded(int depth) {
    Guarded {
      throw new IllegalStateException("too deep: " + depth);
    }
  }

  private final Parameters values =
      new Values(
          Map.of(
              "lr",
              "1e-3",
              "decay",
              "0.5",
              "depth",
              "3",
              "seed",
              "9000000000",
              "bias",
              "true",
              "name",
              "x",
              "shape",
              "ROUND",
              "heads",
              "4",
              "unused",
              "1"));

  @Test
  void aRecordIsFilledByItsComponentsNames() {
    assertThat(values.as(Settings.class))
        .isEqualTo(
            new Settings(
                0.001,
                0.5f,
                3,
                9_000_000_000L,
                true,
                "x",
                Shape.ROUND,
                Optional.of(4),
                Optional.empty()));
  }

  @Test
  void whatCannotBeFilledIsNamed() {
    Map.of(
            Misspelt.class,
            "Did you mean \"lr\"?",
            Odd.class,
            "component name is a java.util.List",
            Guarded.class,
            "too deep: 3",
            String.class,
            "not a record")
        .forEach(
            (type, reason) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(() -> values.as(type))
                    .withMessageContainingAll(type.getName(), reason));
  }
}
