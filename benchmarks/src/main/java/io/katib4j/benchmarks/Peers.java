package io.katib4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.DoubleStream;

/** The tuners of tuners.py. They are slow, so a folder keeps the outcome of each search. */
final class Peers implements AutoCloseable {
  private final Process process =
      new ProcessBuilder(System.getProperty("python"), System.getProperty("peers") + "/tuners.py")
          .redirectError(ProcessBuilder.Redirect.INHERIT)
          .start();
  private final BufferedReader in = process.inputReader(UTF_8);
  private final Writer out = process.outputWriter(UTF_8);
  private final Path kept;

  Peers(Path kept) throws IOException {
    this.kept = Files.createDirectories(kept);
  }

  /** Returns what {@link Race#run} does, and then the CPU seconds. */
  synchronized double[] run(String peer, Race race, Window window) {
    Path file =
        kept.resolve(
            "%s-%d-%d-%s-%d"
                .formatted(
                    peer, race.trainings(), race.parallel(), window.task.name(), window.seed));
    try {
      if (!Files.exists(file)) {
        System.err.println("Running " + file.getFileName());
        PeerTuner tuner = new PeerTuner(peer, race, window);
        double[] regrets = race.run(window, tuner);
        Files.writeString(
            file,
            DoubleStream.concat(Arrays.stream(regrets), DoubleStream.of(tuner.seconds))
                .mapToObj(Double::toString)
                .collect(joining(" ")));
      }
      return numbers(Files.readString(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  private String call(Object... words) {
    try {
      out.write(Arrays.stream(words).map(String::valueOf).collect(joining(" ", "", "\n")));
      out.flush();
      String answer = in.readLine();
      if (answer == null) {
        throw new IOException("tuners.py ended early");
      }
      return answer;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static double[] numbers(String line) {
    return Arrays.stream(line.split(" ", -1)).mapToDouble(Double::parseDouble).toArray();
  }

  private final class PeerTuner implements Tuner {
    private final boolean curves;
    double seconds;

    PeerTuner(String peer, Race race, Window window) {
      curves = race.curves();
      String axes = Arrays.stream(window.axes).mapToObj(Integer::toString).collect(joining(" "));
      call("start", peer, window.seed, window.task.longest(), axes);
    }

    @Override
    public double[] ask(int trial) {
      return numbers(call("ask", trial));
    }

    @Override
    public boolean report(int trial, int step, double loss) {
      return curves && Boolean.parseBoolean(call("report", trial, step, loss));
    }

    @Override
    public void tell(int trial, double loss, boolean stopped) {
      seconds = Double.parseDouble(call("tell", trial, loss, stopped));
    }
  }
}
