package io.katib4j.tune.internal.porter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.internal.Settings;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.cluster.katib.HostSecret;
import io.katib4j.tune.internal.host.TrialPods;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class PorterTest {
  @TempDir Path folder;

  @Test
  void fromItsJarAloneItFetchesRunsAndTellsOfACrash() throws Exception {
    try (Harbour harbour = new Harbour(folder, 1)) {
      Path outcome = Files.createFile(folder.resolve("outcome"));
      ProcessBuilder porter =
          new ProcessBuilder(
                  TrialJvm.localJava(),
                  "-XX:TieredStopAtLevel=1",
                  "-Dkatib4j.secret=" + harbour.trialsSecret,
                  "-cp",
                  harbour.trialsSecret.resolve(HostSecret.PORTER).toString(),
                  Porter.class.getName(),
                  "sh",
                  folder + "/bundle/run",
                  "-jar",
                  folder + "/bundle/trial.jar")
              .redirectErrorStream(true);
      porter
          .environment()
          .putAll(
              Map.of(
                  Settings.TRIAL_NAME,
                  "t",
                  RepeatSeed.SEED_VARIABLE,
                  "1",
                  TrialPlan.KEY_VARIABLE,
                  "key",
                  TrialPlan.OUTPUT_VARIABLE,
                  folder + "/output",
                  TrialPlan.OUTCOME_VARIABLE,
                  outcome.toString(),
                  Porter.HELD_BACK + "WORD",
                  "last",
                  Porter.BUNDLE_VARIABLE,
                  harbour.ship(Map.of("run", "echo first; echo $WORD >&2; exit 134"))));
      Process process = porter.start();

      assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
          .endsWith("first\nlast\n");
      assertThat(process.waitFor()).isEqualTo(134);
      assertThat(harbour.claim.resolve("trials/1/log.txt")).content().endsWith("first\nlast\n");
      assertThat(
              TrialPods.culprit(TrialPods.read(harbour.claim.resolve("trials/1/pods.json")), 1)
                  .ending()
                  .reason())
          .contains("crashed in native code")
          .endsWith("last")
          .isEqualTo(Files.readString(outcome));
    }
  }

  @Test
  void aLogPastTheLimitKeepsItsStartAndItsEnd() throws IOException {
    Path file = folder.resolve("log");
    try (TrialLog log =
        new TrialLog(file, 100, new PrintStream(OutputStream.nullOutputStream()), line -> {})) {
      log.say("start");
      log.append(new byte[1 << 20], 1 << 20);
      log.say("end");
    }

    assertThat(Files.size(file)).isLessThan(1 << 19);
    assertThat(Files.readString(file).replace("\0", ""))
        .matches("(?s).*start\n.*bytes of output are left out here.*end\n");
  }

  @Test
  void aHostThatStaysAwayIsToldOfAndGivenUp() {
    FakeClock clock = new FakeClock();
    List<String> said = new ArrayList<>();
    HostRetries patience = new HostRetries(clock, said::add);
    HostRetries.Task away =
        () -> {
          throw new IOException("refused");
        };
    long start = clock.nanos();

    assertThatThrownBy(() -> patience.until("fetch", HostRetries.LONG, away))
        .hasMessageContainingAll("host to fetch", "refused", "network policies");
    assertThat(clock.since(start)).isEqualTo(HostRetries.LONG);
    assertThat(said).hasSize(30);

    patience.hurry();
    assertThatThrownBy(() -> patience.until("store", HostRetries.LONG, away))
        .isInstanceOf(IOException.class);
    assertThat(clock.since(start).minus(HostRetries.LONG)).isLessThan(Duration.ofSeconds(45));
  }

  @Test
  void aGpuCountsAsUsedOnceItsDeviceIsMapped() throws IOException {
    Path maps = folder.resolve("maps");
    assertThat(
            GpuWatch.mapsDevice(
                Files.writeString(maps, "7f-80 r-xp 0 08:01 7   /usr/lib/libcuda.so.1\n")))
        .isFalse();
    assertThat(
            GpuWatch.mapsDevice(Files.writeString(maps, "7f-80 rw-s 0 00:05 7   /dev/nvidiactl\n")))
        .isTrue();
  }
}
