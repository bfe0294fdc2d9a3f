package io.katib4j.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.channel.ScriptedHost;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BusyFilesTest {
  private final Clock clock = new ScriptedHost();

  @Test
  void aFileThatIsInUseIsWaitedFor() throws IOException {
    assertThat(
            after(List.of(new AccessDeniedException("f"), new FileSystemException("f")).iterator()))
        .isEqualTo("done");
  }

  @Test
  void theWaitEndsAndOtherFailuresHaveNone() {
    assertThatThrownBy(
            () -> after(Stream.generate(() -> new AccessDeniedException("f")).iterator()))
        .isInstanceOf(AccessDeniedException.class);
    assertThatThrownBy(() -> after(List.of(new NoSuchFileException("f")).iterator()))
        .isInstanceOf(NoSuchFileException.class);
  }

  @Test
  void anInterruptedThreadStillReads(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("f"), "abc");
    Thread.currentThread().interrupt();
    try {
      assertThat(BusyFiles.read(file)).hasSize(3);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  private String after(Iterator<? extends IOException> failures) throws IOException {
    return BusyFiles.inTurn(
        () -> {
          if (failures.hasNext()) {
            throw failures.next();
          }
          return "done";
        },
        Duration.ofSeconds(1),
        clock);
  }
}
