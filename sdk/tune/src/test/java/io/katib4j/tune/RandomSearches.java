package io.katib4j.tune;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.TrialStoppedException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;

/**
 * A small sequential search that mixes features at random. All of it follows from one seed.
 *
 * @param training what its trials do; a function of their parameters and their seed alone
 */
public record RandomSearches(TuneSpec spec, Training training) {
  private static final List<String> AWKWARD =
      List.of(
          "64,128",
          "1,5",
          "1.500",
          "007",
          "7",
          "1e3",
          "None",
          "nan",
          "",
          " ",
          " a",
          "a",
          "A",
          "say \"b\"",
          "=1+1",
          "'=1+1",
          "-x",
          "two\nlines",
          "größe;",
          "TRUE",
          "true",
          "12%");

  public static RandomSearches of(long seed) {
    return of(seed, 1);
  }

  /**
   * Returns the same search with the objective in another unit. A negative factor also turns its
   * direction.
   */
  public static RandomSearches of(long seed, double factor) {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    TuneSpec.Builder spec = TuneSpec.builder("mixed");
    Map<String, Object> baseline = new LinkedHashMap<>();
    Random hints = new Random(new SplittableRandom(~seed).nextLong());
    space(random, hints, spec, baseline);
    if (random.nextInt(3) == 0) {
      spec.baseline(baseline);
    }

    double unit = random.nextBoolean() ? factor : -factor;
    if (unit > 0) {
      spec.minimize("value");
    } else {
      spec.maximize("value");
    }
    if (random.nextInt(3) == 0) {
      spec.minimize("size");
    } else {
      spec.additionalMetrics("size");
    }
    if (random.nextInt(3) == 0) {
      spec.requireAtMost("memory", 0.8);
    } else {
      spec.additionalMetrics("memory");
    }
    boolean scored = random.nextBoolean();
    if (random.nextInt(4) == 0) {
      spec.metricStrategy("value", MetricStrategy.LATEST);
    }
    if (random.nextInt(4) == 0) {
      spec.metricStrategy("memory", MetricStrategy.MAX);
    }
    switch (random.nextInt(5)) {
      case 0 -> spec.earlyStopping(EarlyStopping.auto());
      case 1 -> spec.earlyStopping(EarlyStopping.median(1, 2));
      case 2 -> spec.earlyStopping(EarlyStopping.successiveHalving(1, 2));
      default -> {}
    }
    int trials = 8 + random.nextInt(12);
    Algorithm algorithm =
        List.of(Algorithm.auto(), Algorithm.random(), Algorithm.tpe()).get(random.nextInt(3));
    if (algorithm.spec.equals(Algorithm.auto().spec) && hints.nextInt(3) > 0) {
      // No trial reports the last.
      spec.cost(List.of("size", "memory", "value", "seconds").get(hints.nextInt(4)));
    }
    spec.algorithm(algorithm.seed(random.nextInt(1000)))
        .repeats(random.nextBoolean() ? 1 : 3)
        .maxTrials(trials)
        .maxFailedTrials(trials);
    return new RandomSearches(
        spec.build(),
        new Training(
            scored,
            unit,
            random.nextInt(3) * 0.1,
            random.nextInt(3) * 0.1,
            random.nextInt(4) == 0));
  }

  private static void space(
      Random random, Random hints, TuneSpec.Builder spec, Map<String, Object> baseline) {
    spec.parameter(
        "x",
        perhapsNear(
            hints,
            random.nextBoolean() ? Search.uniform(0, 1) : Search.logUniform(1e-5, 1),
            1e-5,
            0.3,
            1));
    baseline.put("x", random.nextBoolean() ? 0.5 : 2);
    List<String> texts = new ArrayList<>(AWKWARD);
    Collections.shuffle(texts, random);
    spec.parameter(
        "kind", perhapsNear(hints, Search.choice(texts.subList(0, 3)), texts.get(1), texts.get(2)));
    baseline.put("kind", texts.get(0));
    if (random.nextBoolean()) {
      spec.parameter(
          "depth",
          perhapsNear(hints, Search.integer(1, 9), 2.4, 9)
              .when("kind", texts.get(0), texts.get(1)));
      baseline.put("depth", 12);
      if (random.nextBoolean()) {
        spec.constant("limit", 7).rule("depth * x <= limit");
      }
    }
    if (random.nextBoolean()) {
      spec.parameter("bias", perhapsNear(hints, Search.choice(true, false), true, false));
      spec.parameter("style", Search.choice(texts.subList(3, 5)).when("bias", true));
      baseline.put("bias", false);
    }
    if (random.nextBoolean()) {
      spec.parameter(
          "rate",
          perhapsNear(
              hints,
              random.nextBoolean() ? Search.choice(1e-7, 0.25, 100) : Search.uniform(0, 1, 0.05),
              1e-7,
              0.25));
      baseline.put("rate", 0.25);
    }
    if (random.nextBoolean()) {
      spec.constant("note", texts.get(5));
    }
  }

