package io.katib4j.internal.trial;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.Address;
import io.katib4j.internal.report.KatibRows;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.Observation;
import io.katib4j.proto.ObservationStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PodAttemptsTest {
  private final ObservationStore store = ObservationStore.inMemory();
  private final List<Integer> exits = new ArrayList<>();
  private EmbeddedDbManager server;
  private Path output;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    server = EmbeddedDbManager.start(0, store);
    output = folder.resolve("t");
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @Test
  void anEvictionKeepsTheOutputAndACrashDoesNotAndBothClearTheRows() throws IOException {
    assertThat(pod(0).number()).isEqualTo(1);
    leaveWork();

    assertThat(pod(0).number()).isEqualTo(2);
    assertThat(store.select("t")).isEmpty();
    assertThat(store.select(KatibRows.undeclared("t"))).isEmpty();
    assertThat(output.resolve("model")).exists();
    leaveWork();

    assertThat(pod(1).output()).doesNotExist();
    assertThat(store.select("t")).isEmpty();
    leaveWork();

    assertThat(pod(1).number()).isEqualTo(4);
    assertThat(output.resolve("model")).exists();
  }

  @Test
  void ranksThatFailTogetherSpendOneRetry() {
    pod(0).number();
    assertThat(pod(3).number()).isEqualTo(2);

    assertThatThrownBy(pod(4)::number).hasMessageContaining("no retry left");
    assertThat(exits).containsExactly(Exits.NO_RETRY_LEFT);
  }

  @Test
  void whereTheJobDoesNotCountEveryRestartMayFollowACrash() throws IOException {
    pod(PodAttempts.UNKNOWN).number();
    leaveWork();

    assertThat(pod(PodAttempts.UNKNOWN).output()).doesNotExist();
  }

  @Test
  void restartsAreBounded() {
    for (int attempt = 1; attempt <= PodAttempts.MOST_RESTARTS + 1; attempt++) {
      assertThat(pod(0).number()).isEqualTo(attempt);
    }

    assertThatThrownBy(pod(0)::number).hasMessageContaining("21 times");
    assertThat(exits).containsExactly(Exits.NO_RESTART_LEFT);
  }

  private void leaveWork() throws IOException {
    Files.writeString(Files.createDirectories(output).resolve("model"), "half");
    for (String name : List.of("t", KatibRows.undeclared("t"))) {
      store.insert(name, List.of(new Observation("2026-01-01T00:00:00Z", "loss", "0")));
    }
  }

  private PodAttempts pod(int failures) {
    PodAttempts attempts =
        new PodAttempts(
            "key",
            "t",
            Address.parse(server.address()),
            output,
            1,
            (code, reason) -> exits.add(code));
    attempts.afterFailures(failures);
    return attempts;
  }
}
