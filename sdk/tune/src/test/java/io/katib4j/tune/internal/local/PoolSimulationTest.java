package io.katib4j.tune.internal.local;

import static io.katib4j.tune.internal.engine.Studies.range;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.internal.TemporaryFolders;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Points;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.FakeClock;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.host.Leases;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** A pool whose driver dies, whose workers are evicted or cut off, and whose answers get lost. */
class PoolSimulationTest {
  private static final int TRIALS = 8;
  private static final int RETRIES = 1;

  private final FakeClock clock = new FakeClock();
  private final List<Worker> workers = new ArrayList<>();

  /** The attempts that have been trained to their end, as trial and attempt. */
  private final List<String> trained = new ArrayList<>();

  private final Set<String> acknowledged = new HashSet<>();
  private Random random;
  private Study study;
  private Path folder;
  private DiskArchive archive;
  private Leases leases;
  private Scheduler driver;
  private int pods;

  @Property(tries = 25, seed = "1", shrinking = ShrinkingMode.OFF)
  void everyTrialCountsOnceWhateverDies(@ForAll long seed) throws Exception {
    new PoolSimulationTest().run(seed, true);
  }

  @Property(tries = 10, seed = "2", shrinking = ShrinkingMode.OFF)
  void aDriverThatRestartsAdoptsWhatRuns(@ForAll long seed) throws Exception {
    PoolSimulationTest pool = new PoolSimulationTest();

    pool.run(seed, false);

    for (TrialRecord trial : pool.archive.read(false).trials()) {
      assertThat(pool.trained)
          .filteredOn(each -> each.startsWith(trial.name() + " "))
          .hasSizeLessThanOrEqualTo(trial.state() == TrialState.FAILED ? 1 + RETRIES : 1);
    }
  }

  @Example
  void aWorkerWithNothingLeftToDoLeavesWhileAnotherTrains() throws Exception {
    assertThat(secondsUntilSpareLeaves(new Budget(1, 2, 1))).isBetween(45, 60);
    assertThat(secondsUntilSpareLeaves(new Budget(9, 1, 1))).as("after a lower budget").isZero();
  }

  private int secondsUntilSpareLeaves(Budget budget) throws Exception {
    study = Studies.study("random random_state=1", range("x", 0, 1)).withBudget(budget);
    folder = TemporaryFolders.removeAtExit(Files.createTempDirectory("pool"));
    DiskArchive.onClaim(folder, study);
    restart();
    leases.next("pod-0-a");
    driver.advance();
    FileService.Pass pass =
        new FileService.Pass(leases.next("pod-0-a").task().trial(), 0, "pod-0-a", "1");

    int seconds = 0;
    for (; seconds < 600 && !leases.next("pod-1-a").over(); seconds++) {
      clock.sleep(Duration.ofSeconds(1));
      leases.tell(pass, 0, new byte[0], null);
      driver.advance();
    }

    return seconds;
  }

  @Example
  void aWorkerBeyondTheBudgetLeavesAndAReplacementDoesNot() throws Exception {
    study =
        Studies.study("random random_state=1", range("x", 0, 1)).withBudget(new Budget(9, 1, 1));
    folder = TemporaryFolders.removeAtExit(Files.createTempDirectory("pool"));
    DiskArchive.onClaim(folder, study);
    restart();

    assertThat(List.of("w-0-first", "w-0-again", "w-1-other", "w-0-again"))
        .map(worker -> leases.next(worker).over())
        .containsExactly(false, false, true, false);
  }

