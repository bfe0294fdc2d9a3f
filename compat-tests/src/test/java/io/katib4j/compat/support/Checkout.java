package io.katib4j.compat.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The checkout under test, and its final jars. */
public final class Checkout {
  public static final Path ROOT = Path.of(System.getProperty("checkout"));
  public static final String VERSION = "0.1.0-SNAPSHOT";
  public static final Path PROTO = jar("proto", "proto");
  public static final Path CORE = jar("sdk/core", "core");
  public static final Path TUNE = jar("sdk/tune", "tune");
  public static final Path DL4J = jar("dl4j-integration", "dl4j");
  public static final Path CLI = ROOT.resolve("sdk/tune/target/cli/katib4j.jar");
  public static final Path SLF4J = locationOf(org.slf4j.Logger.class);

  /** The local Maven repository, in which slf4j-api lies five levels down. */
  public static final Path REPOSITORY = SLF4J.resolve("../../../../..").normalize();

  public static final Path TEST_CLASSES = locationOf(Checkout.class);
  public static final List<Path> CORE_PATH = List.of(CORE, PROTO, SLF4J);
  public static final List<Path> TUNE_PATH = List.of(TUNE, CORE, PROTO, SLF4J);

  private Checkout() {}

  /** Returns an installed tool, and fails the test if it is missing. */
  public static Path tool(String name) {
    String folder = System.getenv("KATIB4J_TOOLS");
    assertThat(folder)
        .as("KATIB4J_TOOLS: run this test through compat-tests/cluster/run")
        .isNotNull();
    Path tool = Path.of(folder, name);
    assertThat(tool).exists();
    return tool;
  }

  /** Returns the home of a JDK that matrix.txt lists. */
  public static Path jdk(String version) {
    return tool("jdk-" + version + "/lib/jvm");
  }

  /** Returns the Maven that runs this build, or else the one on the path. */
  public static Path maven() {
    String home = System.getProperty("maven.home");
    return home == null
        ? Path.of("mvn")
        : Path.of(home, "bin", File.separatorChar == '/' ? "mvn" : "mvn.cmd");
  }

  /** Returns the examples' jar, and all that it needs at run time. */
  public static List<Path> examplesPath() throws IOException {
    List<Path> path = new ArrayList<>(List.of(jar("examples", "examples")));
    path.addAll(readPath(ROOT.resolve("examples/target/classpath.txt")));
    return path;
  }

  public static List<Path> readPath(Path file) throws IOException {
    return Arrays.stream(Files.readString(file).strip().split(File.pathSeparator))
        .map(Path::of)
        .toList();
  }

  public static String resource(String name) throws IOException {
    return Files.readString(TEST_CLASSES.resolve(name));
  }

  @SafeVarargs
  public static List<Path> concat(List<Path>... paths) {
    return Arrays.stream(paths).flatMap(List::stream).toList();
  }

  private static Path jar(String module, String name) {
    return ROOT.resolve(module + "/target/katib4j-" + name + "-" + VERSION + ".jar");
  }

  private static Path locationOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
