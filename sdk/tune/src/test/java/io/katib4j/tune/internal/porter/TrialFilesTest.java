package io.katib4j.tune.internal.porter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.trial.CheckpointPaths;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.cluster.katib.HostSecret;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A trial's files, on their way to the host and back. */
@Timeout(60)
class TrialFilesTest {
  @TempDir Path folder;
  private Harbour harbour;

  @BeforeEach
  void start() throws IOException {
    harbour = new Harbour(folder, 2);
  }

  @AfterEach
  void end() {
    harbour.close();
  }

  @Test
  void theNextAttemptFindsTheFolderAsItWasLeftAndTheHostMakesNoLink() throws IOException {
    Path outside = Files.writeString(folder.resolve("outside"), "private");
    Harbour.Worker first = harbour.worker("a", 0, 0);
    Files.setLastModifiedTime(first.write("epoch 3/model", "weights"), FileTime.fromMillis(5_000))
        .toFile()
        .setExecutable(true);
    Files.createDirectory(first.output().resolve("empty"));
    Files.createSymbolicLink(first.output().resolve("latest"), Path.of("epoch 3"));
    Files.createSymbolicLink(first.output().resolve("out"), outside);
    Files.createSymbolicLink(first.output().resolve("loop"), Path.of("."));
    first.uploads().sample(first.pass());

    Path next = harbour.worker("b", 0, 0).output();

    assertThat(next.resolve("latest/model")).hasContent("weights").isExecutable();
    assertThat(next.resolve("latest")).isSymbolicLink();
    assertThat(next.resolve("empty")).isEmptyDirectory();
    assertThat(Files.getLastModifiedTime(next.resolve("epoch 3/model")).toMillis())
        .isEqualTo(5_000);
    assertThat(harbour.claim.resolve("trials/1/output/latest/model")).hasContent("weights");
    try (Stream<Path> all = Files.walk(harbour.claim)) {
      assertThat(all).noneMatch(Files::isSymbolicLink);
    }
    assertThat(harbour.received.toString(UTF_8)).doesNotContain("private");
    assertThat(harbour.worker("c", 0, 1).output()).as("after a failure").isEmptyDirectory();
  }

  @Test
  void aFileThatTheHostHasIsNotSentAgainAndSuccessLeavesOnlyTheOutput() throws IOException {
    Harbour.Worker worker = harbour.worker("a", 0, 0);
    for (int number = 1; number <= 3; number++) {
      worker.checkpoint(number, Map.of("data", "large", "model", "v" + number));
      worker.uploads().checkpoint(worker.pass());
    }
    worker.write("data", "large");
    worker.uploads().finish(worker.pass());
    for (int rank = 0; rank < 2; rank++) {
      worker
          .wire()
          .tell(
              new FileService.Pass("t", rank, "p" + rank, "a"),
              0,
              new byte[0],
              new FileService.Ending(0, ""));
    }

    assertThat(harbour.received.toString(UTF_8))
        .containsOnlyOnce("large")
        .doesNotContain("later ones");
    assertThat(harbour.claim.resolve("trials/1/output").toFile().list()).containsExactly("data");
    assertThat(harbour.claim.resolve("trials/1/output.store")).doesNotExist();
    assertThat(harbour.host.settled()).isOne();
  }

  @Test
  void whereverTheHostDiesACheckpointIsWholeAndNoOlderThanTheLastAcknowledged() throws IOException {
    Random random = new Random(1);
    int acknowledged = 0;
    Set<Boolean> seen = new HashSet<>();
    Harbour.Worker worker = harbour.worker("a0", 0, 0);
    for (int round = 1; round <= 18; round++) {

      worker.checkpoint(2, Map.of("one", ("" + round).repeat(900), "two", round + "!"));
      harbour.lives.set(round == 1 ? Long.MAX_VALUE : random.nextInt(6_000));
      try {
        worker.uploads().checkpoint(worker.pass());
        acknowledged = round;
      } catch (IOException e) {
        assertThat(e).isNotInstanceOf(Wire.Refusal.class);
      }
      seen.add(acknowledged == round);
      harbour.restart();
      worker = harbour.worker("a" + round, 0, 0);

      Path files = CheckpointPaths.latest(worker.output()).resolve(CheckpointPaths.FILES);
      int served = Integer.parseInt(Files.readString(files.resolve("two")).replace("!", ""));
      assertThat(served).isBetween(acknowledged, round);
      assertThat(files.resolve("one")).hasContent(("" + served).repeat(900));
      assertThat(files.resolveSibling(CheckpointPaths.POINTS)).hasContent("points2");
    }
    assertThat(seen).containsOnly(true, false);
  }

  @Test
  void allWorkersFilesMakeOneFolderAndAStaleCopyDoesNotWin() throws IOException {
    for (String attempt : List.of("a", "b")) {
      List<Harbour.Worker> group =
          List.of(harbour.worker(attempt, 0, 0), harbour.worker(attempt, 1, 0));
      for (Harbour.Worker worker : group) {
        if (attempt.equals("b")) {
          assertThat(worker.output().toFile().list()).containsOnly("a0", "a1");
        }
        worker.write(worker.pass().pod(), "");
      }
      Files.deleteIfExists(group.get(0).output().resolve("a1"));
      for (Harbour.Worker worker : group) {
        worker.uploads().finish(worker.pass());
      }
    }

    assertThat(harbour.claim.resolve("trials/1/output").toFile().list())
        .containsOnly("a0", "b0", "b1");
  }

