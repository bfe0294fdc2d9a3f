package io.katib4j.internal.trial;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.KatibException;
import io.katib4j.internal.report.Journal;
import io.katib4j.internal.report.MemoryReporter;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.TimedRecorder;
import io.katib4j.proto.Observation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CarryoverTest {
  private final long start = System.currentTimeMillis();

  @TempDir Path folder;

  /** Steps end at 10, 20, 30 and 40 s, and each has another metric just after it. */
  @ParameterizedTest
  @CsvSource({"21, 2", "19, 2", "41, 4", "9, 1", "1, 0"})
  void aCheckpointBelongsToTheNearestStep(int savedAt, int steps) throws IOException {
    interruptedAttempt(savedAt);

    MemoryReporter next = goOn(null);

    assertThat(values(next, "loss")).isEqualTo(List.of("1", "2", "3", "4").subList(0, steps));
    assertThat(values(next, "f1")).hasSize(steps);
  }

  @Test
  void aMarkOverridesTheFileTimes() throws IOException {
    interruptedAttempt(41);

    assertThat(values(goOn((start + 15_000) * 1000), "loss")).containsExactly("1");
  }

  @Test
  void anAttemptThatHasReportedKeepsItsOwnHistory() throws IOException {
    interruptedAttempt(41);
    MemoryReporter reporter = new MemoryReporter(true);
    Carryover late = attempt(reporter);
    reporter.reportMetric("loss", 9L);

    late.goOn(null);

    assertThat(values(reporter, "loss")).containsExactly("9");
  }

  @Test
  void withNoFileThereIsNoCheckpoint() throws IOException {
    interruptedAttempt(41);
    Files.delete(output().resolve("checkpoint"));

    assertThat(goOn(null).observations()).isEmpty();
  }

  @Test
  void anAttemptThatIsCutBeforeItsNextCheckpointHandsTheSameHistoryOn() throws IOException {
    interruptedAttempt(21);
    List<Observation> second = goOn(null).observations();

    assertThat(goOn(null).observations()).isEqualTo(second).hasSize(4);
  }

  @Test
  void aJournalThatEndsInTheMiddleOfAPointLosesOnlyThat() throws IOException {
    interruptedAttempt(41);
    Path file = Journal.beside(output());
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(whole, whole.length - 5));

    MemoryReporter next = goOn(null);

    assertThat(values(next, "loss")).hasSize(4);
    assertThat(values(next, "f1")).hasSize(3);
  }

  @Test
  void aFileThatIsNoJournalIsNamed() throws IOException {
    interruptedAttempt(41);
    Files.writeString(Journal.beside(output()), "something else entirely");

    assertThatThrownBy(() -> goOn(null))
        .isInstanceOf(KatibException.class)
        .hasMessageContaining("output.points");
  }

  private Path output() {
    return folder.resolve("output");
  }

  private void interruptedAttempt(int savedAt) throws IOException {
    TimedRecorder reporter = new TimedRecorder();
    Carryover first = attempt(reporter);
    for (long step = 1; step <= 4; step++) {
      reporter.millis = start + step * 10_000;
      reporter.reportMetric("loss", step);
      reporter.millis += 5;
      reporter.reportMetric("f1", 0.5);
    }
    Path checkpoint = Files.createFile(first.folder().resolve("checkpoint"));
    Files.setLastModifiedTime(checkpoint, FileTime.fromMillis(start + savedAt * 1000L));
    first.journal.close();
  }

  private MemoryReporter goOn(Long mark) {
    MemoryReporter reporter = new MemoryReporter(true);
    Carryover next = attempt(reporter);
    next.folder();
    try {
      next.goOn(mark);
    } finally {
      next.journal.close();
    }
    return reporter;
  }

  private Carryover attempt(Recorder reporter) {
    Carryover carryover = new Carryover(this::output, reporter);
    reporter.observeSteps("loss", value -> {});
    carryover.follow("loss", () -> {});
    return carryover;
  }

  private static List<String> values(MemoryReporter reporter, String metric) {
    return reporter.observations().stream()
        .filter(row -> row.name().equals(metric))
        .map(Observation::value)
        .collect(Collectors.toList());
  }
}