  private static Search perhapsNear(Random hints, Search search, Object... guesses) {
    return hints.nextInt(3) == 0 ? search.near(guesses[hints.nextInt(guesses.length)]) : search;
  }

  /** Returns up to three short searches on other data: each has its scale, and one is reversed. */
  public List<ExperimentResult> earlier() {
    List<ExperimentResult> results = new ArrayList<>();
    for (int scale : List.of(3, -1, 100)) {
      TuneSpec other =
          spec.toBuilder()
              .constant("data", scale)
              .algorithm(Algorithm.auto().seed(scale + 1))
              .maxTrials(4)
              .maxFailedTrials(4)
              .build();
      Training on =
          new Training(true, scale * training.unit, training.noise, training.trouble, false);
      results.add(new RandomSearches(other, on).runInPart());
    }
    results.removeIf(result -> result.ranking().isEmpty());
    return results;
  }

  /** Returns it with a {@code startFrom} for each of those. */
  public RandomSearches warm() {
    TuneSpec.Builder warm = spec.toBuilder();
    earlier().forEach(warm::startFrom);
    return new RandomSearches(warm.build(), training);
  }

  /** Returns a search that is warm for one seed in three. */
  public static RandomSearches perhapsWarm(long seed) {
    return Math.floorMod(seed, 3) == 0 ? of(seed).warm() : of(seed);
  }

  /** Runs it in this JVM. */
  public ExperimentResult run() {
    try (KatibClient katib = KatibClient.inProcess()) {
      Experiment experiment = katib.tune(spec, training.objective()).quiet();
      try {
        return experiment.await();
      } catch (KatibException e) {
        // A search with no winner is a case too.
        if (experiment.result().state() != ExperimentState.FAILED) {
          throw e;
        }
        return experiment.result();
      }
    }
  }

  /** Runs it by ask and tell, and leaves every fifth trial unfinished. */
  public ExperimentResult runInPart() {
    Optimizer optimizer = Optimizer.create(spec);
    for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
      if (next.get().number() % 5 != 0) {
        training.tell(optimizer, next.get());
      }
    }
    return optimizer.result();
  }

  /**
   * Six epochs of a falling curve, which is reported as value, size and memory.
   *
   * @param unit the factor from a loss to the objective
   * @param trouble the share of runs that fail, stop themselves, or lack a metric
   * @param coarse whether values are rounded, so that they tie
   */
  public record Training(boolean scored, double unit, double noise, double trouble, boolean coarse)
      implements Serializable {
    private static final int EPOCHS = 6;

    public Objective objective() {
      return scored ? Objective.scored(this::train) : this::train;
    }

    /** Ends a proposal with its last epoch's values. */
    public void tell(Optimizer optimizer, Proposal proposal) {
      SplittableRandom luck = luck(proposal.parameters(), proposal.seed());
      if (luck.nextDouble() < trouble / 2) {
        optimizer.fail(proposal, "It \"diverged\",\nbadly.");
      } else {
        optimizer.tell(proposal, metrics(proposal.getDouble("x"), EPOCHS, luck));
      }
    }

    double train(Trial trial) {
      SplittableRandom luck = luck(trial.parameters(), trial.seed());
      int mishap = luck.nextDouble() < 2 * trouble ? luck.nextInt(5) : -1;
      if (mishap == 0) {
        throw new TrialStoppedException();
      }
      double value = Double.NaN;
      for (int epoch = 1; epoch <= EPOCHS && !trial.shouldStop(); epoch++) {
        Map<String, Double> metrics = metrics(trial.getDouble("x"), epoch, luck);
        value = metrics.get("value");
        if (mishap == 1 && epoch > 1) {
          metrics.remove("memory");
        } else if (mishap == 2) {
          metrics.put("size", epoch % 2 == 0 ? Double.NaN : Double.POSITIVE_INFINITY);
        }
        trial.reportMetrics(metrics, epoch);
        if (epoch == 3 && mishap == 3) {
          throw new TrialStoppedException();
        } else if (epoch == 3 && mishap == 4) {
          throw new IllegalStateException("It \"diverged\",\nbadly.");
        }
      }
      return value;
    }

    private Map<String, Double> metrics(double x, int epoch, SplittableRandom luck) {
      double loss = 3 * Math.abs(x - 0.3) + 0.5 / epoch + noise * luck.nextGaussian();
      Map<String, Double> metrics = new LinkedHashMap<>();
      metrics.put("value", unit * (coarse ? Math.rint(2 * loss) : loss));
      metrics.put("size", 1 - x + 0.01 * epoch);
      metrics.put("memory", x + 0.05 * epoch + noise * luck.nextGaussian());
      return metrics;
    }

    private static SplittableRandom luck(Map<String, String> parameters, long seed) {
      return new SplittableRandom(31 * seed + new TreeMap<>(parameters).toString().hashCode());
    }
  }
}
