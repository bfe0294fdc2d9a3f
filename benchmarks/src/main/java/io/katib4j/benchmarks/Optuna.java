package io.katib4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.util.Arrays;

/** Optuna's default sampler in a Python process, asked and told over its standard streams. */
final class Optuna implements AutoCloseable {
  private final Process process =
      new ProcessBuilder(
              System.getProperty("python"), System.getProperty("peers") + "/search.py", "serve")
          .redirectError(ProcessBuilder.Redirect.INHERIT)
          .start();
  private final BufferedReader in = process.inputReader(UTF_8);
  private final Writer out = process.outputWriter(UTF_8);

  Optuna() throws IOException {}

  double regret(Problem problem, int seed, int trials) throws IOException {
    Problem.Attempt attempt = problem.new Attempt(seed);
    send(seed + " " + trials + " " + String.join(" ", problem.axes()));
    for (int i = 0; i < trials; i++) {
      String line = in.readLine();
      if (line == null) {
        throw new IOException("Optuna ended early");
      }
      send(
          Double.toString(
              attempt.loss(
                  Arrays.stream(line.split(" ", -1)).mapToDouble(Double::parseDouble).toArray())));
    }
    return attempt.found();
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  private void send(String line) throws IOException {
    out.write(line + "\n");
    out.flush();
  }
}
