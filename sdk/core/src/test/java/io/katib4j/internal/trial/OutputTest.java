package io.katib4j.internal.trial;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.HostClient;
import io.katib4j.internal.channel.ScriptedHost;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Logs;
import io.katib4j.internal.report.TrialReporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutputTest {
  @TempDir Path folder;

  private Path place() {
    return folder.resolve("trial");
  }

  @Test
  void theNextAttemptHasTheFolderAndThePointsOfTheLastCheckpoint() throws IOException {
    Output output = new Output(this::place);
    TrialReporter reporter = reporter(output);
    for (int epoch = 1; epoch <= 3; epoch++) {
      Files.writeString(
          Files.createDirectories(output.folder().resolve("sub")).resolve("epoch"), "" + epoch);
      Files.writeString(output.folder().resolve("model-" + epoch), "");
      reporter.reportMetric("loss", epoch);
      if (epoch < 3) {
        output.checkpoint(reporter);
      }
    }
    reporter.close();

    Journal next = restored();

    assertThat(Logs.text(next.log())).isEqualTo("loss@1=1 loss@2=2");
    assertThat(place().resolve("sub/epoch")).hasContent("2");
    assertThat(place().resolve("model-3")).doesNotExist();
    assertThat(Logs.text(Logs.report(next, "loss=9").log())).endsWith("loss@2=2 loss@3=9");
    assertThat(Logs.text(restored().log())).as("once more").isEqualTo("loss@1=1 loss@2=2");
  }

  @Test
  void aCheckpointThatBreaksOffLeavesTheOneBefore() throws IOException {
    Output output = new Output(this::place);
    Files.writeString(output.folder().resolve("model"), "whole");
    output.checkpoint(reporter(output));
    Files.writeString(
        Files.createDirectories(folder.resolve("trial.checkpoint/new-1/files")).resolve("model"),
        "ha");

    restored();

    assertThat(place().resolve("model")).hasContent("whole");
  }

  @Test
  void aFirstCheckpointThatBreaksOffLeavesNeitherFilesNorPoints() throws IOException {
    Output output = new Output(this::place);
    TrialReporter reporter = reporter(output);
    Files.writeString(output.folder().resolve("epoch"), "1");
    reporter.reportMetric("loss", 1);
    reporter.keepOnDisk();
    Files.createDirectories(folder.resolve("trial.checkpoint/new-1"));

    assertThat(Logs.points(restored().log())).isEmpty();
    assertThat(place()).doesNotExist();
  }

  @Test
  void aFileThatHasLainStillIsNotCopiedAgain() throws IOException {
    Output output = new Output(this::place);
    TrialReporter reporter = reporter(output);
    Files.setLastModifiedTime(
        Files.writeString(output.folder().resolve("data"), "old"), FileTime.fromMillis(1_000));
    output.checkpoint(reporter);
    Path first =
        Files.createLink(folder.resolve("first"), folder.resolve("trial.checkpoint/1/files/data"));

    output.checkpoint(reporter);

    assertThat(Files.isSameFile(first, folder.resolve("trial.checkpoint/2/files/data"))).isTrue();
    assertThat(Files.isSameFile(first, place().resolve("data"))).isFalse();
  }

  @Test
  void aFileThatChangesAndKeepsItsTimeIsCopiedAgain() throws IOException {
    Output output = new Output(this::place);
    TrialReporter reporter = reporter(output);
    for (String weights : List.of("old", "new")) {
      Files.setLastModifiedTime(
          Files.writeString(output.folder().resolve("model"), weights), FileTime.fromMillis(1_000));
      output.checkpoint(reporter);
    }
    restored();

    assertThat(place().resolve("model")).hasContent("new");
  }

  @Test
  void anAttemptThatHasEndedKeepsNoCheckpointAndAFailureLeavesNothing() throws IOException {
    Output output = new Output(this::place);
    TrialReporter reporter = reporter(output);
    output.checkpoint(reporter);
    reporter.close();

    assertThatThrownBy(() -> output.checkpoint(reporter)).hasMessageContaining("trial has ended");
    Output.discard(place());
    assertThat(folder).isEmptyDirectory();
  }

  private TrialReporter reporter(Output output) {
    Journal journal = new Journal("loss", output::spool);
    return new TrialReporter(
        journal,
        new HostClient(new ScriptedHost(), "t", "1", 0, journal, new long[0], Clock.SYSTEM),
        null);
  }

  private Journal restored() {
    Output output = new Output(this::place);
    Journal journal = new Journal("loss", output::spool);
    output.restore(journal);
    return journal;
  }
}
