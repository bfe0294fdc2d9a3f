package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.trial.Assignment;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChildOutputTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 100})
  void aLogEndsAtTheSignalWhereverReadsAreCut(int chunk) throws IOException {
    List<String> events = new ArrayList<>();
    ChildOutput output =
        new ChildOutput(
            Assignment.readySignal("end"), 1_000, events::add, () -> events.add("ready"));
    TrialLog log = new TrialLog(folder.resolve("log"));
    output.writeTo(log);

    output.pump(
        new ByteArrayInputStream("one\0e\0en two\0\0endbetween trials".getBytes(UTF_8)) {
          @Override
          public synchronized int read(byte[] bytes, int from, int most) {
            return super.read(bytes, from, Math.min(most, chunk));
          }
        });
    log.close();

    assertThat(folder.resolve("log")).hasContent("one\0e\0en two\0");
    assertThat(events).containsExactly("ready");
  }
}
