package io.katib4j.benchmarks;

import static java.util.Objects.requireNonNull;

import io.katib4j.Parameters;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.Estimate;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Proposal;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * What {@code repeats} finds at equal trials, and how often its interval holds. The arguments are
 * those of {@link FamilyBenchmarks}.
 */
public final class NoiseBenchmarks {
  private static final int TRIALS = 100;
  private static final int REPEATS = 5;
  private static final Race SINGLE = new Race(false, TRIALS, 1);

  /** Where {@link #raced} puts whether the interval held, and the share of repeats. */
  private static final int HELD = TRIALS;

  private static final int REPEATED = TRIALS + 1;

  private NoiseBenchmarks() {}

  public static void main(String[] args) throws IOException {
    List<Task> all = Task.all(Path.of(args[0]));
    int seeds = Integer.parseInt(args[2]);
    List<Task> tables = all.stream().filter(task -> task.family().startsWith("hpo")).toList();
    List<NoisyTask> noisy =
        all.stream()
            .filter(task -> tables.contains(task) || task instanceof QuadraticTask)
            .map(NoisyTask::of)
            .toList();
    try (Peers peers = new Peers(Path.of(args[1]))) {
      compare("Recorded seeds", tables, seeds, peers);
      compare("Made-up noise", List.copyOf(noisy), seeds, peers);
    }
    int fewer = Math.max(1, seeds / 2);
    intervals(
        "Made-up noise, and folds three times as far apart",
        Standings.of(
            List.copyOf(noisy), fewer, at -> raced(at, 3 * ((NoisyTask) at.task).deviation())));
    intervals("Pure noise", Standings.of(scaled(noisy, 0, 1), fewer, at -> raced(at, 0)));
    intervals("No noise", Standings.of(scaled(noisy, 1, 0), 1, at -> raced(at, 0)));
  }

  private static List<Task> scaled(List<NoisyTask> tasks, double signal, double deviation) {
    return tasks.stream().<Task>map(task -> new NoisyTask(task.base(), signal, deviation)).toList();
  }

  private static void compare(String title, List<Task> tasks, int seeds, Peers peers) {
    Standings raced = Standings.of(tasks, seeds, at -> raced(at, 0));
    Standings.header(tasks, title + ": regret over");
    raced.row(
        "No repeats",
        Standings.of(tasks, seeds, at -> SINGLE.run(at, new OwnTuner(at, "auto", null))),
        TRIALS);
    raced.row(
        "Every point " + REPEATS + " times",
        Standings.of(tasks, seeds, NoiseBenchmarks::evenly),
        TRIALS);
    raced.row(
        "Optuna's best trial",
        Standings.of(tasks, seeds, at -> peers.run("tpe", SINGLE, at)),
        TRIALS);
    intervals(title, raced);
  }

  private static void intervals(String title, Standings raced) {
    System.out.printf(
        "%n%s: the interval held in %.0f%% of %d searches, and %.0f%% of the trials were"
            + " repeats.%n%n",
        title,
        100 * raced.mean(HELD),
        raced.runs().size() * raced.runs().get(0).size(),
        100 * raced.mean(REPEATED));
  }

  /** Searches as a user would. Each repeat is shifted by a normal draw of that deviation. */
  private static double[] raced(Window window, double folds) {
    TuneSpec.Builder spec =
        TuneSpec.builder("noise")
            .minimize("loss")
            .algorithm(Algorithm.auto().seed(window.seed))
            .maxTrials(TRIALS)
            .repeats(REPEATS);
    for (int i = 0; i < window.axes.length; i++) {
      int size = window.axes[i];
      spec.parameter(
          "x" + i,
          size == 0
              ? Search.uniform(0, 1)
              : size > 0
                  ? Search.integer(0, size - 1)
                  : Search.choice(IntStream.range(0, -size).mapToObj(n -> "" + n).toList()));
    }
    Optimizer optimizer = Optimizer.create(spec.build());
    SplittableRandom random = new SplittableRandom(~window.seed);
    double repeats = 0;
    for (Optional<Proposal> next = optimizer.tryAsk();
        next.isPresent();
        next = optimizer.tryAsk()) {
      Proposal trial = next.get();
      repeats += trial.repeat() > 0 ? 1 : 0;
      optimizer.tell(
          trial,
          window.task.train(place(window, trial), random).seen()[0]
              + folds * new SplittableRandom(trial.seed()).nextGaussian());
    }
    Estimate winner = optimizer.result().ranking().get(0);
    double[] place = place(window, winner);
    double truth = window.task.mean(place);
    double[] outcome = outcome(window, place);
    double slack = 1e-12 * Math.abs(truth);
    outcome[HELD] = winner.low() - slack <= truth && truth <= winner.high() + slack ? 1 : 0;
    outcome[REPEATED] = repeats / TRIALS;
    return outcome;
  }

  /** Runs every point the most times, and picks the best mean. */
  private static double[] evenly(Window window) {
    Tuner tuner = new OwnTuner(window, "auto", null);
    SplittableRandom random = new SplittableRandom(~window.seed);
    double least = Double.POSITIVE_INFINITY;
    double[] best = window.task.optimum();
    for (int point = 1; point <= TRIALS / REPEATS; point++) {
      double[] place = window.place(requireNonNull(tuner.ask(point)));
      double mean =
          DoubleStream.generate(() -> window.task.train(place, random).seen()[0])
              .limit(REPEATS)
              .average()
              .orElseThrow();
      tuner.report(point, 1, mean);
      tuner.tell(point, mean, false);
      if (mean < least) {
        least = mean;
        best = place;
      }
    }
    return outcome(window, best);
  }

  /** Has the winner's regret where {@link Race#run} has it. */
  private static double[] outcome(Window window, double[] winner) {
    double[] outcome = new double[REPEATED + 1];
    outcome[TRIALS - 1] = window.task.train(winner, new SplittableRandom(0)).regret()[0];
    return outcome;
  }

  private static double[] place(Window window, Parameters values) {
    return window.place(
        IntStream.range(0, window.axes.length)
            .mapToDouble(i -> values.getDouble("x" + i))
            .toArray());
  }
}
