package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The figures that must not fall behind the released jars, each from processes of both sides that
 * take turns. The arguments are the released class path, a folder to work in, and the number of
 * rounds.
 */
public final class TargetBenchmarks {
  /** A process that prints figures, and what each of its runs has printed. */
  private record Side(List<String> command, List<double[]> runs) {
    void run() throws IOException, InterruptedException {
      String[] figures = Measure.run(command).split(" ", -1);
      runs.add(Arrays.stream(figures).mapToDouble(Double::parseDouble).toArray());
    }

    double median(int figure) {
      return Measure.median(runs.stream().map(run -> run[figure]).toList());
    }
  }

  private final List<String> current = Measure.tuneJars(Measure.classPath());
  private final List<String> released;
  private final String folder;
  private final int rounds;

  private TargetBenchmarks(List<String> released, String folder, int rounds) {
    this.released = released;
    this.folder = folder;
    this.rounds = rounds;
  }

  public static void main(String[] args) throws Exception {
    int rounds = Integer.parseInt(args[2]);
    if (rounds < 1) {
      throw new IllegalArgumentException("Give 1 or more rounds.");
    }
    TargetBenchmarks benchmarks =
        new TargetBenchmarks(List.of(args[0].split(File.pathSeparator, -1)), args[1], rounds);
    // Waits for the DB manager to start, and warms it.
    StoredPoints.byReporter();
    Measure.row("Figure", "Measured", "Released", "Ratio", "Ratios of the rounds");
    Measure.row("---", "---", "---", "---", "---");
    benchmarks.reports("reporter", "plain reporter");
    benchmarks.reports("local", "`local()` trial");
    benchmarks.reports("inProcess", "`inProcess()` trial");
    benchmarks.storedPoints("reporter", "plain reporter");
    benchmarks.storedPoints("local", "`local()` trial");
    benchmarks.emptyTrial("fresh", 10, "fresh JVM");
    benchmarks.emptyTrial("reused", 50, "`reuseJvms`");
    benchmarks.emptyTrial("inProcess", 1_000, "`inProcess()`");
    benchmarks.size();
  }

  private void reports(String place, String label) throws IOException, InterruptedException {
    Side theirs = side(released, Bursts.class, place, folder, "false");
    Side ours = side(current, Bursts.class, place, folder, "false");
    Side stepped = side(current, Bursts.class, place, folder, "true");
    takeTurns(theirs, ours, stepped);
    reportRows(label, ours, theirs);
    reportRows(label + ", with a step", stepped, theirs);
  }

  private static void reportRows(String label, Side ours, Side theirs) {
    row("`reportMetric`, " + label + ": ns", 0, ours, theirs);
    row("`reportMetric`, " + label + ": bytes", 1, ours, theirs);
  }

  private void storedPoints(String place, String label) throws IOException, InterruptedException {
    compare("Points stored a second, " + label, StoredPoints.class, place, folder);
  }

  private void emptyTrial(String mode, int trials, String label)
      throws IOException, InterruptedException {
    String figure = "One more empty trial, " + label + ": ms";
    compare(figure, OneExperiment.class, "empty", mode, Integer.toString(trials), folder);
  }

  private void size() {
    double ours = Measure.megabytes(Measure.coreJars(current));
    double theirs = Measure.megabytes(Measure.coreJars(released));
    Measure.row(
        "`katib4j-core` with its dependencies: MB",
        digits(ours),
        digits(theirs),
        ratio(ours, theirs),
        "");
  }

  private void compare(String figure, Class<?> main, String... arguments)
      throws IOException, InterruptedException {
    Side theirs = side(released, main, arguments);
    Side ours = side(current, main, arguments);
    takeTurns(theirs, ours);
    row(figure, 0, ours, theirs);
  }

  private static Side side(List<String> jars, Class<?> main, String... arguments) {
    List<String> command = Measure.javaCommand(List.of(), jars, main);
    command.addAll(List.of(arguments));
    return new Side(command, new ArrayList<>());
  }

  /** Runs each side once in every round. They go first in turn, so that drift touches all alike. */
  private void takeTurns(Side... sides) throws IOException, InterruptedException {
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < sides.length; i++) {
        sides[(round + i) % sides.length].run();
      }
    }
  }

  private static void row(String name, int figure, Side ours, Side theirs) {
    List<String> ratios = new ArrayList<>();
    for (int round = 0; round < ours.runs().size(); round++) {
      ratios.add(ratio(ours.runs().get(round)[figure], theirs.runs().get(round)[figure]));
    }
    Measure.row(
        name,
        digits(ours.median(figure)),
        digits(theirs.median(figure)),
        ratio(ours.median(figure), theirs.median(figure)),
        String.join(", ", ratios));
  }

  private static String ratio(double ours, double theirs) {
    return theirs != 0 ? digits(ours / theirs) : ours == 0 ? "same" : "more";
  }
}
