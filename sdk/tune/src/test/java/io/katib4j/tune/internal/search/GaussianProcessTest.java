package io.katib4j.tune.internal.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.tune.internal.search.GaussianProcess.Sample;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GaussianProcessTest {
  private static final Kernel PLANE = Kernel.plain(2, axis -> false);
  private static final KernelPrior DENSE = new KernelPrior.Dense(12, 4, 4, -7, 25);

  private final Random random = new Random(1);

  /** Only the first axis matters. */
  private final List<Sample> wave =
      Stream.generate(() -> new double[] {random.nextDouble(), random.nextDouble()})
          .limit(25)
          .map(place -> new Sample(place, Math.sin(6 * place[0]), 0))
          .toList();

  @Test
  void bothWaysToTheMeanFindTheFunction() {
    GaussianProcess process = GaussianProcess.fit(PLANE, wave, DENSE, 30);
    double[] place = {0.4, 0.6};

    assertThat(process.predict(place).mean())
        .isCloseTo(Math.sin(2.4), within(0.01))
        .isCloseTo(process.mean().applyAsDouble(place), within(1e-6));
  }

  @Test
  void onlyASparseFitDropsAnIdleAxis() {
    GaussianProcess sparse = GaussianProcess.fitSparse(PLANE, wave);

    assertThat(List.of(sparse.uses(0), sparse.uses(1))).containsExactly(true, false);
    assertThat(GaussianProcess.fit(PLANE, wave, DENSE, 30).uses(1)).isTrue();
  }

  @Test
  void aPlaceThatIsAssumedAgainAndAgainIsKnown() {
    GaussianProcess process = GaussianProcess.fit(PLANE, wave, DENSE, 30);
    double[] far = {3, 3};
    Normal before = process.predict(far);
    for (int i = 0; i < 50; i++) {
      process.assume(far, before.mean());
    }

    assertThat(process.predict(far).mean()).isCloseTo(before.mean(), within(1e-6));
    assertThat(process.predict(far).deviation()).isLessThan(before.deviation() / 100);
  }

  @Test
  void aBeliefsSlopeIsThatOfItsDensity() {
    double[] at = {0.3, -2, 1.5, -3};
    for (KernelPrior kernelPrior : List.of(DENSE, new KernelPrior.Sparse(1, 0))) {
      for (int i = 0; i < at.length; i++) {
        double[] moved = at.clone();
        moved[i] += 1e-6;
        assertThat((kernelPrior.logDensity(moved) - kernelPrior.logDensity(at)) / 1e-6)
            .isCloseTo(kernelPrior.slope(at, i), within(1e-5));
      }
    }
  }
}