  private void run(long seed, boolean workersSuffer) throws Exception {
    random = new Random(seed);
    int parallel = 1 + random.nextInt(3);
    // A driver that dies as it hands out a task of several workers costs them that attempt.
    int ranks = workersSuffer ? 1 + random.nextInt(2) : 1;
    study =
        Studies.with(Studies.study("random random_state=1", range("x", 0, 1)), RETRIES, ranks)
            .withBudget(new Budget(TRIALS, parallel, TRIALS));
    folder = TemporaryFolders.removeAtExit(Files.createTempDirectory("pool"));
    DiskArchive.onClaim(folder, study);
    restart();
    for (int i = 0; i < parallel * ranks; i++) {
      workers.add(new Worker());
    }
    boolean ended = false;
    for (int second = 0; !ended; second++) {
      assertThat(second).as("seconds until the end").isLessThan(20_000);
      clock.sleep(Duration.ofSeconds(1));
      for (Worker worker : List.copyOf(workers)) {
        worker.act(workersSuffer && second < 300);
        if (random.nextInt(60) == 0) {
          restart();
        }
        ended = ended || (random.nextBoolean() && driver.advance());
      }
      ended = ended || (workers.isEmpty() && driver.advance());
    }

    List<TrialRecord> trials = archive.read(false).trials();
    assertThat(archive.read(false).state()).isEqualTo(ExperimentState.SUCCEEDED);
    assertThat(trials).hasSize(TRIALS);
    for (TrialRecord trial : trials) {
      double x = Studies.number(trial.parameters(), "x");
      assertThat(trial.state())
          .as(trial.message())
          .isEqualTo(fails(x) ? TrialState.FAILED : TrialState.SUCCEEDED);
      if (fails(x)) {
        assertThat(archive.attempts(trial).failed()).isEqualTo(RETRIES);
      } else {
        assertThat(trial.objective(study.goal())).isEqualTo(x);
        int attempt = archive.attempts(trial).started();
        assertThat(Files.readString(archive.printed(trial, 0)))
            .endsWith(line(attempt))
            .containsOnlyOnce(line(attempt));
      }
    }
  }

  private static boolean fails(double x) {
    return x > 0.75;
  }

  private static String line(int attempt) {
    return "attempt " + attempt + "\n";
  }

  private void restart() throws IOException {
    archive = new DiskArchive(folder);
    leases = new Leases(study, archive, clock, Duration.ZERO);
    driver = new Scheduler(study, archive.read(true).trials(), archive, leases, () -> {}, clock);
  }

  private final class Worker {
    private final String name = "pod-" + pods++;
    private FileService.Task task;
    private int secondsLeft;
    private int cutOff;

    void act(boolean suffers) throws IOException {
      if (cutOff > 0 || (suffers && random.nextInt(60) == 0)) {
        cutOff = cutOff > 0 ? cutOff - 1 : 10 + random.nextInt(80);
      } else if (suffers && random.nextInt(60) == 0) {
        if (task != null && random.nextBoolean()) {
          leases.tell(
              pass(), 0, new byte[0], new FileService.Ending(ExitCodes.TERMINATED, "evicted"));
        }
        workers.set(workers.indexOf(this), new Worker());
      } else if (task == null) {
        ask();
      } else {
        try {
          work();
        } catch (Wire.Refusal e) {
          task = null;
        }
      }
    }

    private void ask() throws IOException {
      FileService.Turn turn = leases.next(name);
      if (random.nextInt(8) > 0) {
        task = turn.task();
        secondsLeft = random.nextInt(10) == 0 ? 70 : 1 + random.nextInt(6);
        if (turn.over()) {
          workers.remove(this);
        }
      }
    }

    private void work() throws IOException {
      byte[] log = line(task.attempt()).getBytes(UTF_8);
      if (secondsLeft-- > 0) {
        String stop = leases.tell(pass(), 0, log, null).stop();
        if (stop != null) {
          leases.tell(pass(), 0, log, new FileService.Ending(ExitCodes.FAILED, stop));
          task = null;
        }
        return;
      }
      double x = Double.parseDouble(task.arguments().get(0));
      if (task.rank() == 0) {
        if (secondsLeft == -1) {
          trained.add(task.trial() + " " + task.attempt());
        }
        send(x);
      }
      FileService.Ending ending =
          fails(x) ? new FileService.Ending(1, "broken") : new FileService.Ending(0, "");
      if (leases.tell(pass(), 0, log, ending).settled() && random.nextInt(8) > 0) {
        task = null;
      }
    }

    private void send(double x) throws IOException {
      String id = Integer.toString(task.attempt());
      // What a driver has acknowledged is not sent again, so its successor must have it.
      if (!acknowledged.contains(task.trial() + " " + id)) {
        Journal journal = new Journal("loss", null);
        journal.add("loss", 1, 1, Points.DOUBLE, Double.doubleToLongBits(x));
        study.goal().scoring().conclude(journal, false, 0, false, null);
        byte[] bytes = journal.log().read(0, 1 << 16);
        Host.Parcel parcel = new Host.Parcel(task.trial(), id, task.attempt() % 2, 0, bytes, 0, 0);
        if (leases.host().send(parcel).held == bytes.length) {
          acknowledged.add(task.trial() + " " + id);
        }
      }
    }

    private FileService.Pass pass() {
      return new FileService.Pass(
          task.trial(), task.rank(), name, Integer.toString(task.attempt()));
    }
  }
}
