package io.katib4j.compat.launch;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A user's Maven project that depends on katib4j-tune alone. It has a repository of its own, which
 * takes plugins from this build's, so that it needs no network.
 */
final class OutsideProject {
  private final Path folder;

  OutsideProject(Path folder) throws IOException {
    this.folder = folder;
    Files.writeString(folder.resolve("pom.xml"), Checkout.resource("outside/pom.xml"));
    Files.writeString(
        Files.createDirectories(folder.resolve("src/main/java/demo")).resolve("Job.java"),
        Checkout.resource("outside/Job.java.txt"));
    Files.writeString(
        folder.resolve("settings.xml"),
        """
        <settings>
          <localRepository>%s</localRepository>
          <mirrors><mirror><id>cache</id><mirrorOf>*,!deployed</mirrorOf><url>%s</url></mirror></mirrors>
        </settings>
        """
            .formatted(
                folder.resolve("repository"),
                Path.of(System.getProperty("maven.repository")).toUri()));
  }

  /** Puts this build's jars, and the POMs that it would publish, into the project's repository. */
  void useBuiltJars() throws IOException {
    publish("parent", "pom.xml", null);
    publish("proto", "proto/target/reduced-pom.xml", Checkout.PROTO);
    publish("core", "sdk/core/pom.xml", Checkout.CORE);
    publish("tune", "sdk/tune/target/reduced-pom.xml", Checkout.TUNE);
  }

  Command maven(String... arguments) {
    return Command.of(
            Checkout.maven(),
            "-B",
            "-q",
            "-nsu",
            "-s",
            folder.resolve("settings.xml"),
            List.of(arguments))
        .in(folder);
  }

  private void publish(String name, String pom, Path jar) throws IOException {
    String artifact = "katib4j-" + name;
    Path target =
        Files.createDirectories(
            folder.resolve("repository/io/katib4j/" + artifact + "/" + Checkout.VERSION));
    Files.copy(
        Checkout.ROOT.resolve(pom), target.resolve(artifact + "-" + Checkout.VERSION + ".pom"));
    if (jar != null) {
      Files.copy(jar, target.resolve(jar.getFileName()));
    }
  }
}
