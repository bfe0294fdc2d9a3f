package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.MetricsReporter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a trial costs, beside the released jars. The arguments are the released class path, a folder
 * to work in, the number of rounds, and the numbers of empty trials and of XGBoost trials.
 */
public final class TrialBenchmarks {
  /** Reused JVMs run this many times the trials, as a few of theirs are lost in the noise. */
  private static final int MORE = 20;

  /** Seconds of a process and all its descendants. */
  private record Cost(double wall, double cpu) {
    Cost over(int trials) {
      return new Cost(wall / trials, cpu / trials);
    }

    Cost less(Cost other) {
      return new Cost(wall - other.wall, cpu - other.cpu);
    }
  }

  /** A command, and what each of its runs has cost. */
  private record Timed(List<String> command, List<Cost> runs) {
    Timed(List<String> command) {
      this(command, new ArrayList<>());
    }

    void run() throws IOException, InterruptedException {
      String[] seconds = Measure.python("timed.py", command.toArray()).split(" ", -1);
      runs.add(new Cost(Double.parseDouble(seconds[0]), Double.parseDouble(seconds[1])));
    }

    Cost median() {
      return new Cost(
          Measure.median(runs.stream().map(Cost::wall).toList()),
          Measure.median(runs.stream().map(Cost::cpu).toList()));
    }
  }

  private final List<String> current =
      Measure.only(Measure.classPath(), "katib4j-(tune|core|proto)|slf4j-api");
  private final List<String> released;
  private final Path folder;
  private final int rounds;

  private TrialBenchmarks(List<String> released, Path folder, int rounds) {
    this.released = released;
    this.folder = folder;
    this.rounds = rounds;
  }

  public static void main(String[] args) throws Exception {
    int rounds = Integer.parseInt(args[2]);
    int empty = Integer.parseInt(args[3]);
    int xgboost = Integer.parseInt(args[4]);
    if (rounds < 1 || empty < 2 || xgboost < 1 || xgboost > 15) {
      throw new IllegalArgumentException(
          "Give 1 or more rounds, 2 or more empty trials, and 1 to 15 XGBoost trials.");
    }
    TrialBenchmarks benchmarks =
        new TrialBenchmarks(
            List.of(args[0].split(File.pathSeparator, -1)), Path.of(args[1]), rounds);
    // Waits for the DB manager to start, which would take CPU time from the first runs.
    try (MetricsReporter reporter =
        MetricsReporter.builder().trialName("ready").flushTimeout(Duration.ofMinutes(1)).build()) {
      reporter.reportMetric("loss", 1);
      reporter.flush();
    }
    System.out.println("| Figure | Measured | Peer | The peer's | Ratio |");
    System.out.println("| --- ".repeat(5) + "|");
    benchmarks.emptyTrials(empty);
    benchmarks.xgboostTrials(xgboost);
    benchmarks.oneReport();
    benchmarks.size();
  }

  private void emptyTrials(int trials) throws IOException, InterruptedException {
    Timed releasedOne = experiment(released, "empty", "fresh", 1);
    Timed freshOne = experiment(current, "empty", "fresh", 1);
    Timed reusedOne = experiment(current, "empty", "reused", 1);
    Timed releasedAll = experiment(released, "empty", "fresh", trials);
    Timed freshAll = experiment(current, "empty", "fresh", trials);
    Timed reusedAll = experiment(current, "empty", "reused", trials);
    Timed reusedMore = experiment(current, "empty", "reused", MORE * trials);
    takeTurns(
        rounds, releasedAll, freshAll, reusedAll, reusedMore, releasedOne, freshOne, reusedOne);

    Cost marginal = marginal(releasedOne, releasedAll, trials);
    row(
        "One more empty trial, fresh JVM",
        marginal(freshOne, freshAll, trials),
        "released",
        marginal);
    row(
        "One more empty trial, `reuseJvms`",
        marginal(reusedOne, reusedMore, MORE * trials),
        "released",
        marginal);
    Cost mean = releasedAll.median().over(trials);
    String whole = "An experiment over its " + trials + " empty trials, ";
    row(whole + "fresh JVMs", freshAll.median().over(trials), "released", mean);
    row(whole + "`reuseJvms`", reusedAll.median().over(trials), "released", mean);
    row("An experiment of one empty trial", freshOne.median(), "released", releasedOne.median());
  }

  private static Cost marginal(Timed one, Timed all, int trials) {
    return all.median().less(one.median()).over(trials - 1);
  }

  private void xgboostTrials(int trials) throws IOException, InterruptedException {
    List<String> libraries =
        Measure.only(
            Measure.classPath(), "katib4j-examples|xgboost4j_2.12|commons-logging|kryo|slf4j-nop");
    List<String> ours = Stream.concat(current.stream(), libraries.stream()).toList();
    List<String> theirs = Stream.concat(released.stream(), libraries.stream()).toList();
    Timed reused = experiment(ours, "xgboost", "reused", trials);
    Timed inProcess = experiment(ours, "xgboost", "inProcess", trials);
    Timed releasedInProcess = experiment(theirs, "xgboost", "inProcess", trials);
    takeTurns(rounds, reused, inProcess, releasedInProcess);
    String figure = trials + " XGBoost trials, `reuseJvms`";
    row(figure, reused.median(), "`inProcess()`", inProcess.median());
    row(figure, reused.median(), "released `inProcess()`", releasedInProcess.median());
  }

  private void oneReport() throws IOException, InterruptedException {
    Timed ours = coldStart(current);
    Timed theirs = coldStart(released);
    takeTurns(3 * rounds + 1, ours, theirs);
    row(
        "A process that starts, reports once and exits",
        ours.median(),
        "released",
        theirs.median());
  }

  private void size() {
    double ours = Measure.megabytes(Measure.coreJars(current));
    double theirs = Measure.megabytes(Measure.coreJars(released));
    Measure.row(
        "`katib4j-core` with its dependencies",
        digits(ours) + " MB",
        "released",
        digits(theirs) + " MB",
        digits(ours / theirs));
  }

  private Timed experiment(List<String> jars, String objective, String mode, int trials) {
    List<String> command =
        new ArrayList<>(Measure.javaCommand(List.of(), jars, OneExperiment.class));
    command.addAll(List.of(objective, mode, Integer.toString(trials), folder.toString()));
    return new Timed(command);
  }

  private static Timed coldStart(List<String> jars) {
    List<String> command =
        new ArrayList<>(
            Measure.javaCommand(
                List.of("-Dkatib.trial.name=cold"), Measure.coreJars(jars), ColdStart.class));
    command.add("once");
    return new Timed(command);
  }

  /** Runs each command once in every round, so that drift touches all alike. */
  private static void takeTurns(int rounds, Timed... commands)
      throws IOException, InterruptedException {
    for (int round = 0; round < rounds; round++) {
      for (Timed each : commands) {
        each.run();
      }
    }
  }

  private static void row(String figure, Cost ours, String peer, Cost theirs) {
    Measure.row(
        figure,
        seconds(ours),
        peer,
        seconds(theirs),
        digits(ours.wall() / theirs.wall()) + ", CPU " + digits(ours.cpu() / theirs.cpu()));
  }

  private static String seconds(Cost cost) {
    return digits(cost.wall()) + " s, CPU " + digits(cost.cpu()) + " s";
  }
}
