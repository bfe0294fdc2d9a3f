package io.katib4j.tune.internal.search;

import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * CMA-ES over the ordered axes. Whichever results arrive next make a generation, so no trial waits
 * for another. Categories are inherited from the last generation's better half, or redrawn.
 */
final class CmaEsSampler implements Sampler {
  private static final int DRAWS = 60;
  private static final int MAX_POPULATION = 512;

  private final Space space;
  private final int[] ordered;
  private final double sigma;
  private final String restarts;
  private final int firstPopulation;
  private final RandomGenerator restartPlaces;
  private int population;
  private int restarted;
  private CmaState state;
  private Ranking generation = new Ranking();
  private List<double[]> parents = List.of();

  CmaEsSampler(Space space, AlgorithmSpec settings, long seed) {
    this.restartPlaces = new SplittableRandom(seed);
    this.space = space;
    this.ordered =
        IntStream.range(0, space.dimensions())
            .filter(i -> !space.axis(i).isCategorical())
            .toArray();
    this.sigma = Math.max(1e-6, Math.min(1, settings.number("sigma", 0.2)));
    this.restarts = settings.settings().getOrDefault("restart_strategy", "none");
    this.firstPopulation = 4 + (int) (3 * StrictMath.log(ordered.length));
    this.population = firstPopulation;
    double[] centre = new double[ordered.length];
    Arrays.fill(centre, 0.5);
    this.state = new CmaState(centre, sigma, population);
  }

  @Override
  public double[] ask(
      int number, List<double[]> pending, Predicate<double[]> isNew, RandomGenerator random) {
    double[] point = space.randomPoint(random);
    double stretch = 1;
    for (int draw = 0; draw < DRAWS; draw++) {
      point = space.randomPoint(random);
      if (!parents.isEmpty()) {
        double[] parent = parents.get(random.nextInt(parents.size()));
        for (int i = 0; i < point.length; i++) {
          point[i] = random.nextDouble() < 0.8 ? parent[i] : point[i];
        }
      }
      double[] drawn = state.sample(stretch, random);
      for (int i = 0; i < ordered.length; i++) {
        // Mirrored at the walls, since clipping would pile points up on them.
        point[ordered[i]] = Math.abs(Math.IEEEremainder(drawn[i], 2));
      }
      if (isNew.test(point)) {
        break;
      }
      stretch *= 1.25;
    }
    return point;
  }

  @Override
  public void tell(double[] point, double loss) {
    generation.add(point, loss);
    if (generation.size() >= population) {
      if (generation.hasOrder()) {
        parents = IntStream.range(0, population / 2).mapToObj(generation::point).toList();
        state.update(parents.stream().map(this::orderedPart).toList());
      }
      generation = new Ranking();
      if (state.hasCollapsed()) {
        restart();
      }
    }
  }

  private void restart() {
    restarted++;
    int doublings =
        switch (restarts) {
          case "ipop" -> restarted;
          case "bipop" -> restarted % 2 == 1 ? (restarted + 1) / 2 : 0;
          default -> 0;
        };
    population = Math.min(MAX_POPULATION, firstPopulation << Math.min(doublings, 8));
    state = new CmaState(orderedPart(space.randomPoint(restartPlaces)), sigma, population);
  }

  private double[] orderedPart(double[] point) {
    return Arrays.stream(ordered).mapToDouble(i -> point[i]).toArray();
  }
}
