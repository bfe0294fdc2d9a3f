package io.katib4j.tune.internal.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Host;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.display.ProgressTracker;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A client and a driver in one folder. The driver acts only while the client sleeps. */
class OtherDriverTest {
  private static final Budget FIRST = new Budget(5, 1, null);
  private static final Study STUDY =
      Studies.study("random", Studies.range("x", 0, 1)).withName("e").withBudget(FIRST);

  @TempDir Path home;
  private final FakeClock time = new FakeClock();
  private final CountDownLatch reported = new CountDownLatch(1);
  private Step meanwhile = () -> {};
  private Path folder;
  private DiskArchive archive;
  private Scheduler scheduler;
  private MailboxServer mailboxServer;
  private LocalRun client;

  @BeforeEach
  void start() throws Exception {
    folder = home.resolve("e");
    Folders.claim(folder).close();
    archive = new DiskArchive(folder);
    archive.create(STUDY, Map.of());
    drive();
    reported.await();
    client = new LocalRun("e", new DiskArchive(folder), this::launcher, () -> {}, new Waiting());
  }

  @AfterEach
  void stop() {
    scheduler.stop();
    client.close();
  }

  private void drive() throws IOException {
    mailboxServer = new MailboxServer(archive, archive.mailbox(), archive.lock(), time);
    scheduler =
        new Scheduler(STUDY, archive.load().trials(), archive, this::launcher, mailboxServer, time);
    scheduler.start();
  }

  private Launcher launcher(Study study, Host host) {
    return new ThreadLauncher(
        study,
        Map.of(),
        trial -> {
          trial.reportMetric("loss", 0.2f);
          trial.reportMetric("loss", 0.3f);
          trial.reportMetric("loss", Double.NaN);
          trial.reportMetric("undeclared", 1);
          reported.countDown();
          new CountDownLatch(1).await();
        },
        archive,
        host,
        new AbandonedThreads(Clock.SYSTEM));
  }

  private void attend() {
    mailboxServer.attend(scheduler);
  }

  private void once(Step first, Step later) {
    meanwhile =
        () -> {
          meanwhile = later;
          first.run();
        };
  }

  private void setMaxTrials(int count) {
    client.setBudget(study -> new Budget(count, study.budget().parallelTrials(), null));
  }

  private Budget stored() {
    return client.snapshot().study().budget();
  }

  @Test
  void bothSeeTheLatestValuesWhichAreNoResult() {
    attend();
    TrialRecord seen = client.snapshot().trials().get(0);
    assertThat(Latest.of(seen)).isEqualTo(Map.of("loss", 0.3));
    assertThat(scheduler.snapshot().trials()).containsExactly(seen);
    assertThat(seen.objective(STUDY.goal())).isNaN();
    assertThat(client.snapshot().best()).isNull();
    assertThat(folder.resolve("trials/1/trial.json"))
        .content()
        .doesNotContainIgnoringCase("latest");
  }

  @Test
  void aChangeThatCrossesAnotherKeepsBoth() throws IOException {
    once(() -> scheduler.setBudget(study -> new Budget(5, 2, null)), this::attend);
    setMaxTrials(9);
    assertThat(scheduler.snapshot().study().budget())
        .isEqualTo(new Budget(9, 2, null))
        .isEqualTo(stored());
    assertThat(Trees.list(folder.resolve("mailbox"))).hasSize(1);
  }

  @Test
  void theDriversRefusalIsThrown() throws IOException {
    meanwhile = this::attend;
    assertThatThrownBy(() -> setMaxTrials(0)).hasMessageContainingAll("refuses", "maxTrials");
    Files.createDirectories(folder.resolve("experiment.json.tmp/in-the-way"));
    assertThatThrownBy(() -> setMaxTrials(9)).hasMessageContainingAll("refuses", "cannot store");
    assertThat(stored()).isEqualTo(FIRST);
  }

  @Test
  void aStopReturnsOnceTheDriverHasLetGo() {
    once(this::attend, () -> scheduler.awaitEnd(Duration.ofSeconds(1)));
    client.stop();
    assertThat(client.snapshot().state()).isEqualTo(ExperimentState.INTERRUPTED);
    client.stop();
    client.delete();
    assertThat(folder).doesNotExist();
  }

  @Test
  void whatAFrozenDriverMissedIsWithdrawn() throws IOException {
    assertThatThrownBy(() -> setMaxTrials(9))
        .isInstanceOf(KatibTimeoutException.class)
        .hasMessageContainingAll("Cannot change the experiment e", "withdrawn");
    assertThatThrownBy(client::stop).isInstanceOf(KatibTimeoutException.class);
    assertThat(archive.mailbox().waiting()).isEmpty();
    assertThat(stored()).isEqualTo(FIRST);
  }

