package io.katib4j.tune.internal.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.trial.Exits;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.engine.Referee;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PodHostTest {
  private static final Study STUDY = Studies.study("random", Studies.range("x", 0, 1));

  @TempDir Path folder;

  private PodHost host(int retries) throws IOException {
    return new PodHost(Studies.with(STUDY, retries, 1), new Referee(STUDY), folder, true);
  }

  private static Host.Word send(Host host, String id) throws IOException {
    return host.send(
            new Host.Parcel("t", id, 0, 0, new Journal("loss", null).log().read(0, 99), -1, -1))
        .word;
  }

  @Test
  void anEvictionKeepsThePointsAndAFailureSpendsARetryAcrossRestartsOfTheHost() throws IOException {
    Path log = folder.resolve(PodHost.logName("t"));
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
    assertThat(log).doesNotExist();
    assertThat(host(1).begin("t", "d", 1).exit).isZero();
    assertThat(host(1).begin("t", "e", 2).exit).isEqualTo(Exits.NO_RETRY_LEFT);
  }

  @Test
  void restartsAreBounded() throws IOException {
    PodHost host = host(0);
    for (int attempt = 0; attempt <= Attempts.MOST_RESTARTS; attempt++) {
      assertThat(host.begin("t", "id" + attempt, 0).exit).isZero();
    }

    assertThat(host.begin("t", "last", 0)).extracting("exit").isEqualTo(Exits.NO_RESTART_LEFT);
  }

  @Test
  void whereAJobCountsNoFailuresEachRestartIsClean() throws IOException {
    PodHost host = host(0);
    host.begin("t", "a", Host.UNKNOWN);
    send(host, "a");

    assertThat(host.begin("t", "b", Host.UNKNOWN).exit).isZero();
    assertThat(folder.resolve(PodHost.logName("t"))).doesNotExist();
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
    assertThat(folder).isEmptyDirectory();
  }
}