  @Test
  void aWorkerIsToldThatACheckpointLacksItsFiles() throws IOException {
    Harbour.Worker leader = harbour.worker("a", 0, 0);
    Harbour.Worker other = harbour.worker("a", 1, 0);
    leader.checkpoint(1, Map.of());
    leader.uploads().checkpoint(leader.pass());
    other.write("shard", "");

    assertThatThrownBy(() -> other.uploads().sample(other.pass()))
        .hasMessageContaining("only rank 0's folder");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"../other", "files/../../other", "/tmp/other", "files//x", "", "files/\0"})
  void aPathThatCouldLeaveTheFolderIsRefused(String path) throws IOException {
    Harbour.Worker worker = harbour.worker("a", 0, 0);

    assertThatThrownBy(
            () ->
                worker.wire().offer(worker.pass(), true, Entry.write(List.of(Entry.folder(path)))))
        .isInstanceOf(Wire.Refusal.class);
    assertThat(harbour.claim.resolve("trials/1").toFile().list())
        .containsOnly("trial.json", "starts.json", "output.store");
  }

  @Test
  void aCallerReachesOnlyItsBundleAndItsOwnAttempt() throws IOException {
    harbour.ship(Map.of("trial.jar", "code"));
    Harbour.Worker worker = harbour.worker("a", 0, 0);
    String digest = Digests.of(worker.write("model", "weights"));
    worker.uploads().finish(worker.pass());
    harbour.host.begin("u", "b", 0);
    Path target = folder.resolve("loot");
    FileServiceWire wire = harbour.wire();

    for (String name :
        List.of(
            digest,
            "../../../1/starts.json",
            "../../../1/output.store/blobs/" + digest,
            harbour.claim.resolve("trials/1/output/model").toString())) {
      for (FileService.Shelf shelf : List.of(FileService.Shelf.BUNDLE, FileService.Shelf.STATE)) {
        assertThat(wire.fetch(new FileService.Pass("u", 0, "p", "b"), shelf, name, target))
            .isNull();
      }
    }
    for (FileService.Pass pass :
        List.of(
            new FileService.Pass("t", 0, "p", "b"),
            new FileService.Pass("../t", 0, "p", "a"),
            new FileService.Pass("t", 2, "p", "a"))) {
      assertThatThrownBy(() -> wire.fetch(pass, FileService.Shelf.STATE, digest, target))
          .isInstanceOf(Wire.Refusal.class);
    }
    assertThat(wire.fetch(worker.pass(), FileService.Shelf.STATE, digest, target))
        .isEqualTo(digest);
  }

  @Test
  void sizesAreLimited() throws IOException {
    Harbour.Worker worker = harbour.worker("a", 0, 0);

    assertThatThrownBy(
            () -> worker.wire().offer(worker.pass(), true, new byte[FileService.LISTING_BYTES + 1]))
        .hasMessageContaining("Pack them");
    assertThatThrownBy(
            () ->
                worker
                    .wire()
                    .offer(
                        worker.pass(),
                        true,
                        Entry.write(List.of(Entry.file("files/huge", 1L << 60, "a".repeat(64))))))
        .hasMessageContainingAll("the claim is full", "clean()");
  }

  @ParameterizedTest
  @ValueSource(strings = {TlsConnections.TOKEN, TlsConnections.CERTIFICATE})
  void anotherExperimentsSecretGetsNoAnswer(String file) throws IOException {
    Files.write(harbour.trialsSecret.resolve(file), HostSecret.files("").get(file));

    assertThatThrownBy(
            () -> harbour.wire().tell(new FileService.Pass("t", 0, "p", ""), 0, new byte[1], null))
        .isInstanceOf(IOException.class);
    assertThat(harbour.claim.resolve("trials")).doesNotExist();
  }

  @Test
  void aBundleIsCheckedAgainstItsDigestAndANodeKeepsItsLargeFiles() throws IOException {
    String large = "x".repeat(100_000);
    String id = harbour.ship(Map.of("trial.jar", "code", "library.jar", large));
    Path cache = Files.createDirectory(folder.resolve("cache"));
    assertThat(List.of(fetch(id, cache), fetch(id, cache))).containsExactly(100_004L, 4L);

    Path kept = Trees.list(cache).get(0);
    Files.delete(kept);
    Files.writeString(kept, "tampered");
    assertThat(fetch(id, cache)).isEqualTo(100_004);

    assertThatThrownBy(() -> fetch("0".repeat(32), cache))
        .hasMessageContaining("as it was uploaded");
    Files.writeString(harbour.bundle.resolve("trial.jar"), "evil");
    assertThatThrownBy(() -> fetch(id, cache)).hasMessageContaining("trial.jar is damaged");
  }

  private long fetch(String id, Path cache) throws IOException {
    Path work = Files.createTempDirectory(folder, "pod");
    Downloads downloads = new Downloads(harbour.wire(), work, cache);
    downloads.bundle(new FileService.Pass("t", 0, "p", ""), id, work.resolve("bundle"));
    assertThat(work.resolve("bundle/library.jar")).hasSize(100_000);
    return downloads.fetched();
  }
}
