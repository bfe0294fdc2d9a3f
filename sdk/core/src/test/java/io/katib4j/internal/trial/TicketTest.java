package io.katib4j.internal.trial;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.ScriptedHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TicketTest {
  private final ScriptedHost host = new ScriptedHost();
  private Path model;

  @BeforeEach
  void anEarlierAttemptHasSaved(@TempDir Path folder) throws IOException {
    model = Files.createFile(Files.createDirectory(folder.resolve("trial")).resolve("model"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theHostSaysWhetherTheOutputGoes(boolean clean) throws Exception {
    host.welcome = new Host.Welcome(4, clean, 0, "");

    assertThat(Ticket.take(host, "t", 1, model.getParent(), host).attempt).isEqualTo(4);
    assertThat(Files.exists(model)).isEqualTo(!clean);
  }

  @ParameterizedTest
  @CsvSource({"0, 2, true", "2, 3, false", "-1, 2, false"})
  void withNoHostOnlyAnOutputThatNoFailureHasTouchedStays(int failures, int attempt, boolean stays)
      throws Exception {
    host.away = true;

    Ticket ticket = Ticket.take(host, "t", failures, model.getParent(), host);

    assertThat(host.millis()).isEqualTo(Ticket.PATIENCE.toMillis());
    assertThat(ticket.attempt).isEqualTo(attempt);
    assertThat(ticket.surelyFirst).isFalse();
    assertThat(Files.exists(model)).isEqualTo(stays);
  }

  @Test
  void aRefusalEndsThePodWithItsCodeAndLeavesTheOutput() {
    host.welcome = new Host.Welcome(2, true, Exits.NO_RETRY_LEFT, "No retry.");

    assertThatThrownBy(() -> Ticket.take(host, "t", 1, model.getParent(), host))
        .hasMessage("No retry.")
        .hasFieldOrPropertyWithValue("exit", Exits.NO_RETRY_LEFT);
    assertThat(model).exists();
  }
}
