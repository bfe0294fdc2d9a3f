package io.katib4j.benchmarks;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.DoubleStream;

/** The tuners of tuners.py. They are slow, so a folder keeps the outcome of each search. */
final class Peers implements AutoCloseable {
  private final Python python = new Python("tuners.py", "");
  private final Path kept;

  Peers(Path kept) throws IOException {
    this.kept = Files.createDirectories(kept);
  }

  /** Returns what {@link Race#run} does, and then the CPU seconds. */
  double[] run(String peer, Race race, Window window) {
    String kind = race.trainings() + "-" + race.parallel();
    return run(peer, kind, race.curves(), window, tuner -> race.run(window, tuner));
  }

  double[] run(String peer, TimedRace race, Window window) {
    return run(peer, "timed", false, window, tuner -> race.run(window, tuner));
  }

  private synchronized double[] run(
      String peer, String kind, boolean curves, Window window, Function<Tuner, double[]> race) {
    return Python.kept(
        kept.resolve("%s-%s-%s-%d".formatted(peer, kind, window.task.name(), window.seed)),
        () -> {
          PeerTuner tuner = new PeerTuner(peer, curves, window);
          double[] regrets = race.apply(tuner);
          return DoubleStream.concat(Arrays.stream(regrets), DoubleStream.of(tuner.seconds))
              .toArray();
        });
  }

  @Override
  public void close() {
    python.close();
  }

  private final class PeerTuner implements Tuner {
    private final boolean curves;
    private double cost;
    double seconds;

    PeerTuner(String peer, boolean curves, Window window) {
      this.curves = curves;
      String axes = Arrays.stream(window.axes).mapToObj(Integer::toString).collect(joining(" "));
      python.call("start", peer, window.seed, window.task.longest(), axes);
    }

    @Override
    public void allow(double budget) {
      python.call("allow", budget);
    }

    @Override
    public double[] ask(int trial) {
      return Python.numbers(python.call("ask", trial));
    }

    @Override
    public void spend(double took) {
      cost = took;
    }

    @Override
    public boolean report(int trial, int step, double loss) {
      return curves && Boolean.parseBoolean(python.call("report", trial, step, loss));
    }

    @Override
    public void tell(int trial, double loss, boolean stopped) {
      seconds = Double.parseDouble(python.call("tell", trial, loss, stopped, cost));
    }
  }
}
