package io.katib4j.benchmarks;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Searches on a rig of many nodes, beside the released jars. The arguments are the released class
 * path, the number of nodes, and of rounds.
 */
public final class ClusterBenchmarks {
  private ClusterBenchmarks() {}

  public static void main(String[] args) throws Exception {
    int nodes = Integer.parseInt(args[1]);
    List<String> current = Measure.tuneJars(Measure.classPath());
    List<List<String>> sides = List.of(current, List.of(args[0].split(File.pathSeparator, -1)));
    List<String> dl4j =
        Measure.classPath().stream()
            .skip(1)
            .filter(jar -> !current.contains(jar) && !jar.matches(".*(jmh|xgboost).*"))
            .toList();
    List<List<double[]>> reports = List.of(new ArrayList<>(), new ArrayList<>());
    for (int run = 0; run < 2 * Integer.parseInt(args[2]); run++) {
      List<String> path = Stream.concat(sides.get(run % 2).stream(), dl4j.stream()).toList();
      reports.get(run % 2).add(search(path, "reports", run, nodes));
    }
    Measure.row("Figure", "Measured", "Released", "Ratio");
    Measure.row("---", "---", "---", "---");
    row("From `tune` to the first report", reports, 0);
    row("From one trial's report to the next one's", reports, 1);
    row(
        2 * nodes + " waiting trials on " + nodes + " nodes",
        List.of(
            List.of(search(sides.get(0), "spread", 0, nodes)),
            List.of(search(sides.get(1), "spread", 1, nodes))),
        0);
  }

  private static double[] search(List<String> jars, String kind, int run, int nodes)
      throws IOException, InterruptedException {
    return Arrays.stream(
            Measure.run(
                    Measure.javaCommand(List.of(), jars, OnCluster.class),
                    kind,
                    kind + "-" + run,
                    nodes)
                .split(" ", -1))
        .mapToDouble(Double::parseDouble)
        .toArray();
  }

  private static void row(String name, List<List<double[]>> sides, int figure) {
    double[] medians =
        sides.stream()
            .mapToDouble(runs -> Measure.median(runs.stream().map(run -> run[figure]).toList()))
            .toArray();
    Measure.row(
        name,
        Measure.digits(medians[0]) + " s",
        Measure.digits(medians[1]) + " s",
        Measure.digits(medians[0] / medians[1]));
  }
}
