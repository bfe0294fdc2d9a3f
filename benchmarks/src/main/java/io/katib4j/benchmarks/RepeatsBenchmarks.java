package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.Objective;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.util.List;
import java.util.Random;

/** How the time of a search with repeats grows with its trials, beside one with none. */
public final class RepeatsBenchmarks {
  private static final List<String> NAMES = List.of("a", "b", "c", "d");

  private RepeatsBenchmarks() {}

  public static void main(String[] args) throws Exception {
    seconds(5, 1_000);
    System.out.println("| Random trials | 1,000 | 10,000 | Ratio |\n| --- | --- | --- | --- |");
    for (int repeats : List.of(1, 5)) {
      double[] times =
          Measure.medians(
              Integer.parseInt(args[0]),
              List.of(() -> seconds(repeats, 1_000), () -> seconds(repeats, 10_000)));
      Measure.row(
          "`repeats(" + repeats + ")`",
          digits(times[0]) + " s",
          digits(times[1]) + " s",
          digits(times[1] / times[0]));
    }
  }

  private static double seconds(int repeats, int trials) throws Exception {
    TuneSpec.Builder spec =
        TuneSpec.builder("cost")
            .minimize("loss")
            .algorithm(Algorithm.random().seed(1))
            .repeats(repeats)
            .maxTrials(trials);
    NAMES.forEach(name -> spec.parameter(name, Search.uniform(0, 1)));
    Random noise = new Random(1);
    Objective bowl =
        Objective.scored(
            trial ->
                0.05 * noise.nextGaussian()
                    + NAMES.stream()
                        .mapToDouble(name -> Math.pow(trial.getDouble(name) - 0.3, 2))
                        .sum());
    try (KatibClient katib = KatibClient.inProcess()) {
      return Measure.seconds(() -> katib.tune(spec.build(), bowl).quiet().await().best());
    }
  }
}
