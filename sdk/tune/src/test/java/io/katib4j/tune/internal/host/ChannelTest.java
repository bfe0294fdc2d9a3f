package io.katib4j.tune.internal.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostClient;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Points;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.local.History;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/**
 * Trials and a host whose network loses, repeats and reorders calls, while either may be killed.
 */
class ChannelTest {
  private static final int STEPS = 30;
  private static final Stopping RULE = new Stopping(Stopping.Rule.HALVING, 8, 2);
  private static final Study BASE = Studies.study("random", Studies.range("x", 0, 1));
  private static final Study STUDY =
      new Study(
          "e",
          BASE.dimensions(),
          Map.of(),
          BASE.goal(),
          BASE.algorithm(),
          BASE.budget(),
          BASE.limits(),
          RULE,
          List.of(),
          BASE.resources());

  @Property(tries = 60, seed = "23")
  void theHostEndsWithEachHistoryWholeAndStopsOnlyTheWorse(@ForAll long seed) throws IOException {
    Path folder = Files.createTempDirectory("channel-");
    try {
      Network network = new Network(new Random(seed), folder);

      Ended good = train(network, "good", 1);
      Ended bad = train(network, "bad", 2);

      assertThat(good.steps).isEqualTo(STEPS);
      assertThat(bad.steps == 8 || bad.missed > 0)
          .as("stopped at the first rung, or it says why not")
          .isTrue();
      assertThat(bad.steps).isGreaterThanOrEqualTo(8);
      network.deliverStrays();
      for (Ended trial : List.of(good, bad)) {
        List<MetricPoint> points =
            History.of(
                    Bytes.open(
                        folder.resolve(
                            "trials/"
                                + PodHost.number(
                                    PodHost.names(folder.resolve(PodHost.NAMES)), trial.name)
                                + "/points.bin")))
                .metrics("")
                .get("loss");
        assertThat(points)
            .extracting(MetricPoint::step)
            .isEqualTo(LongStream.rangeClosed(1, trial.steps).boxed().toList());
      }
      assertThat(network.stopper.stops("good", -1, 8)).isFalse();
      assertThat(network.stopper.stops("bad", -1, 8)).isTrue();
    } finally {
      Trees.delete(folder);
    }
  }

  /**
   * Each attempt goes back a few steps, as to a file that was saved earlier, and may die at any.
   */
  private static Ended train(Network network, String trial, long loss) throws IOException {
    Bytes left = new Bytes();
    int step = 0;
    int missed = 0;
    for (int attempt = 1; ; attempt++) {
      Journal journal = new Journal("loss", null);
      journal.inherit(left, Long.MAX_VALUE, point -> true);
      network.begin(trial, "id" + attempt);
      HostClient hostClient =
          new HostClient(network, trial, "id" + attempt, 0, journal, RULE.rungs(), network.clock);
      step = Math.max(0, step - 1 - network.random.nextInt(4));
      boolean killed = false;
      boolean stopped = false;
      while (step < STEPS && !stopped && !killed) {
        journal.add("loss", ++step, step, Points.LONG, loss);
        if (network.random.nextBoolean()) {
          hostClient.deliver();
        }
        stopped = hostClient.shouldStop();
        killed = !stopped && attempt < 10 && network.random.nextInt(12) == 0;
      }
      missed += hostClient.missed();
      if (!killed) {
        assertThat(hostClient.deliver(Duration.ofHours(1))).isTrue();
        return new Ended(trial, step, missed);
      }
      left = journal.log();
    }
  }

  private record Ended(String name, int steps, int missed) {}

  private static final class Network implements Host {
    final Random random;
    final FakeClock clock = new FakeClock();
    EarlyStopper stopper;
    private final Path folder;
    private final List<Parcel> strays = new ArrayList<>();
    private PodHost host;
    private long awayUntil;

    Network(Random random, Path folder) throws IOException {
      this.random = random;
      this.folder = folder;
      DiskArchive.onClaim(folder, STUDY);
      restart();
    }

    void begin(String trial, String id) throws IOException {
      // Now and then an attempt starts without its host, and introduces itself later.
      if (random.nextInt(4) > 0) {
        host.begin(trial, id, 0);
      }
    }

    void deliverStrays() throws IOException {
      Collections.shuffle(strays, random);
      for (Parcel stray : strays) {
        host.send(stray);
      }
    }

    @Override
    public Welcome begin(String trial, String id, int failures) throws IOException {
      Welcome welcome = host.begin(trial, id, failures);
      loseSometimes();
      return welcome;
    }

    @Override
    public Receipt send(Parcel parcel) throws IOException {
      if (random.nextInt(40) == 0) {
        restart();
        awayUntil = clock.millis() + random.nextInt(8_000);
      }
      if (clock.millis() < awayUntil) {
        throw new IOException("Connection refused");
      }
      strays.add(parcel);
      host.send(strays.get(random.nextInt(strays.size())));
      loseSometimes();
      // It may arrive only in part, as one of a longer log would.
      int length =
          random.nextInt(3) > 0 ? parcel.bytes.length : random.nextInt(parcel.bytes.length + 1);
      Receipt receipt =
          host.send(
              length == parcel.bytes.length
                  ? parcel
                  : new Parcel(
                      parcel.trial,
                      parcel.id,
                      parcel.edition,
                      parcel.offset,
                      Arrays.copyOf(parcel.bytes, length),
                      parcel.judged,
                      parcel.judged));
      loseSometimes();
      return receipt;
    }

    @Override
    public String meet(String rendezvous, String notice) {
      return host.meet(rendezvous, notice);
    }

    private void restart() throws IOException {
      stopper = new EarlyStopper(STUDY);
      host = new PodHost(STUDY, stopper, folder, name -> 0, true);
    }

    private void loseSometimes() throws IOException {
      if (random.nextInt(6) == 0) {
        throw new IOException("Connection reset");
      }
    }
  }
}
