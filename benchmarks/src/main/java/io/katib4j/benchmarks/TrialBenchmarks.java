package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What whole experiments cost, beside the least that they could. The arguments are a folder to work
 * in, the number of rounds, the numbers of empty trials and of XGBoost trials, and the released
 * class path.
 */
public final class TrialBenchmarks {
  /** Seconds of a process and all its descendants. */
  private record Cost(double wall, double cpu) {
    Cost beyond(Cost fixed, int trials) {
      return new Cost((wall - fixed.wall) / trials, (cpu - fixed.cpu) / trials);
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

  private final List<String> current = Measure.tuneJars(Measure.classPath());
  private final Path folder;
  private final int rounds;

  private TrialBenchmarks(Path folder, int rounds) {
    this.folder = folder;
    this.rounds = rounds;
  }

  public static void main(String[] args) throws Exception {
    int rounds = Integer.parseInt(args[1]);
    int empty = Integer.parseInt(args[2]);
    int xgboost = Integer.parseInt(args[3]);
    if (rounds < 1 || empty < 2 || xgboost < 1 || xgboost > 15) {
      throw new IllegalArgumentException(
          "Give 1 or more rounds, 2 or more empty trials, and 1 to 15 XGBoost trials.");
    }
    TrialBenchmarks benchmarks = new TrialBenchmarks(Path.of(args[0]), rounds);
    System.out.println("| Figure | Measured | Peer | The peer's | Ratio |");
    System.out.println("| --- ".repeat(5) + "|");
    if (Measure.isWanted("empty")) {
      benchmarks.emptyTrials(empty);
    }
    if (Measure.isWanted("XGBoost")) {
      benchmarks.xgboostTrials(xgboost);
    }
    List<String> released = List.of(args[4].split(File.pathSeparator, -1));
    benchmarks.besideRelease(released, "fresh", 4 * empty);
    benchmarks.besideRelease(released, "reused", 100 * empty);
    benchmarks.besideRelease(released, "inProcess", 1_000 * empty);
  }

  private void besideRelease(List<String> released, String mode, int trials)
      throws IOException, InterruptedException {
    if (Measure.isWanted("release " + mode)) {
      Timed ours = experiment(current, "empty", mode, trials);
      Timed theirs = experiment(released, "empty", mode, trials);
      takeTurns(rounds, ours, theirs);
      row(digits(trials) + " empty trials, " + mode, ours.median(), "The release", theirs.median());
    }
  }

  private void emptyTrials(int trials) throws IOException, InterruptedException {
    Timed bare = new Timed(List.of(System.getProperty("java.home") + "/bin/java", "--version"));
    Cost fresh = oneMore("fresh", trials);
    takeTurns(3 * rounds, bare);
    row("One more empty trial, fresh JVM", fresh, "`java --version`", bare.median());
    row(
        "One more empty trial, `reuseJvms`",
        oneMore("reused", 10 * trials),
        "`inProcess()`",
        oneMore("inProcess", 10 * trials));
  }

  private Cost oneMore(String mode, int trials) throws IOException, InterruptedException {
    Timed one = experiment(current, "empty", mode, 1);
    Timed many = experiment(current, "empty", mode, 1 + trials);
    takeTurns(rounds, one, many);
    return many.median().beyond(one.median(), trials);
  }

  private void xgboostTrials(int trials) throws IOException, InterruptedException {
    List<String> libraries =
        Measure.only(
            Measure.classPath(), "katib4j-examples|xgboost4j_2.12|commons-logging|kryo|slf4j-nop");
    List<String> ours = Stream.concat(current.stream(), libraries.stream()).toList();
    Timed reused = experiment(ours, "xgboost", "reused", trials);
    Timed inProcess = experiment(ours, "xgboost", "inProcess", trials);
    takeTurns(rounds, reused, inProcess);
    String figure = trials + " XGBoost trials, `reuseJvms`";
    row(figure, reused.median(), "`inProcess()`", inProcess.median());
  }

  private Timed experiment(List<String> jars, String objective, String mode, int trials) {
    List<String> command =
        new ArrayList<>(Measure.javaCommand(List.of(), jars, OneExperiment.class));
    command.addAll(List.of(objective, mode, Integer.toString(trials), folder.toString()));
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
