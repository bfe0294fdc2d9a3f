package io.katib4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.MetricsReporter;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;

/** Child processes, medians and table rows. */
final class Measure {
  private Measure() {}

  /** Runs a peer's script, and returns its output. */
  static String python(String script, Object... arguments)
      throws IOException, InterruptedException {
    return run(
        List.of(System.getProperty("python"), System.getProperty("peers") + "/" + script),
        arguments);
  }

  /** Runs a main class on katib4j-core and its dependencies alone, and returns its output. */
  static String java(List<String> options, Class<?> main, Object... arguments)
      throws IOException, InterruptedException {
    return run(javaCommand(options, coreJars(classPath()), main), arguments);
  }

  /** Returns the command that runs one of this module's main classes on these jars alone. */
  static List<String> javaCommand(List<String> options, List<String> jars, Class<?> main) {
    List<String> command =
        new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
    command.addAll(options);
    command.addAll(
        List.of(
            "-cp",
            classPath().get(0) + File.pathSeparator + String.join(File.pathSeparator, jars),
            main.getName()));
    return command;
  }

  /**
   * Returns a reporter that outwaits the DB manager's start. Its trial is new, since earlier points
   * would count against its metrics' budgets.
   */
  static MetricsReporter.Builder reporter() {
    return MetricsReporter.builder()
        .trialName(UUID.randomUUID().toString())
        .flushTimeout(Duration.ofMinutes(1));
  }

  static List<String> tuneJars(List<String> jars) {
    return only(jars, "katib4j-(tune|core|proto)|slf4j-api");
  }

  static List<String> coreJars(List<String> jars) {
    return only(jars, "katib4j-core|katib4j-proto|slf4j-api");
  }

  /** Returns the jars whose artifacts match a regular expression. */
  static List<String> only(List<String> jars, String artifacts) {
    return jars.stream()
        .filter(jar -> new File(jar).getName().matches("(" + artifacts + ")-.*jar"))
        .toList();
  }

  static double megabytes(List<String> jars) {
    return (double) jars.stream().mapToLong(jar -> new File(jar).length()).sum() / 1e6;
  }

  static double seconds(Callable<?> work) throws Exception {
    long start = System.nanoTime();
    work.call();
    return (double) (System.nanoTime() - start) / 1e9;
  }

  static double median(Collection<Double> values) {
    double[] sorted = values.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  /**
   * Takes turns among the measurements, so that drift touches all alike, and returns their medians.
   */
  static double[] medians(int rounds, List<Callable<Double>> measurements) throws Exception {
    List<List<Double>> values =
        measurements.stream().<List<Double>>map(each -> new ArrayList<>()).toList();
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < measurements.size(); i++) {
        values.get(i).add(measurements.get(i).call());
      }
    }
    return values.stream().mapToDouble(Measure::median).toArray();
  }

  /** Returns whether to measure a row. The variable ROWS may hold a pattern for their names. */
  static boolean isWanted(String row) {
    return Pattern.compile(System.getenv().getOrDefault("ROWS", "")).matcher(row).find();
  }

  static void header() {
    row("Figure", "Measured");
    row("---", "---");
  }

  static void row(String... cells) {
    System.out.println("| " + String.join(" | ", cells) + " |");
  }

  /** Returns three significant digits, with thousands set apart. */
  static String digits(double value) {
    BigDecimal rounded = new BigDecimal(value).round(new MathContext(3));
    return Math.abs(value) >= 1000
        ? String.format(Locale.ROOT, "%,d", rounded.longValue())
        : rounded.toPlainString();
  }

  static String ratio(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }

  static List<String> classPath() {
    return List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1));
  }

  /** Runs a program, and returns its output. */
  static String run(List<String> program, Object... arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(program);
    Arrays.stream(arguments).forEach(argument -> command.add(argument.toString()));
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.waitFor() != 0) {
      throw new IOException(command + " exited with " + process.exitValue());
    }
    return output;
  }
}