  @Test
  void anInterruptWithdrawsIt() throws IOException {
    meanwhile =
        () -> {
          throw new InterruptedException();
        };
    assertThatThrownBy(() -> setMaxTrials(9))
        .isExactlyInstanceOf(KatibException.class)
        .hasMessageContaining("interrupted. Nothing has changed");
    assertThat(Thread.interrupted()).isTrue();
    assertThat(archive.mailbox().waiting()).isEmpty();
  }

  @Test
  void oneThatIsTakenAndNotConfirmedIsToldApart() {
    once(() -> archive.mailbox().take(archive.mailbox().waiting().get(0)), () -> {});
    assertThatThrownBy(client::stop)
        .isInstanceOf(KatibTimeoutException.class)
        .hasMessageContaining("may still take effect");
  }

  @Test
  void whenTheDriverEndsMeanwhileTheChangeIsMadeDirectly() {
    once(() -> scheduler.stop(), () -> {});
    setMaxTrials(9);
    assertThat(client.snapshot().state()).isEqualTo(ExperimentState.RUNNING);
    assertThat(stored().maxTrials()).isEqualTo(9);
  }

  @Test
  void aDriverThatIsKilledMeanwhileLeavesNoRequest() throws IOException {
    scheduler.stop();
    Closeable held = archive.lock();
    archive.mailbox().open(new Mailbox.Status("killed", Map.of()));
    once(held::close, () -> {});
    client.stop();
    assertThat(archive.mailbox().waiting()).isEmpty();
    setMaxTrials(9);
    assertThat(stored().maxTrials()).isEqualTo(9);
  }

  @Test
  void progressTellsOfAnotherBudget() {
    attend();
    ProgressTracker tracker = new ProgressTracker(time);
    tracker.next(client.snapshot());
    assertThat(tracker.next(client.snapshot()).changed()).isFalse();
    meanwhile = this::attend;
    setMaxTrials(9);
    assertThat(tracker.next(client.snapshot()).changed()).isTrue();
  }

  @Test
  void whenAnotherDriverTakesOverItIsAsked() {
    once(
        () -> {
          scheduler.stop();
          drive();
        },
        this::attend);
    setMaxTrials(9);
    assertThat(scheduler.snapshot().study().budget().maxTrials()).isEqualTo(9);
  }

  @Test
  void whatADeadClientLeftIsVoidOnceExpiredOrInAnotherRun() throws IOException {
    Mailbox mailbox = archive.mailbox();
    Budget more = new Budget(9, 1, null);
    String run = mailbox.status().run();
    mailbox.send("late", new Mailbox.Request(run, time.millis() - 1, false, FIRST, more));
    Files.writeString(folder.resolve("mailbox/damaged.request"), "{");
    attend();
    assertThat(mailbox.waiting()).isEmpty();
    scheduler.stop();
    drive();
    mailbox.send("old", new Mailbox.Request(run, Long.MAX_VALUE, false, FIRST, more));
    attend();
    assertThat(stored()).isEqualTo(FIRST);
  }

  @Test
  void aLockWithNoDriverBehindItEndsTheWait() throws IOException {
    scheduler.stop();
    Closeable held = archive.lock();
    try (held) {
      assertThatThrownBy(() -> setMaxTrials(9))
          .isInstanceOf(KatibTimeoutException.class)
          .hasMessageContaining("nothing has changed");
    }
  }

  @Test
  void anotherClientReadsTheLogAsItGrowsButNoHalfPoint() throws IOException {
    TrialRecord trial = scheduler.snapshot().trials().get(0);
    assertThat(client.history(trial, "loss")).map(MetricPoint::value).containsExactly(0.2, 0.3);
    Path log = folder.resolve("trials/1/points.bin");
    byte[] whole = Files.readAllBytes(log);

    Files.write(log, Arrays.copyOf(whole, whole.length - 1));

    assertThat(client.histories(trial)).containsOnlyKeys("loss");
  }

  private interface Step {
    void run() throws IOException, InterruptedException;
  }

  private final class Waiting implements Clock {
    @Override
    public long millis() {
      return time.millis();
    }

    @Override
    public long nanos() {
      return time.nanos();
    }

    @Override
    public void sleep(Duration duration) throws InterruptedException {
      time.advance(duration);
      try {
        meanwhile.run();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
