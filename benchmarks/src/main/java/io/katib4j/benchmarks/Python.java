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
import java.util.function.Supplier;

/** A script of the peers' folder that answers each line with one, until its input ends. */
final class Python {
  private final String script;
  private final BufferedReader in;
  private final Writer out;

  Python(String script, String argument) throws IOException {
    Process process =
        new ProcessBuilder(
                System.getProperty("python"), System.getProperty("peers") + "/" + script, argument)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    this.script = script;
    this.in = process.inputReader(UTF_8);
    this.out = process.outputWriter(UTF_8);
  }

  synchronized String call(Object... words) {
    try {
      out.write(Arrays.stream(words).map(String::valueOf).collect(joining(" ", "", "\n")));
      out.flush();
      String answer = in.readLine();
      if (answer == null) {
        throw new IOException(script + " ended early");
      }
      return answer;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void close() {
    try {
      out.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the numbers that a file keeps, and works them out first if it is missing. */
  static double[] kept(Path file, Supplier<double[]> slow) {
    try {
      if (!Files.exists(file)) {
        System.err.println("Running " + file.getFileName());
        Files.writeString(file, words(slow.get()));
      }
      return numbers(Files.readString(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static double[] numbers(String line) {
    return Arrays.stream(line.split(" ", -1)).mapToDouble(Double::parseDouble).toArray();
  }

  static String words(double[] numbers) {
    return Arrays.stream(numbers).mapToObj(Double::toString).collect(joining(" "));
  }
}
