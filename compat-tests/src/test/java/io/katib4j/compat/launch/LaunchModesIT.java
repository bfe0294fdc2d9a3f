package io.katib4j.compat.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.OutsideProject;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A program that tunes works however it is started. Failsafe itself covers Surefire's way. */
@Tag("full")
class LaunchModesIT {
  @TempDir Path folder;

  @Test
  void asASingleFileProgram() throws Exception {
    Path source =
        Files.writeString(folder.resolve("Job.java"), Checkout.resource("outside/Job.java.txt"));
    assertTuned(Command.java("-cp", Command.join(Checkout.TUNE_PATH), source));
  }

  @Test
  void fromClassesInTheWorkingDirectoryWithoutItsOtherFiles() throws Exception {
    Path source =
        Files.writeString(folder.resolve("Job.java"), Checkout.resource("outside/Job.java.txt"));
    Files.writeString(folder.resolve("secret.txt"), "not for trials");
    Command.compile(source, Checkout.TUNE_PATH, folder);
    assertTuned(
        Command.java(
            "-cp", "." + File.pathSeparator + Command.join(Checkout.TUNE_PATH), "demo.Job"));
    try (ZipFile classes =
        new ZipFile(
            folder.resolve(".katib4j/experiments/outside/bundle/lib/classes.jar").toFile())) {
      assertThat(classes.stream().map(ZipEntry::getName))
          .contains("demo/Job.class")
          .doesNotContain("secret.txt");
    }
  }

  @Test
  void fromAnOutsideProjectThroughExecJavaAndItsFatJar() throws Exception {
    OutsideProject project = OutsideProject.withBuiltJars(folder);
    assertTuned(project.maven("package", "exec:java"));
    assertTuned(Command.java("-jar", "target/outside-1.jar"));
  }

  @Test
  void withAChangedStaticInTheJarOfAnotherModule() throws Exception {
    Path settings =
        Files.writeString(
            folder.resolve("Settings.java"),
            "package com.acme.common; public class Settings { public static final int[] SIZE = {1};"
                + " }");
    Path common = Files.createDirectory(folder.resolve("common"));
    Command.compile(settings, Checkout.TUNE_PATH, common);
    Path jar = folder.resolve("common.jar");
    ToolProvider.findFirst("jar")
        .orElseThrow()
        .run(System.out, System.err, "cf", jar.toString(), "-C", common.toString(), ".");
    Path source =
        Files.writeString(
            folder.resolve("Job.java"),
            """
            package com.acme.job;
            import com.acme.common.Settings;
            import io.katib4j.tune.*;
            public class Job {
              public static void main(String[] args) {
                Settings.SIZE[0] = 9;
                var spec = TuneSpec.builder("a").parameter("x", Search.integer(1, 2)).minimize("loss");
                try (var katib = KatibClient.local()) {
                  var run = katib.tune(spec.maxTrials(1).build(), t -> t.reportMetric("loss", Settings.SIZE[0]));
                  System.out.println("loss=" + run.await().best().objective());
                }
              }
            }
            """);
    String path = Command.join(Checkout.concat(List.of(jar), Checkout.TUNE_PATH));
    assertThat(Command.java("-cp", path, source).in(folder).succeed().out()).contains("loss=9.0");
  }

  private void assertTuned(Command command) throws Exception {
    assertThat(command.in(folder).succeed().out()).contains("best x=3 loss=0.5 trials=3");
  }
}
