package io.katib4j.compat.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.OutsideProject;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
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

  private void assertTuned(Command command) throws Exception {
    assertThat(command.in(folder).succeed().out()).contains("best x=3 loss=0.5 trials=3");
  }
}
