package io.katib4j.tune.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 5, 9, 12})
  void roundingIsExact(int digits) {
    DoubleStream edges =
        DoubleStream.of(0, 0.1, 1, 1e3, 0.15, 2.5, 1.00005, 99999.5, 1e-320, 1e-305, 1e308)
            .flatMap(each -> DoubleStream.of(each, -each, Math.nextDown(each), Math.nextUp(each)));
    DoubleStream any = new SplittableRandom(1).longs(2_000).mapToDouble(Double::longBitsToDouble);

    DoubleStream.concat(edges, any.filter(Double::isFinite))
        .forEach(
            value ->
                assertThat(Text.rounded(value, digits))
                    .isEqualTo(
                        new BigDecimal(value).round(new MathContext(digits)).stripTrailingZeros()));
  }
}
