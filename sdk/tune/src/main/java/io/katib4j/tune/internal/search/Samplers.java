package io.katib4j.tune.internal.search;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.List;

/** The algorithms that run locally, by their names in Katib. */
final class Samplers {
  private static final List<String> LOCAL =
      List.of(
          "tpe", "multivariate-tpe", "random", "grid", "sobol", "cmaes", "bayesianoptimization");

  private Samplers() {}

  static Sampler create(AlgorithmSpec algorithm, Space space, long seed) {
    return switch (algorithm.name()) {
      case "random" -> (number, pending, isNew, random) -> space.randomPoint(random);
      case "grid" -> new GridSampler(space);
      case "sobol" -> new SobolSampler(space, seed);
      case "tpe", "multivariate-tpe" -> new TpeSampler(space, algorithm, seed);
      case "cmaes" -> new CmaEsSampler(space, algorithm);
      case "bayesianoptimization" -> {
        String estimator = algorithm.settings().getOrDefault("base_estimator", "GP");
        if (!estimator.equals("GP")) {
          throw new IllegalArgumentException(
              "The base_estimator "
                  + estimator
                  + " exists only on a cluster. Use KatibClient.connect(), or GP.");
        }
        yield new BayesianSampler(space, algorithm, seed);
      }
      default ->
          throw new IllegalArgumentException(
              "The algorithm "
                  + Names.quote(algorithm.name())
                  + " exists only on a cluster, if at all. Use KatibClient.connect(), or one of "
                  + LOCAL
                  + "."
                  + Names.suggestion(algorithm.name(), LOCAL));
    };
  }
}
