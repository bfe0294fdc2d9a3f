package io.katib4j.benchmarks;

import static java.lang.Math.PI;
import static java.lang.Math.cos;
import static java.lang.Math.exp;
import static java.lang.Math.pow;
import static java.lang.Math.sin;

import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * A standard test function, shifted so that its least value is 0.
 *
 * @param axes each as {@code KIND:MIN:MAX}
 * @param noise the standard deviation of what is added before a sampler sees a value
 */
record Problem(
    String name,
    boolean smooth,
    double noise,
    List<String> axes,
    ToDoubleFunction<double[]> regret) {
  private static final double[][] HARTMANN_RATES = {
    {10, 3, 17, 3.5, 1.7, 8},
    {0.05, 10, 17, 0.1, 8, 14},
    {3, 3.5, 1.7, 10, 17, 8},
    {17, 8, 0.05, 10, 0.1, 14}
  };
  private static final double[][] HARTMANN_CENTRES = {
    {.1312, .1696, .5569, .0124, .8283, .5886}, {.2329, .4135, .8307, .3736, .1004, .9991},
    {.2348, .1451, .3522, .2883, .3047, .6650}, {.4047, .8828, .8732, .5743, .1091, .0381}
  };

  /** Ranges are lopsided where the optimum would otherwise be the centre. */
  static final List<Problem> ALL =
      List.of(
          new Problem("Branin", true, 0, List.of("real:-5:10", "real:0:15"), Problem::branin),
          new Problem(
              "Rosenbrock",
              true,
              0,
              cube(4, "real:-2:2"),
              x -> sum(3, i -> 100 * pow(x[i + 1] - x[i] * x[i], 2) + pow(1 - x[i], 2))),
          new Problem("Hartmann", true, 0, cube(6, "real:0:1"), Problem::hartmann),
          new Problem("Sphere", true, 0, cube(10, "real:-3:7"), x -> sum(10, i -> x[i] * x[i])),
          new Problem(
              "Sphere, log scale",
              true,
              0,
              cube(3, "log:1e-6:1"),
              x -> sum(3, i -> pow(Math.log10(x[i]) + 1.5 + i, 2))),
          new Problem(
              "Ackley",
              false,
              0,
              cube(5, "real:-20:40"),
              x ->
                  20
                      + Math.E
                      - 20 * exp(-0.2 * Math.sqrt(sum(5, i -> x[i] * x[i]) / 5))
                      - exp(sum(5, i -> cos(2 * PI * x[i])) / 5)),
          new Problem(
              "Rastrigin",
              false,
              0,
              cube(4, "real:-4:6"),
              x -> sum(4, i -> 10 + x[i] * x[i] - 10 * cos(2 * PI * x[i]))),
          new Problem(
              "Styblinski-Tang",
              false,
              0,
              cube(8, "real:-5:5"),
              x -> sum(8, i -> (pow(x[i], 4) - 16 * x[i] * x[i] + 5 * x[i]) / 2 + 39.1661658)),
          new Problem(
              "Branin, mixed",
              false,
              0,
              List.of("real:-5:10", "real:0:15", "integer:1:20", "choice:0:3", "choice:0:2"),
              x -> branin(x) + pow(x[2] - 14, 2) / 10 + (x[3] + 2) % 4 + 2 * sin(x[4])),
          new Problem("Hartmann, noisy", false, 0.1, cube(6, "real:0:1"), Problem::hartmann));

  TuneSpec.Builder spec() {
    TuneSpec.Builder spec = TuneSpec.builder("benchmark").minimize("loss");
    for (int i = 0; i < axes.size(); i++) {
      String[] parts = axes.get(i).split(":", -1);
      double min = Double.parseDouble(parts[1]);
      double max = Double.parseDouble(parts[2]);
      spec.parameter(
          "x" + i,
          switch (parts[0]) {
            case "log" -> Search.logUniform(min, max);
            case "integer" -> Search.integer((int) min, (int) max);
            case "choice" ->
                Search.choice(
                    IntStream.rangeClosed(0, (int) max).mapToObj(Integer::toString).toList());
            default -> Search.uniform(min, max);
          });
    }
    return spec;
  }

  static List<String> cube(int dimensions, String axis) {
    return Collections.nCopies(dimensions, axis);
  }

  static double sum(int count, IntToDoubleFunction term) {
    return IntStream.range(0, count).mapToDouble(term).sum();
  }

  private static double branin(double[] x) {
    return pow(x[1] - 5.1 * pow(x[0] / (2 * PI), 2) + 5 * x[0] / PI - 6, 2)
        + 10 * (1 - 1 / (8 * PI)) * (cos(x[0]) + 1);
  }

  private static double hartmann(double[] x) {
    double[] heights = {1, 1.2, 3, 3.2};
    return 3.3223681
        - sum(
            4,
            k ->
                heights[k]
                    * exp(
                        -sum(
                            6, i -> HARTMANN_RATES[k][i] * pow(x[i] - HARTMANN_CENTRES[k][i], 2))));
  }

  /** One search: it shows noisy losses, and keeps the true regret of the point that looked best. */
  final class Attempt {
    private final Random random;
    private double lowest = Double.POSITIVE_INFINITY;
    private double found;

    Attempt(int seed) {
      random = new Random(seed);
    }

    synchronized double loss(double[] point) {
      double truth = regret.applyAsDouble(point);
      double seen = truth + noise * random.nextGaussian();
      if (seen < lowest) {
        lowest = seen;
        found = truth;
      }
      return seen;
    }

    synchronized double found() {
      return found;
    }
  }
}
