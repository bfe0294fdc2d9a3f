package io.katib4j.tune.internal.search;

import io.katib4j.internal.Names;
import io.katib4j.tune.internal.spec.AlgorithmSpec;

/** The algorithms that run locally, by their names in Katib. */
final class Samplers {
  private Samplers() {}

  static Sampler create(AlgorithmSpec algorithm, Space space, long seed) {
    return switch (algorithm.name()) {
      case "random" -> (number, pending, isNew, random) -> space.randomPoint(random);
      case "grid" -> new GridSampler(space);
      default ->
          throw new IllegalArgumentException(
              "The algorithm "
                  + Names.quote(algorithm.name())
                  + " exists only on a cluster. Use KatibClient.connect(), or random or grid.");
    };
  }
}
