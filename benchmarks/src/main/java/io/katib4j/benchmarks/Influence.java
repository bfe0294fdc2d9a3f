package io.katib4j.benchmarks;

import static java.lang.Math.PI;
import static java.lang.Math.pow;
import static java.lang.Math.sin;

import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Proposal;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;

/**
 * A function whose parameters are known to matter in a certain order. Each has one more, {@code
 * unused}, that it never reads.
 *
 * @param tiers the parameters that matter, the most first; those of a tier may come in any order
 */
record Influence(
    String name,
    List<List<String>> tiers,
    Consumer<Ranges> space,
    ToDoubleBiFunction<Proposal, Random> loss) {
  static final String UNUSED = "unused";

  static final List<Influence> ALL =
      List.of(
          new Influence(
              "Additive",
              List.of(List.of("a"), List.of("b"), List.of("c")),
              space -> space.units("a", "b", "c"),
              (p, noise) ->
                  9 * pow(p.getDouble("a") - 0.3, 2)
                      + 4.5 * pow(p.getDouble("b") - 0.7, 2)
                      + 0.35 * p.getDouble("c")),
          new Influence(
              "Interaction",
              List.of(List.of("a", "b"), List.of("c")),
              space -> space.units("a", "b", "c"),
              (p, noise) ->
                  4 * (p.getDouble("a") - 0.5) * (p.getDouble("b") - 0.5) + 0.4 * p.getDouble("c")),
          new Influence(
              "Conditional",
              List.of(List.of("kind", "a"), List.of("b")),
              space -> {
                space.spec.parameter("kind", Search.choice("tree", "linear"));
                space.spec.parameter("a", space.unit().when("kind", "tree"));
                space.spec.parameter("b", space.unit().when("kind", "linear"));
              },
              (p, noise) ->
                  p.has("a") ? 3 * pow(p.getDouble("a") - 0.3, 2) : 0.6 + 0.5 * p.getDouble("b")),
          new Influence(
              "Noisy, diverging, failing",
              List.of(List.of("rate"), List.of("depth")),
              space -> {
                space.spec.parameter(
                    "rate",
                    space.stepped ? Search.choice(1e-4, 1e-2, 0.1, 1) : Search.logUniform(1e-4, 1));
                space.spec.parameter("depth", Search.integer(0, 8, space.stepped ? 2 : 1));
              },
              (p, noise) ->
                  p.getInt("depth") == 0
                      ? Double.NaN
                      : p.getDouble("rate") > 0.5 || noise.nextDouble() < 0.03
                          ? pow(10, 3 + 9 * noise.nextDouble())
                          : 0.3 * pow(Math.log10(p.getDouble("rate")) + 1.7, 2)
                              + 0.03 * pow(p.getInt("depth") - 6, 2)
                              + 0.05 * noise.nextGaussian()),
          new Influence(
              "Ishigami",
              List.of(List.of("a", "b", "c")),
              space -> space.units("a", "b", "c"),
              (p, noise) ->
                  sin(angle(p, "a")) * (1 + 0.1 * pow(angle(p, "c"), 4))
                      + 7 * pow(sin(angle(p, "b")), 2)));

  /** Adds ranges from 0 to 1, which a grid needs in steps. */
  record Ranges(TuneSpec.Builder spec, boolean stepped) {
    Search unit() {
      return stepped ? Search.uniform(0.1, 0.9, 0.4) : Search.uniform(0, 1);
    }

    void units(String... names) {
      List.of(names).forEach(name -> spec.parameter(name, unit()));
    }
  }

  /** Searches it. A grid is searched whole, and hyperband gets a resource that lowers the loss. */
  ExperimentResult search(String sampler, int seed, int trials) {
    boolean grid = sampler.equals("grid");
    boolean hyperband = sampler.equals("hyperband");
    TuneSpec.Builder spec = TuneSpec.builder("importance").minimize("loss");
    Ranges ranges = new Ranges(spec, grid);
    space.accept(ranges);
    ranges.units(UNUSED);
    Algorithm algorithm = Algorithm.named(sampler).seed(seed);
    if (hyperband) {
      spec.parameter("epochs", Search.integer(1, 9));
      algorithm = algorithm.setting("resource_name", "epochs").setting("r_l", 9);
    }
    if (!grid) {
      spec.maxTrials(trials);
    }
    Optimizer optimizer = Optimizer.create(spec.algorithm(algorithm).build());
    Random noise = new Random(seed);
    for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
      double untrained = hyperband ? 0.2 / next.get().getInt("epochs") : 0;
      optimizer.tell(next.get(), loss.applyAsDouble(next.get(), noise) + untrained);
    }
    return optimizer.result();
  }

  /** Returns whether each tier is wholly above the next, and the last above the unused one. */
  boolean isRanked(Map<String, Double> shares) {
    return IntStream.range(0, tiers.size())
        .allMatch(
            i -> {
              List<String> below = i + 1 < tiers.size() ? tiers.get(i + 1) : List.of(UNUSED);
              double most =
                  below.stream()
                      .mapToDouble(each -> shares.getOrDefault(each, 0.0))
                      .max()
                      .orElse(0);
              return tiers.get(i).stream().allMatch(each -> shares.getOrDefault(each, 0.0) > most);
            });
  }

  private static double angle(Proposal proposal, String name) {
    return (2 * proposal.getDouble(name) - 1) * PI;
  }
}
