package io.katib4j.tune.internal.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Points;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.porter.Porter;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PodHostTest {
  private static final Study STUDY = Studies.study("random", Studies.range("x", 0, 1));

  @TempDir Path folder;

  @BeforeEach
  void makeStore() throws IOException {
    DiskArchive.onClaim(folder, STUDY);
  }

  private PodHost host(int retries) throws IOException {
    return host(retries, 1);
  }

  /** A new host, which knows the trial t as its first. */
  private PodHost host(int retries, int workers) throws IOException {
    PodHost host =
        new PodHost(
            Studies.with(STUDY, retries, workers),
            new EarlyStopper(STUDY),
            folder,
            name -> name.equals("t") ? 1 : 0,
            true);
    host.note(TrialRecord.open(1, "t", TrialState.PENDING, "", Map.of("x", "0.5"), 0));
    return host;
  }

  private TrialRecord stored() throws IOException {
    return new DiskArchive(folder).read(true).trials().get(0);
  }

  private static void report(Host host, String trial, String id, long loss) throws IOException {
    Journal journal = new Journal("loss", null);
    journal.add("loss", 1, 1, Points.LONG, loss);
    STUDY.goal().scoring().conclude(journal, false, 0, false, null);
    host.send(new Host.Parcel(trial, id, 0, 0, journal.log().read(0, 999), -1, -1));
  }

  private static void end(PodHost host, String id, int rank, int exit, String reason)
      throws IOException {
    host.tell(
        new FileService.Pass("t", rank, id + rank, id),
        0,
        new byte[] {'.'},
        new FileService.Ending(exit, reason));
  }

  @Test
  void aRecordIsStoredOnceAllWorkersHaveSucceededAndTheStoreOpensAsALocalOne() throws IOException {
    host(0, 2).begin("t", "a", 0);
    report(host(0, 2), "t", "a", 7);
    end(host(0, 2), "a", 0, 0, "");
    assertThat(stored().state()).isEqualTo(TrialState.RUNNING);

    end(host(0, 2), "a", 1, 0, "");
    assertThat(stored().objective(STUDY.goal())).isEqualTo(7);
    assertThat(stored().parameters()).containsEntry("x", "0.5");
    assertThat(host(0, 2).settled()).isOne();
    assertThat(folder.resolve("trials/1/log-1.txt")).hasContent(".");
    assertThat(new DiskArchive(folder).history(stored()).metrics("").get("loss")).hasSize(1);
  }

  @Test
  void aTrialWhoseOutputWasRefusedKeepsItsScoreAndItsFolderSaysSo() throws IOException {
    PodHost host = host(0);
    host.begin("t", "a", 0);
    report(host, "t", "a", 7);
    end(host, "a", 0, 0, Porter.OUTPUT_LOST);

    assertThat(stored().objective(STUDY.goal())).isEqualTo(7);
    assertThat(stored().message()).isEqualTo(Porter.OUTPUT_LOST);
    assertThat(folder.resolve("trials/1/output/katib4j-output-lost.txt"))
        .hasContent(Porter.OUTPUT_LOST);
  }

  @Test
  void aFailureIsStoredWithItsCauseOnlyWhenNoRetryIsLeft() throws IOException {
    PodHost host = host(1);
    host.begin("t", "a", 0);
    end(host, "a", 0, 1, "first");
    assertThat(stored().state()).isEqualTo(TrialState.RUNNING);
    assertThat(host.settled()).isZero();

    host.begin("t", "b", 1);
    end(host, "b", 0, 1, "second");
    assertThat(stored().message()).isEqualTo("second\nThis was attempt 2.");
    assertThat(host.settled()).isOne();
  }

  @Test
  void aPodThatFailedBeforeItReachedTheHostHasSpentARetry() throws IOException {
    assertThat(host(1).begin("t", "a", 1).attempt).isOne();
    assertThat(host(1).begin("t", "b", 2).exit).isEqualTo(ExitCodes.NO_RETRY_LEFT);
  }

  @Test
  void aFailureThatKubernetesTakesForAnEvictionKeepsItsPoints() throws IOException {
    PodHost host = host(0);
    host.begin("t", "a", 0);
    send(host, "a");
    end(host, "a", 0, 1, "interrupted");

    assertThat(host.begin("t", "b", 0).exit).isZero();
    assertThat(stored().state()).isEqualTo(TrialState.RUNNING);
    assertThat(folder.resolve("trials/1/points.bin")).isNotEmptyFile();
    assertThat(host.settled()).isZero();
  }

  @Test
  void aTrialThatComesBackUnderItsNameGetsANewRecord() throws IOException {
    for (int loss = 1; loss <= 2; loss++) {
      PodHost host = host(0);
      host.begin("t", "id" + loss, 0);
      assertThat(stored().metrics()).isEmpty();
      report(host, "t", "id" + loss, 9 + loss);
      end(host, "id" + loss, 0, 0, "");
      assertThat(stored().objective(STUDY.goal())).isEqualTo(9 + loss);
    }
  }

  @Test
  void aTrialThatKatibHasNamedIsFoundByItsName() throws IOException {
    host(0).begin("e-k2j4h5g6", "a", 0);
    report(host(0), "e-k2j4h5g6", "a", 7);
    host(0)
        .tell(
            new FileService.Pass("e-k2j4h5g6", 0, "p", "a"),
            0,
            new byte[0],
            new FileService.Ending(0, ""));

    assertThat(
            folder.resolve(
                "trials/"
                    + PodHost.number(PodHost.names(folder.resolve(PodHost.NAMES)), "e-k2j4h5g6")
                    + "/trial.json"))
        .content()
        .contains("SUCCEEDED");
    assertThat(host(0).settled()).isOne();
  }

  private static Host.Word send(Host host, String id) throws IOException {
    return host.send(
            new Host.Parcel("t", id, 0, 0, new Journal("loss", null).log().read(0, 99), -1, -1))
        .word;
  }

  @Test
  void anEvictionKeepsThePointsAndAFailureSpendsARetryAcrossRestartsOfTheHost() throws IOException {
    Path log = folder.resolve("trials/1/points.bin");
    assertThat(host(1).begin("t", "a", 0))
        .extracting("attempt", "first", "exit")
        .containsExactly(1, true, 0);
    assertThat(host(1).begin("t", "a", 0).attempt).as("asked twice").isOne();
    send(host(1), "a");
    assertThat(host(1).begin("t", "b", 0))
        .extracting("attempt", "first", "exit")
        .containsExactly(2, false, 0);
    assertThat(log).isNotEmptyFile();
    assertThat(host(1).begin("t", "c", 1).attempt).isEqualTo(3);
    assertThat(Bytes.open(log).size()).isZero();
    assertThat(host(1).begin("t", "d", 1).exit).isZero();
    assertThat(host(1).begin("t", "e", 2).exit).isEqualTo(ExitCodes.NO_RETRY_LEFT);
  }

  @Test
  void restartsAreBounded() throws IOException {
    PodHost host = host(0);
    for (int attempt = 0; attempt <= Attempts.MOST_RESTARTS; attempt++) {
      assertThat(host.begin("t", "id" + attempt, 0).exit).isZero();
    }

    assertThat(host.begin("t", "last", 0)).extracting("exit").isEqualTo(ExitCodes.NO_RESTART_LEFT);
  }

  @Test
  void whereAJobCountsNoFailuresEachRestartIsClean() throws IOException {
    PodHost host = host(0);
    host.begin("t", "a", Host.UNKNOWN);
    send(host, "a");

    assertThat(host.begin("t", "b", Host.UNKNOWN).exit).isZero();
    assertThat(Bytes.open(folder.resolve("trials/1/points.bin")).size()).isZero();
  }

  @Test
  void onlyTheLatestAttemptIsHeard() throws IOException {
    PodHost host = host(0);
    assertThat(send(host, "a")).isEqualTo(Host.Word.STRANGER);
    host.begin("t", "a", 0);
    host.begin("t", "b", 0);

    assertThat(List.of(send(host, "a"), send(host, "b")))
        .containsExactly(Host.Word.SUPERSEDED, Host.Word.NONE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"../t", "/tmp/t", "", "a/b"})
  void aNameThatNoTrialHasMakesNoFile(String trial) throws IOException {
    PodHost host = host(0);

    assertThatThrownBy(() -> host.begin(trial, "a", 0)).isInstanceOf(Wire.Refusal.class);
    assertThat(folder.toFile().list()).containsOnly("experiment.json", "id", "lock", "trials");
  }
}
