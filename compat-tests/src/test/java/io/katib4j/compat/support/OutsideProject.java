package io.katib4j.compat.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A user's Maven project that depends on katib4j-tune alone. It has a repository of its own, which
 * takes plugins from this build's, so that it needs no network.
 */
public final class OutsideProject {
  private final Path folder;

  public OutsideProject(Path folder) throws IOException {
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
            .formatted(folder.resolve("repository"), Checkout.REPOSITORY.toUri()));
  }

  /** Makes one with this build's jars, and the POMs that it would publish, in its repository. */
  public static OutsideProject withBuiltJars(Path folder) throws IOException {
    OutsideProject project = new OutsideProject(folder);
    project.publish("parent", "pom.xml", null);
    project.publish("proto", "proto/target/reduced-pom.xml", Checkout.PROTO);
    project.publish("core", "sdk/core/pom.xml", Checkout.CORE);
    project.publish("tune", "sdk/tune/target/reduced-pom.xml", Checkout.TUNE);
    return project;
  }

  public Path settings() {
    return folder.resolve("settings.xml");
  }

  public Command maven(String... arguments) {
    return Command.of(Checkout.maven(), "-B", "-q", "-nsu", "-s", settings(), List.of(arguments))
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
