package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.tune.Algorithm;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What a live report costs a search of 2,000 trials: the CPU time of a whole JVM with one, less
 * that of a JVM without. The arguments are a folder, and how many seconds to measure for.
 */
public final class LiveBenchmarks {
  private static final int TRIALS = 2_000;

  private LiveBenchmarks() {}

  public static void main(String[] args) throws Exception {
    double[] without = search(args, false);
    double[] with = search(args, true);
    Measure.header();
    Measure.row("The search alone", digits(100 * without[0]) + "% of a core");
    Measure.row("What a live report adds", digits(100 * (with[0] - without[0])) + "% of a core");
    Measure.row("Of that, on its own thread", digits(100 * with[1]) + "% of a core");
    Measure.row("Time between two pages", digits(with[2]) + " s");
  }

  private static double[] search(String[] args, boolean live) throws Exception {
    String printed =
        Measure.run(
            Measure.javaCommand(List.of(), Measure.tuneJars(Measure.classPath()), Searcher.class),
            Files.createTempDirectory(Path.of(args[0]), "live"),
            args[1],
            live);
    return printed.lines().mapToDouble(Double::parseDouble).toArray();
  }

  /**
   * Hurries through most trials, and then runs four at a time, which report every quarter of a
   * second. The report is live from before the measurement, as it would have been from the start.
   */
  public static final class Searcher {
    private Searcher() {}

    public static void main(String[] args) throws IOException, InterruptedException {
      Path page = Path.of(args[0], "report.html");
      long seconds = Long.parseLong(args[1]);
      AtomicInteger started = new AtomicInteger();
      TuneSpec.Builder spec =
          TuneSpec.builder("live")
              .minimize("loss")
              .algorithm(Algorithm.random())
              .maxTrials(10 * TRIALS)
              .parallelTrials(4);
      for (String name : List.of("a", "b", "c", "d", "e", "f")) {
        spec.parameter(name, Search.uniform(0, 1));
      }
      try (KatibClient katib = KatibClient.inProcess(Path.of(args[0], "home"))) {
        Experiment experiment =
            katib.tune(
                spec.build(),
                trial -> {
                  long pause = started.incrementAndGet() > TRIALS ? 250 : 0;
                  double floor = Math.pow(trial.getDouble("a") - 0.3, 2) + trial.getDouble("b");
                  for (int step = 1; step <= 50; step++) {
                    trial.reportMetric("loss", floor + 1.0 / step, step);
                    trial.reportMetric("train_loss", 0.9 * floor + 1.0 / step, step);
                    Thread.sleep(pause);
                  }
                });
        while (started.get() <= TRIALS) {
          Thread.sleep(100);
        }
        if (Boolean.parseBoolean(args[2])) {
          experiment.liveReport(page);
        }
        Thread.sleep(500 * seconds);
        Duration before = cpu();
        long own = ownNanos();
        Set<FileTime> pages = new HashSet<>();
        for (int i = 0; i < 2 * seconds; i++) {
          Thread.sleep(500);
          pages.add(FileTime.fromMillis(page.toFile().lastModified()));
        }
        System.out.println((double) cpu().minus(before).toMillis() / 1e3 / (double) seconds);
        System.out.println((double) (ownNanos() - own) / 1e9 / (double) seconds);
        System.out.println((double) seconds / Math.max(1, pages.size() - 1));
      }
    }

    private static Duration cpu() {
      return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    private static long ownNanos() {
      return Thread.getAllStackTraces().keySet().stream()
          .filter(thread -> thread.getName().equals("katib4j-live-report"))
          .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId()))
          .sum();
    }
  }
}
