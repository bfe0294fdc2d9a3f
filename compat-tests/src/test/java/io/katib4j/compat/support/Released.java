package io.katib4j.compat.support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The jars of the last release, built from this checkout's history and kept under target. */
public final class Released {
  public static final String COMMIT = "2049369";

  private static final String VERSION = "0.1.0-SNAPSHOT";
  private static final List<String> MODULES = List.of("sdk/tune", "sdk/core", "proto");
  private static final Path CACHE = Checkout.ROOT.resolve("compat-tests/target/released-" + COMMIT);

  private Released() {}

  /** Builds the jars ahead of tests that will have no network, and prints their class path. */
  public static void main(String[] args) {
    System.out.println(Command.join(tunePath()));
  }

  /**
   * Returns the released katib4j-tune and what it needs. The first call needs git, tar and Maven.
   */
  public static synchronized List<Path> tunePath() {
    List<Path> jars = MODULES.stream().map(module -> CACHE.resolve(jar(module))).toList();
    if (!jars.stream().allMatch(Files::exists)) {
      try {
        build();
      } catch (Exception | AssertionError e) {
        throw new IllegalStateException(
            "Cannot build the released commit "
                + COMMIT
                + ". It needs git, tar, Maven and a clone with its whole history.",
            e);
      }
    }
    return Checkout.concat(jars, List.of(Checkout.SLF4J));
  }

  private static void build() throws Exception {
    Path source = Files.createTempDirectory(Files.createDirectories(CACHE), "source-");
    try {
      Command.of("git", "archive", "-o", source.resolve("source.tar"), COMMIT)
          .in(Checkout.ROOT)
          .succeed();
      Command.of("tar", "-xf", "source.tar").in(source).succeed();
      Command.of(
              Checkout.maven(),
              "-B",
              "-q",
              "-Dmaven.repo.local=" + Checkout.REPOSITORY,
              "-Dquick",
              "-DskipTests",
              "-pl",
              String.join(",", MODULES),
              "package")
          .env(
              "MAVEN_OPTS",
              System.getenv().getOrDefault("MAVEN_OPTS", "") + " -XX:TieredStopAtLevel=1")
          .in(source)
          .succeed();
      for (String module : MODULES) {
        Files.move(
            source.resolve(module + "/target/" + jar(module)),
            CACHE.resolve(jar(module)),
            StandardCopyOption.ATOMIC_MOVE);
      }
    } finally {
      try (Stream<Path> files = Files.walk(source)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
    }
  }

  private static String jar(String module) {
    return "katib4j-" + Path.of(module).getFileName() + "-" + VERSION + ".jar";
  }
}
