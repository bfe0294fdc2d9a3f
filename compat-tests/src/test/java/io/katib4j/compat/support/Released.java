package io.katib4j.compat.support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The jars of earlier releases, built from this checkout's history and kept under target. */
public enum Released {
  FORMAT_1(1, "2049369"),
  FORMAT_2(2, "56ffd3a"),
  FORMAT_3(3, "eee7f0c");

  private static final String VERSION = "0.1.0-SNAPSHOT";
  private static final List<String> MODULES = List.of("sdk/tune", "sdk/core", "proto");

  private final int format;
  private final String commit;

  Released(int format, String commit) {
    this.format = format;
    this.commit = commit;
  }

  /**
   * Builds the jars of the named releases, or else of all, ahead of tests that will have no
   * network. Prints a class path for each.
   */
  public static void main(String[] args) {
    (args.length == 0 ? Stream.of(values()) : Stream.of(args).map(Released::valueOf))
        .forEach(release -> System.out.println(Command.join(release.tunePath())));
  }

  /** Returns the newest stored format that this release writes. */
  public int format() {
    return format;
  }

  /**
   * Returns the released katib4j-tune and what it needs. The first call needs git, tar and Maven.
   */
  public synchronized List<Path> tunePath() {
    List<Path> jars = MODULES.stream().map(module -> cache().resolve(jar(module))).toList();
    if (!jars.stream().allMatch(Files::exists)) {
      try {
        build();
      } catch (Exception | AssertionError e) {
        throw new IllegalStateException(
            "Cannot build the released commit "
                + commit
                + ". It needs git, tar, Maven and a clone with its whole history.",
            e);
      }
    }
    return Checkout.concat(jars, List.of(Checkout.SLF4J));
  }

  private Path cache() {
    return Checkout.ROOT.resolve("compat-tests/target/released-" + commit);
  }

  private void build() throws Exception {
    Path source = Files.createTempDirectory(Files.createDirectories(cache()), "source-");
    try {
      Command.of("git", "archive", "-o", source.resolve("source.tar"), commit)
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
            cache().resolve(jar(module)),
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
