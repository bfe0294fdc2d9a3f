package io.katib4j.tune.internal.porter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.spec.Resources;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharedClassesTest {
  private static final String LISTS = "-XX:DumpLoadedClassList=";
  private static final String MAPS = "-XX:SharedArchiveFile=";

  @TempDir Path folder;
  private Path jar;
  private Path scratch;
  private SharedClasses shared;

  public static final class Main {
    public static void main(String[] args) {
      System.out.print("trained");
    }
  }

  @BeforeEach
  void bundle() throws IOException {
    jar = folder.resolve("trial.jar");
    scratch = folder.resolve("scratch");
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, Main.class.getName());
    String entry = Main.class.getName().replace('.', '/') + ".class";
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
        InputStream in = Main.class.getResourceAsStream("/" + entry)) {
      out.putNextEntry(new JarEntry(entry));
      in.transferTo(out);
    }
    shared = new SharedClasses(jar, scratch, 0);
  }

  @AfterEach
  void close() {
    shared.close();
  }

  @Test
  void laterTrialsMapTheArchiveWhileItIsWholeAndNeverHearOfIt() throws Exception {
    assertThat(run(trial(1, jar))).isEqualTo("trained");
    assertThat(option(trial(2, jar), "-XX:")).isNull();
    shared.ended(1, true);
    shared.awaitMaker(60);

    Path link =
        Files.createLink(Files.createDirectory(folder.resolve("view")).resolve("trial.jar"), jar);
    ProcessBuilder inView = trial(3, link);
    inView.command().add(1, "-Xlog:class+load");
    assertThat(run(inView)).contains(Main.class.getName() + " source: shared objects file");
    assertThat(option(trial(4, Files.copy(jar, folder.resolve("copy.jar"))), MAPS)).isNull();

    Files.setLastModifiedTime(jar, FileTime.fromMillis(0));
    ProcessBuilder stale = trial(5, jar);
    assertThat(run(stale)).isEqualTo("trained");

    File archive = new File(option(stale, MAPS));
    assertThat(archive.setWritable(true)).isTrue();
    try (RandomAccessFile file = new RandomAccessFile(archive, "rw")) {
      file.setLength(file.length() / 2);
    }
    assertThat(option(trial(6, jar), MAPS)).isNull();
    Files.delete(archive.toPath());
    assertThat(option(trial(7, jar), MAPS)).isNull();
  }

  @Test
  void aFailedArchiveIsRemovedAndNotTriedAgain() throws IOException {
    // The trial never runs, so there is no list to read.
    assertThat(option(trial(1, jar), LISTS)).isNotNull();
    shared.ended(1, true);
    shared.awaitMaker(60);
    assertThat(option(trial(2, jar), "-XX:")).isNull();
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void closingEndsTheJvmThatMakesTheArchive() throws Exception {
    run(trial(1, jar));
    shared.ended(1, true);
    List<ProcessHandle> makers = List.of();
    for (long end = System.nanoTime() + 20_000_000_000L;
        makers.isEmpty() && System.nanoTime() < end; ) {
      makers =
          ProcessHandle.current()
              .children()
              .filter(each -> each.info().commandLine().orElse("").contains(jar.toString()))
              .toList();
    }
    shared.close();
    assertThat(makers).isNotEmpty().noneMatch(ProcessHandle::isAlive);
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void theTrialAfterAFailedOneListsItsClasses() {
    assertThat(option(trial(1, jar), LISTS)).isNotNull();
    shared.ended(2, false);
    assertThat(option(trial(3, jar), LISTS)).isNull();
    shared.ended(1, false);
    assertThat(option(trial(4, jar), LISTS)).isNotNull();
  }

  @Test
  void nothingIsMadeForFewTrialsOnAFullDiskOrUnderAPathThatTheJvmMisreads() {
    ProcessBuilder last = command(jar);
    shared.addTo(last, 1, SharedClasses.LEAST_TRIALS - 1);
    assertThat(option(last, LISTS)).isNull();
    shared = new SharedClasses(jar, scratch, Long.MAX_VALUE);
    assertThat(option(trial(1, jar), LISTS)).isNull();
    shared = new SharedClasses(jar, folder.resolve("100%p"), 0);
    assertThat(option(trial(1, jar), LISTS)).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-javaagent:a.jar",
        "-agentlib:jdwp",
        "-Xshare:off",
        "-XX:SharedArchiveFile=mine.jsa",
        "-XX:+AutoCreateSharedArchive",
        "-XX:AOTCache=mine.aot",
        "-XX:StartFlightRecording",
        "-Xlog:gc:gc.log",
        "@options",
        "-Djava.system.class.loader=Mine",
        "-Dcom.sun.management.jmxremote",
        "-Xbootclasspath/a:a.jar"
      })
  void anOptionThatSharingCouldDisturbLeavesTheCommandAlone(String option) {
    assertThat(option(trial(1, jar, option), LISTS)).isNull();
    ProcessBuilder inherited = command(jar);
    inherited.environment().put("JAVA_TOOL_OPTIONS", "-Da=b " + option);
    shared.addTo(inherited, 1, 100);
    assertThat(option(inherited, LISTS)).isNull();
  }

  @Test
  void theOptionsOfEveryTrialAndCommonOnesAllowSharing() {
    List<String> options =
        new ArrayList<>(
            new TrialJvm(new Resources(null, null, Map.of(), List.of()), 1, 1L << 30, true)
                .arguments(""));
    options.subList(options.indexOf("-jar"), options.size()).clear();
    options.addAll(
        List.of(
            "-XX:ErrorFile=/Shared/crash.log",
            "-ea",
            "-Xss4m",
            "-XX:+UseParallelGC",
            "-XX:MaxDirectMemorySize=1g",
            "--add-opens",
            "java.base/java.nio=ALL-UNNAMED"));
    assertThat(option(trial(1, jar, options.toArray(String[]::new)), LISTS)).isNotNull();
  }

  private ProcessBuilder trial(int number, Path launcher, String... options) {
    ProcessBuilder command = command(launcher, options);
    shared.addTo(command, number, SharedClasses.LEAST_TRIALS);
    return command;
  }

  private static ProcessBuilder command(Path launcher, String... options) {
    List<String> words = new ArrayList<>(List.of(TrialJvm.localJava()));
    words.addAll(List.of(options));
    words.addAll(List.of("-jar", launcher.toString()));
    ProcessBuilder command = new ProcessBuilder(words).redirectErrorStream(true);
    command.environment().keySet().removeIf(name -> name.endsWith("_OPTIONS"));
    return command;
  }

  private static String option(ProcessBuilder command, String prefix) {
    return command.command().stream()
        .filter(word -> word.startsWith(prefix))
        .map(word -> word.substring(prefix.length()))
        .findFirst()
        .orElse(null);
  }

  private static String run(ProcessBuilder command) throws Exception {
    Process process = command.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
