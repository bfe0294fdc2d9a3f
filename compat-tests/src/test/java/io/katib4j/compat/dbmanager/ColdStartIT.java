package io.katib4j.compat.dbmanager;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Waits;
import io.katib4j.proto.EmbeddedDbManager;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a process loads on the way to its first acknowledgement. */
class ColdStartIT {
  private static final String SHADED = "io.katib4j.proto.internal.shaded.";
  private static final String LIST = "io/katib4j/proto/internal/first-call.txt";

  @TempDir Path folder;

  @Test
  void nettySkipsItsSlowProbesAndTheListOfClassesIsFresh() throws Exception {
    try (EmbeddedDbManager server = EmbeddedDbManager.start()) {
      // With one processor nothing is preloaded, so the log shows what a call needs.
      program("hook", server.port(), 1).succeed();
    }
    assertThat(log().lines())
        .filteredOn(
            line -> line.matches(".*(MetadataRepository|ProcessHandleImpl|AdaptivePooling).*"))
        .noneMatch(line -> line.contains("Initializing"));

    List<String> used =
        Pattern.compile("(?m)Start class verification for: " + Pattern.quote(SHADED) + "(\\S+)$")
            .matcher(log())
            .results()
            .map(found -> found.group(1))
            .filter(name -> !name.contains("$$Lambda") && !name.contains("$Proxy"))
            .dropWhile(name -> !name.endsWith(".InternalSubchannel"))
            .distinct()
            .toList();
    Path fresh = Files.write(Checkout.ROOT.resolve("compat-tests/target/first-call.txt"), used);
    String fix = "Copy " + fresh + " to proto/src/main/resources/" + LIST;
    List<String> listed = listed();
    try (ZipFile jar = new ZipFile(Checkout.PROTO.toFile())) {
      assertThat(listed)
          .as(fix)
          .allMatch(name -> jar.getEntry((SHADED + name).replace('.', '/') + ".class") != null);
    }
    // The two differ a little between runs and between JDKs.
    assertThat(listed.stream().filter(used::contains).count())
        .as(fix)
        .isGreaterThan(Math.max(listed.size(), used.size()) * 85L / 100);
  }

  @Test
  void theClassesOfACallAreVerifiedBeforeThereIsAConnection() throws Exception {
    try (Command program = program("wait", Waits.freePort(), 2).start()) {
      program.awaitOutput("waiting");
      List<String> listed = listed();
      String last = "verification for: " + SHADED + listed.get(listed.size() - 1);
      String stream = "verification for: " + SHADED + "io.grpc.internal.MessageDeframer";
      Waits.until(() -> assertThat(log().contains(stream) && log().contains(last)).isTrue());
    }
  }

  /** A JVM's first lambda or pattern would take a third of the call's time. */
  @Test
  void theFirstCallMakesItsReporterWithoutALambda() throws Exception {
    try (EmbeddedDbManager server = EmbeddedDbManager.start()) {
      program("plain", server.port(), 2).succeed();
    }
    String making =
        log()
            .substring(
                log().indexOf("'io/katib4j/Katib'"),
                log().indexOf("'io/katib4j/internal/report/ExitFlush'"));

    assertThat(making.lines())
        .noneMatch(line -> line.matches(".*(io/katib4j\\S*\\$\\$Lambda|java/util/regex).*"));
  }

  private Command program(String ending, int port, int processors) {
    return ReportingProgram.command(ending, "t", port)
        .in(folder)
        .env(
            "JDK_JAVA_OPTIONS",
            "-Xlog:class+init:file=classes.log -XX:ActiveProcessorCount=" + processors);
  }

  private String log() throws IOException {
    return Files.readString(folder.resolve("classes.log"));
  }

  private static List<String> listed() throws IOException {
    try (ZipFile jar = new ZipFile(Checkout.PROTO.toFile())) {
      return new String(jar.getInputStream(jar.getEntry(LIST)).readAllBytes(), UTF_8)
          .lines()
          .toList();
    }
  }
}
