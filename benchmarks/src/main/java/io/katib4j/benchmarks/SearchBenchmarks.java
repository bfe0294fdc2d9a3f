package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.tune.Algorithm;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TuneSpec;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The samplers beside Optuna's default: how good their results are, and what they cost. */
public final class SearchBenchmarks {
  private static final int SEEDS = 20;
  private static final int TRIALS = 100;
  private static final Problem SPHERE =
      new Problem(
          "Sphere", true, 0, Problem.cube(5, "real:-5:5"), x -> Problem.sum(5, i -> x[i] * x[i]));

  private SearchBenchmarks() {}

  public static void main(String[] args) throws Exception {
    List<Double> tpe = new ArrayList<>();
    List<Double> bayesian = new ArrayList<>();
    System.out.println(
        "| Function | Dimensions | Optuna | `tpe` | `bayesianoptimization` | `cmaes` | `random` |");
    System.out.println("| --- ".repeat(7) + "|");
    try (Optuna optuna = new Optuna()) {
      for (Problem problem : Problem.ALL) {
        List<Double> regrets = new ArrayList<>();
        for (int seed = 0; seed < SEEDS; seed++) {
          regrets.add(optuna.regret(problem, seed, TRIALS));
        }
        double peer = Measure.median(regrets);
        List<Double> ours =
            Stream.of("tpe", "bayesianoptimization", "cmaes", "random")
                .map(name -> medianRegret(problem, name))
                .toList();
        tpe.add(ours.get(0) / peer);
        if (problem.smooth()) {
          bayesian.add(ours.get(1) / peer);
        }
        System.out.println(
            "| "
                + problem.name()
                + (problem.smooth() ? " (smooth)" : "")
                + " | "
                + problem.axes().size()
                + " | "
                + digits(peer)
                + ours.stream().map(regret -> " | " + digits(regret)).collect(Collectors.joining())
                + " |");
      }
    }
    System.out.println();
    Measure.header();
    regretRow("`tpe`: regret over Optuna's", tpe);
    regretRow("`bayesianoptimization`: the same, on smooth functions", bayesian);
    timeRow(100);
    timeRow(1_000);
    scaleRows();
  }

  static double medianRegret(Problem problem, String algorithm) {
    return Measure.median(
        IntStream.range(0, SEEDS)
            .parallel()
            .mapToObj(
                seed -> {
                  try (KatibClient katib = KatibClient.inProcess()) {
                    return search(katib, problem, algorithm, seed, TRIALS);
                  }
                })
            .toList());
  }

  private static double search(
      KatibClient katib, Problem problem, String algorithm, int seed, int trials) {
    Problem.Attempt attempt = problem.new Attempt(seed);
    TuneSpec spec =
        problem.spec().algorithm(Algorithm.named(algorithm).seed(seed)).maxTrials(trials).build();
    katib
        .tune(
            spec,
            trial ->
                trial.reportMetric(
                    "loss",
                    attempt.loss(
                        trial.parameters().values().stream()
                            .mapToDouble(Double::parseDouble)
                            .toArray())))
        .quiet()
        .await();
    return attempt.found();
  }

  private static void regretRow(String figure, List<Double> ratios) {
    double mean = Math.exp(ratios.stream().mapToDouble(Math::log).average().orElseThrow());
    Measure.row(figure, digits(mean));
  }

  private static void timeRow(int trials) throws Exception {
    double[] seconds =
        Measure.medians(
            5,
            List.of(
                () -> seconds("tpe", trials),
                () -> Double.valueOf(Measure.python("search.py", "time", trials))));
    Measure.row(
        "Time per `tpe` trial, of " + trials,
        digits(1e3 * seconds[0] / trials)
            + " ms, "
            + digits(seconds[0] / seconds[1])
            + " of Optuna's "
            + digits(1e3 * seconds[1] / trials)
            + " ms");
  }

  private static void scaleRows() throws Exception {
    double[] each =
        Measure.medians(
            5,
            List.of(
                () -> seconds("random", 1_000),
                () -> seconds("random", 10_000),
                () -> retained(1_000),
                () -> retained(10_000)));
    Measure.row(
        "Time of 10,000 random trials against 1,000",
        digits(each[1]) + " s, " + digits(each[1] / each[0]) + " times");
    Measure.row(
        "Their memory", digits(each[3] / 1e6) + " MB, " + digits(each[3] / each[2]) + " times");
  }

  private static double seconds(String algorithm, int trials) throws Exception {
    try (KatibClient katib = KatibClient.inProcess()) {
      return Measure.seconds(() -> search(katib, SPHERE, algorithm, 1, trials));
    }
  }

  private static double retained(int trials) {
    long before = heap();
    try (KatibClient katib = KatibClient.inProcess()) {
      search(katib, SPHERE, "random", 1, trials);
      return (double) (heap() - before);
    }
  }

  private static long heap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
