package io.katib4j.compat.matrix;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rows;
import io.katib4j.probe.CoreProbe;
import io.katib4j.proto.EmbeddedDbManager;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** Runs the probes in JVMs of their own, against servers on loopback, and checks what they did. */
final class Probes implements AutoCloseable {
  static final Path CLASSES = Checkout.ROOT.resolve("compat-tests/target/classes");
  static final List<Path> PROBES = List.of(CLASSES, Checkout.TEST_CLASSES);

  final EmbeddedDbManager server = EmbeddedDbManager.start();
  private final Path folder;
  private final Path hosts;
  private final FakeCluster cluster;

  Probes(Path folder) throws Exception {
    this.folder = folder;
    // The only names that a probe can resolve, so that none reaches a DNS server.
    this.hosts =
        Files.writeString(
            folder.resolve("hosts"),
            "127.0.0.1 localhost db-manager.test "
                + InetAddress.getLocalHost().getHostName()
                + "\n");
    this.cluster = new FakeCluster(folder);
  }

  /** Returns a JVM that is set to report to {@code port} as {@code trial}. */
  Command jvm(Path jdk, int port, String trial, Object... words) {
    List<String> options =
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-Djdk.net.hosts.file=" + hosts,
            "-Dport=" + port,
            "-Dtrial=" + trial,
            "-Dkubeconfig.file=" + cluster.kubeconfig,
            "-Dregistry=" + cluster.registry(),
            "-Dkatib4j.progress=false",
            "-Dkatib4j.home=" + folder.resolve(trial));
    return Command.of(
            Stream.concat(Stream.of(jdk.resolve("bin/java"), options), Arrays.stream(words))
                .toArray())
        .env("XDG_CACHE_HOME", folder.resolve("cache"));
  }

  /** Runs a probe against the embedded server, and checks its points and its error path. */
  Command check(Path jdk, Object... words) throws Exception {
    String trial = "t-" + UUID.randomUUID();
    Command probe = jvm(jdk, server.port(), trial, words).succeed();
    assertThat(Rows.values(server.port(), trial, "loss")).startsWith("0.31", "0.1");
    assertThat(probe.out())
        .contains("Could not store 1 point in the DB manager at unknown.test", "Z lost=1");
    return probe;
  }

  /** The same for {@link TuneProbe}, which also goes to a cluster and a registry. */
  Command checkTune(Path jdk, Object... words) throws Exception {
    Command probe = check(jdk, words);
    assertThat(probe.out())
        .contains("kind: \"Experiment\"", "created probe", "refused: Cannot delete experiments");
    assertThat(probe.err()).doesNotContain("[katib4j]", "io.katib4j");
    return probe;
  }

  /** Checks a server that prints its port, and then each point that it is sent. */
  void checkServer(Command printer) throws Exception {
    try (Command started = printer.start().awaitOutput("port ")) {
      int port = Integer.parseInt(started.out().strip().substring("port ".length()));
      assertThat(
              jvm(Command.THIS_JDK, port, "t", onPath(Checkout.CORE_PATH, CoreProbe.class))
                  .succeed()
                  .err())
          .isEmpty();
      assertThat(started.out()).contains("t loss=0.31\nt loss=0.1\n");
    }
  }

  void checkDl4j(Path jdk, List<Path> path) throws Exception {
    String trial = "t-" + UUID.randomUUID();
    Command probe =
        jvm(
                jdk,
                0,
                trial,
                "-cp",
                Command.join(path),
                Checkout.TEST_CLASSES.resolve("matrix/Dl4jProbe.java"))
            .env("KATIB_TRIAL_NAME", trial)
            .env("KATIB_DB_MANAGER_ADDRESS", server.address())
            .succeed();
    assertThat(Rows.values(server.port(), trial, "loss")).hasSize(1);
    assertThat(probe.err()).doesNotContain("katib4j");
  }

  static List<String> onPath(List<Path> path, Class<?> main) {
    return List.of("-cp", Command.join(Checkout.concat(path, PROBES)), main.getName());
  }

  @Override
  public void close() {
    server.close();
    cluster.close();
  }
}
