package io.katib4j.compat.dbmanager;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rows;
import io.katib4j.compat.support.Waits;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.ObservationStore;
import java.io.IOException;
import java.time.Instant;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** However a program ends, what it reported is stored or printed. */
class ProcessEndIT {
  private EmbeddedDbManager server;

  @BeforeEach
  void start() throws IOException {
    server = EmbeddedDbManager.start();
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @ParameterizedTest
  @CsvSource({"exit,3", "throw,1", "hook,0", "only-in-hook,0"})
  void everyEndingFlushes(String ending, int status) throws Exception {
    assertThat(ReportingProgram.command(ending, "t", server.port()).run().status())
        .isEqualTo(status);
    assertStored();
  }

  @Test
  void sigtermFlushes() throws Exception {
    server.close();
    try (Command program =
        ReportingProgram.command("wait", "t", server.port()).start().awaitOutput("waiting")) {
      program.process().destroy();
      server = EmbeddedDbManager.start(server.port(), ObservationStore.inMemory());
      assertThat(program.status()).isEqualTo(143);
    }
    assertStored();
  }

  @Test
  void pointsArriveWithoutAFlushSoAKillLosesNoOlderOnes() throws Exception {
    try (Command program = ReportingProgram.command("wait", "t", server.port()).start()) {
      Waits.until(this::assertStored);
      assertThat(program.process().isAlive()).isTrue();
    }
  }

  @Test
  void whatCannotBeDeliveredIsPrintedWithTheReason() throws Exception {
    int port = Waits.freePort();
    Command program =
        ReportingProgram.command("hook", "t", port).env("KATIB4J_FLUSH_TIMEOUT", "1").succeed();
    assertThat(program.out().lines())
        .hasSize(3)
        .allMatch(line -> line.matches("\\S+Z (loss=0\\.31|accuracy=0\\.92|loss=0\\.1)"));
    assertThat(program.err()).contains("127.0.0.1:" + port, "2 points");
  }

  @Test
  void outsideATrialItPrintsInEveryLocaleAndZone() throws Exception {
    Instant before = Instant.now().minusSeconds(1);
    Command program =
        ReportingProgram.command("plain")
            .env(
                "JDK_JAVA_OPTIONS",
                "-Duser.language=ar -Duser.country=EG -Duser.timezone=Asia/Tokyo")
            .succeed();
    assertThat(program.out()).contains(" loss=0.31\n", " accuracy=0.92\n", " loss=0.1\n");
    assertThat(Instant.parse(program.out().substring(0, 27))).isBetween(before, Instant.now());
  }

  @Test
  void modesComeFromTheEnvironment() throws Exception {
    assertThat(
            ReportingProgram.command("plain", "t", server.port())
                .env("KATIB4J_MODE", "off")
                .succeed()
                .out())
        .isEmpty();
    assertThat(
            ReportingProgram.command("plain", "t", server.port())
                .env("KATIB4J_MODE", "stdout")
                .succeed()
                .out())
        .contains("loss=0.31");
    assertThat(Rows.values(server.port(), "t", "")).isEmpty();
    assertThat(ReportingProgram.command("plain").env("KATIB4J_MODE", "push").run().err())
        .contains("trial name is missing");
  }

  @Test
  void warningsReachStderrWithNoSlf4jProvider() throws Exception {
    String err =
        ReportingProgram.command("nan").env("KUBERNETES_SERVICE_HOST", "127.0.0.1").succeed().err();
    assertThat(err)
        .contains("trial name is missing", "${trialSpec.Name}", "\"loss\" is NaN")
        .doesNotContain("SLF4J");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void tenMillionCallsWithTheServerDownFitASmallHeap(boolean thinning) throws Exception {
    Command program =
        ReportingProgram.command("flood", "t", Waits.freePort())
            .env("KATIB4J_THINNING", thinning)
            .env("JDK_JAVA_OPTIONS", "-Xmx64m")
            .succeed();
    assertThat(program.err()).contains("survived sent=0", "thinned to bound memory");
  }

  private void assertStored() throws DbManagerException {
    assertThat(Rows.values(server.port(), "t", "loss")).containsExactly("0.31", "0.1");
  }
}
