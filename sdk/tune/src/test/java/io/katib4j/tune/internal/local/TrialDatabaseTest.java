package io.katib4j.tune.internal.local;

import static io.katib4j.tune.internal.engine.Studies.open;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.study;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Points;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrialDatabaseTest {
  private final Study study = study("random", range("x", 0, 1));
  private final TrialRecord trial = open(1, Map.of("x", "0"));
  private DiskArchive archive;
  private TrialDatabase guests;

  @BeforeEach
  void create(@TempDir Path home) throws IOException {
    Folders.claim(home.resolve("e")).close();
    archive = new DiskArchive(home.resolve("e"));
    archive.create(study, Map.of());
    Files.createDirectories(archive.folder(trial));
    guests = new TrialDatabase(archive);
  }

  private void send(String... names) throws IOException {
    guests.admit(trial);
    guests.insert(
        trial.name(),
        Stream.of(names).map(name -> new Observation("2020-01-01T00:00:00Z", name, "3")).toList());
  }

  @Test
  void aProgramThatATrialStartedSetsNoMark() throws IOException {
    send("katib4j-score", "f1", "KATIB4J-stopped");
    Journal journal = new Journal("loss", null);
    journal.add("loss", 1, 1, Points.LONG, 1);
    archive.newLog(trial, Archive.Source.OWN).appendAll(journal.log());

    guests.dismiss(trial);

    assertThat(archive.history(trial).summaries()).containsOnlyKeys("loss", "f1");
  }
}
