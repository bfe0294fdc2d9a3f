package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;

/**
 * The default search beside its peers, on each family of tasks. The arguments are the folder that
 * export_tasks.py filled, the one that keeps the peers' runs, and the number of seeds.
 */
public final class FamilyBenchmarks {
  private FamilyBenchmarks() {}

  public static void main(String[] args) throws IOException {
    List<Task> tasks = Task.withBounds(Path.of(args[0]), Path.of(args[1]));
    int seeds = Integer.parseInt(args[2]);
    Race single = new Race(false, 100, 1);
    Race four = new Race(false, 100, 4);
    try (Peers peers = new Peers(Path.of(args[1]))) {
      long before = cpuNanos();
      Standings auto = own(tasks, seeds, single, "auto");
      double seconds = (double) (cpuNanos() - before) / 1e9 / (tasks.size() * seeds);
      Standings.header(tasks, "`auto` over");
      both(
          auto, "Optuna's default", Standings.of(tasks, seeds, at -> peers.run("tpe", single, at)));
      // GPSampler takes a hundred times as long, and has fewer seeds.
      Race brief = new Race(false, 30, 1);
      auto.row(
          "`GPSampler`, 30", Standings.of(tasks, seeds / 2, at -> peers.run("gp", brief, at)), 30);
      Standings gp = Standings.of(tasks, seeds / 4, at -> peers.run("gp", single, at));
      auto.row("`GPSampler`, 100", gp, 100);
      both(auto, "`bayesianoptimization`", own(tasks, seeds, single, "bayesianoptimization"));
      Standings parallel = own(tasks, seeds, four, "auto");
      both(
          parallel,
          "Four at once: Optuna's default",
          Standings.of(tasks, seeds, at -> peers.run("tpe", four, at)));
      both(parallel, "Four at once: itself, one at a time", auto);
      System.out.printf(
          "%nCPU time of 100 trials: %s s, %s of GPSampler's %s s%n",
          digits(seconds), digits(seconds / gp.mean(100)), digits(gp.mean(100)));
    }
  }

  private static Standings own(List<Task> tasks, int seeds, Race race, String algorithm) {
    return Standings.of(tasks, seeds, at -> race.run(at, new OwnTuner(at, algorithm, null)));
  }

  private static void both(Standings ours, String title, Standings peer) {
    ours.row(title + ", 30", peer, 30);
    ours.row(title + ", 100", peer, 100);
  }

  /** The whole process counts, with its compiler and its garbage collector. */
  private static long cpuNanos() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
  }
}
