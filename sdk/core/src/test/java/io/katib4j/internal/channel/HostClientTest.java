package io.katib4j.internal.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Threads;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Logs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class HostClientTest {
  private static final long[] RUNGS = {2, 4, 8};

  private final ScriptedHost host = new ScriptedHost();
  private final Journal journal = new Journal("loss", null);
  private final HostClient hostClient = new HostClient(host, "t", "1", 0, journal, RUNGS, host);

  private boolean stopsAt(long step) throws IOException {
    Logs.report(journal, "loss@" + step + "=1");
    return hostClient.shouldStop();
  }

  @Test
  void itAsksOnlyWhenARungHasBeenReached() throws IOException {
    host.stopsAt = 8;

    assertThat(List.of(stopsAt(1), stopsAt(5), stopsAt(6), hostClient.shouldStop(), stopsAt(10)))
        .containsExactly(false, false, false, false, true);
    assertThat(host.parcels)
        .extracting(parcel -> parcel.judged, parcel -> parcel.reached)
        .containsExactly(tuple(-1L, 5L), tuple(5L, 10L));
  }

  @Test
  void rungsThatCountReportsAreMetWhateverTheSteps() throws IOException {
    hostClient.byReports(true);
    host.stopsAt = Long.MAX_VALUE;
    for (long step : new long[] {1000, 1001, 1001, 1002, 1003, 5000}) {
      stopsAt(step);
    }

    assertThat(host.parcels)
        .extracting(parcel -> parcel.judged, parcel -> parcel.reached)
        .containsExactly(tuple(-1L, 1001L), tuple(1001L, 1003L));
  }

  @Test
  void aHostThatIsAwayIsWaitedForOnceAndGetsEverythingLater() throws IOException {
    host.away = true;
    host.stopsAt = 2;

    assertThat(List.of(stopsAt(2), stopsAt(3), stopsAt(4))).containsOnly(false);
    assertThat(host.millis()).isEqualTo(HostClient.PATIENCE.toMillis());
    assertThat(hostClient.missed()).isEqualTo(2);

    host.away = false;
    assertThat(hostClient.deliver(Duration.ofSeconds(1))).isTrue();
    assertThat(host.parcels.get(0).bytes).hasSize((int) journal.log().size());
    assertThat(hostClient.shouldStop()).as("the late answer").isTrue();
  }

  @Test
  void anEarlierAttemptIsJudgedAgainOnlyAtItsLastStep() throws IOException {
    journal.inherit(
        Logs.report(new Journal("loss", null), "loss=1 loss=1 loss=1 loss=1").log(),
        Long.MAX_VALUE,
        point -> true);
    assertThat(hostClient.shouldStop()).as("it may yet start anew").isFalse();
    assertThat(host.parcels).isEmpty();

    journal.goOn();
    hostClient.shouldStop();

    assertThat(host.parcels)
        .extracting(parcel -> parcel.judged, parcel -> parcel.reached)
        .containsExactly(tuple(3L, 4L));
  }

  @Test
  void overASocketEveryCallArrivesAndAnotherKeyGetsNoAnswer() throws Exception {
    host.stopsAt = 4;
    host.welcome = new Host.Welcome(3, true, 76, "größe");
    try (ServerSocket door = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      Threads.daemon(
          "door",
          () -> {
            while (!door.isClosed()) {
              try (Socket socket = door.accept()) {
                Wire.serve(socket, "key", host, null);
              } catch (IOException e) {
                // The client has left.
              }
            }
          });
      Wire.Dialer address =
          () ->
              Wire.connect(new Socket(), Address.LOOPBACK, door.getLocalPort(), Wire.ANSWER_MILLIS);
      try (Wire stranger = new Wire(address, "other")) {
        assertThatThrownBy(() -> stranger.meet("m", "n")).isInstanceOf(IOException.class);
      }
      try (Wire wire = new Wire(address, "key")) {
        assertThat(wire.begin("t", "1", 0)).usingRecursiveComparison().isEqualTo(host.welcome);
        assertThat(wire.meet("m", "n")).isEqualTo("m n");
        HostClient remote = new HostClient(wire, "t", "1", 0, journal, RUNGS, Clock.SYSTEM);
        remote.start();
        Logs.report(journal, "loss@4=1");
        assertThat(remote.shouldStop()).isTrue();
        remote.close();
        host.away = true;
        assertThatThrownBy(() -> wire.meet("m", "")).hasMessage("it is away");
      }
    }
  }
}
