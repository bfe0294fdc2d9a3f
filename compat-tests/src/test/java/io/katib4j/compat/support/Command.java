package io.katib4j.compat.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A child process with its output in files, which is ended by its id when closed. */
public final class Command implements AutoCloseable {
  public static final Path THIS_JDK = Path.of(System.getProperty("java.home"));

  private final ProcessBuilder builder;
  private Path out;
  private Path err;
  private Process process;

  private Command(List<String> words) {
    builder = new ProcessBuilder(words);
    builder.environment().remove("KATIB_TRIAL_NAME");
    // No test may dial the default address, whatever goes wrong.
    builder.environment().put("KATIB_DB_MANAGER_ADDRESS", "127.0.0.1:1");
  }

  /** Joins the words; a list among them is spliced in. */
  public static Command of(Object... words) {
    return new Command(
        Arrays.stream(words)
            .flatMap(
                word ->
                    word instanceof List<?> list
                        ? of(list.toArray()).builder.command().stream()
                        : Stream.of(word))
            .map(Object::toString)
            .toList());
  }

  public static Command java(Object... words) {
    return of(
        Stream.concat(
                Stream.of(THIS_JDK.resolve("bin/java"), "-XX:TieredStopAtLevel=1"),
                Arrays.stream(words))
            .toArray());
  }

  /** Compiles a source file into a folder. */
  public static void compile(Path source, List<Path> path, Path classes) throws Exception {
    of(THIS_JDK.resolve("bin/javac"), "-cp", join(path), "-d", classes, source).succeed();
  }

  /** Runs a main class of these tests on {@code path}. */
  public static Command main(List<Path> path, Class<?> main, Object... arguments) {
    return java(
        "-cp",
        join(Checkout.concat(path, List.of(Checkout.TEST_CLASSES))),
        main.getName(),
        List.of(arguments));
  }

  public static String join(List<Path> path) {
    return path.stream().map(Path::toString).collect(joining(File.pathSeparator));
  }

  public Command env(String name, Object value) {
    builder.environment().put(name, value.toString());
    return this;
  }

  public Command in(Path directory) {
    builder.directory(directory.toFile());
    return this;
  }

  public Command start() throws IOException {
    out = Files.createTempFile("katib4j-test-", ".out");
    err = Files.createTempFile("katib4j-test-", ".err");
    out.toFile().deleteOnExit();
    err.toFile().deleteOnExit();
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    process.getOutputStream().close();
    return this;
  }

  /** Runs it to its end, whatever the status. */
  public Command run() throws Exception {
    start().status();
    return this;
  }

  /** Runs it, and fails the test with its output unless it exits with 0. */
  public Command succeed() throws Exception {
    assertThat(run().status()).as("%s%n%s%s", builder.command().get(0), out(), err()).isZero();
    return this;
  }

  public int status() throws Exception {
    try {
      assertThat(process.waitFor(280, SECONDS)).as("ends in time: %s%s", out(), err()).isTrue();
      return process.exitValue();
    } finally {
      close();
    }
  }

  public Command awaitOutput(String text) {
    Waits.until(() -> assertThat(out() + err()).contains(text));
    return this;
  }

  public Process process() {
    return process;
  }

  public String out() throws IOException {
    return new String(Files.readAllBytes(out), UTF_8);
  }

  public String err() throws IOException {
    return new String(Files.readAllBytes(err), UTF_8);
  }

  @Override
  public void close() {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly().onExit().join();
    descendants.forEach(ProcessHandle::destroyForcibly);
  }
}
