package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Clock;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An experiment on this machine: an archive, and a scheduler while it runs in this JVM. */
final class LocalRun implements Run {
  private static final Duration LOG_POLL = Duration.ofMillis(100);

  private final String name;
  private final Archive archive;
  private final Launcher.Factory launchers;
  private final Runnable onDelete;
  private final Clock clock;
  private final List<Runnable> afterClose = new CopyOnWriteArrayList<>();
  private volatile @Nullable Scheduler scheduler;
  private volatile boolean closed;
  private volatile boolean deleted;

  LocalRun(
      String name, Archive archive, Launcher.Factory launchers, Runnable onDelete, Clock clock) {
    this.clock = clock;
    this.name = name;
    this.archive = archive;
    this.launchers = launchers;
    this.onDelete = onDelete;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Snapshot snapshot() {
    requireKept();
    Scheduler current = scheduler;
    Snapshot live = current == null ? null : current.snapshot();
    if (live != null && live.state() == ExperimentState.RUNNING) {
      return live;
    }
    Snapshot stored = io("read", archive::load);
    String obstacle = live == null ? null : live.obstacle();
    // Another client may have got past the obstacle.
    return obstacle == null || stored.state() != ExperimentState.INTERRUPTED
        ? stored
        : new Snapshot(
            stored.study(), stored.state(), obstacle, stored.trials(), List.of(), obstacle);
  }

  /** Returns whether the experiment has been deleted or moved, by anyone. */
  boolean isGone() {
    try {
      archive.verify();
      return deleted;
    } catch (IOException e) {
      return true;
    }
  }

  private void requireKept() {
    if (deleted) {
      throw new ExperimentNotFoundException("The experiment " + name + " has been deleted.");
    }
  }

  @Override
  public Snapshot poll(Duration wait) throws InterruptedException {
    Scheduler current = scheduler;
    if (current != null && !current.hasEnded()) {
      current.awaitEnd(wait);
      return snapshot();
    }
    Snapshot snapshot = snapshot();
    if (snapshot.state() == ExperimentState.RUNNING) {
      clock.sleep(wait);
    }
    return snapshot;
  }

  @Override
  public synchronized void setBudget(Function<Study, Budget> change) {
    Scheduler current = scheduler;
    if (current == null || !io("change", () -> current.setBudget(change))) {
      if (current != null) {
        current.stop();
      }
      Runnable direct = () -> drive(change);
      steer("change", other -> other.setBudget(change, direct), direct);
    }
  }

  @Override
  public synchronized void resume() {
    Scheduler current = scheduler;
    if ((current == null || current.hasEnded()) && !hasFinished(snapshot())) {
      drive(null);
    }
  }

  @Override
  public void use(Objective objective) {
    launchers.use(objective);
  }

  @Override
  public synchronized void stop() {
    Scheduler current = scheduler;
    if (current != null && !current.hasEnded()) {
      current.stop();
      if (!current.hasEnded()) {
        throw OtherDriver.stillStopping(name);
      }
    } else {
      steer("stop", OtherDriver::stop, this::requireKept);
    }
  }

  /** Makes a change through whoever else may run the experiment, or {@code alone} if none can. */
  private void steer(String action, OtherDriver.Change change, Runnable alone) {
    Mailbox mailbox = archive.mailbox();
    if (mailbox == null) {
      alone.run();
      return;
    }
    io(
        action,
        () -> {
          change.make(new OtherDriver(name, action, archive, mailbox, clock));
          return name;
        });
  }

  @Override
  public Clock clock() {
    return clock;
  }

  @Override
  public synchronized void delete() {
    Optional.ofNullable(scheduler).ifPresent(Scheduler::stop);
    io(
        "delete",
        () -> {
          archive.delete();
          return name;
        });
    deleted = true;
    onDelete.run();
  }

  void askToStop() {
    Optional.ofNullable(scheduler).ifPresent(Scheduler::askToStop);
  }

  /** Stops the experiment if it runs here, for good as far as this object goes. */
  synchronized void close() {
    closed = true;
    Scheduler current = scheduler;
    if (current != null) {
      current.stop();
    }
    afterClose.forEach(Runnable::run);
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  @Override
  public void afterClose(Runnable task) {
    afterClose.add(task);
  }

  @Override
  public Map<String, List<MetricPoint>> points(TrialRecord trial, String metric) {
    Scheduler current = scheduler;
    return io(
        "read",
        () -> {
          archive.verify();
          if (current != null) {
            current.catchUp(trial);
          }
          return archive.history(trial).metrics(metric);
        });
  }

  @Override
  public String log(TrialRecord trial, int rank) {
    return io(
        "read",
        () -> {
          archive.verify();
          Path file = archive.printed(trial, rank);
          return file == null || !Files.exists(file)
              ? ""
              : new String(Files.readAllBytes(file), UTF_8);
        });
  }

  @Override
  public void followLog(TrialRecord trial, Consumer<String> lines) throws InterruptedException {
    follow(trial, () -> log(trial, 0), LOG_POLL, lines, note -> {});
  }

  @Override
  public Path output(TrialRecord trial) {
    return io(
        "open the output of",
        () -> {
          archive.verify();
          return Files.createDirectories(archive.output(trial));
        });
  }

  @Override
  public String whereKept(Snapshot snapshot) {
    List<Path> kept = List.copyOf(archive.kept(snapshot));
    return kept.isEmpty()
        ? ""
        : "\nThe best output is kept in "
            + (kept.size() == 1 ? kept.get(0) : kept.get(0).getParent());
  }

  private void drive(@Nullable Function<Study, Budget> change) {
    if (closed) {
      throw new KatibException(
          "Cannot run the experiment " + name + ": its client is closed. Get it from a new one.");
    }
    Scheduler started = io("start", () -> prepare(change));
    scheduler = started;
    started.start();
  }

  private Scheduler prepare(@Nullable Function<Study, Budget> change) throws IOException {
    Closeable lock = archive.lock();
    Scheduler prepared = null;
    try {
      Mailbox mailbox = archive.mailbox();
      MailboxServer mailboxServer =
          mailbox == null ? null : new MailboxServer(archive, mailbox, lock, clock);
      lock = mailboxServer == null ? lock : mailboxServer;
      Snapshot stored = archive.load();
      Study study =
          change == null ? stored.study() : stored.study().withBudget(change.apply(stored.study()));
      try {
        study = Algorithms.seeded(study);
        prepared = new Scheduler(study, stored.trials(), archive, launchers, lock, clock);
      } catch (IllegalArgumentException e) {
        if (stored.trials().isEmpty()) {
          throw e;
        }
        throw new KatibException(
            "Cannot start the experiment "
                + name
                + ": "
                + e.getMessage()
                + ". If its records were edited, restore them.",
            e);
      }
      // Last, so that a refusal changes nothing.
      archive.saveExperiment(prepared.study(), ExperimentState.RUNNING, "");
      if (mailboxServer != null) {
        mailboxServer.start(prepared);
      }
      return prepared;
    } catch (IOException | RuntimeException | Error e) {
      if (prepared != null) {
        prepared.abandon();
      }
      lock.close();
      throw e;
    }
  }

  private static boolean hasFinished(Snapshot snapshot) {
    return snapshot.state() == ExperimentState.SUCCEEDED
        || snapshot.state() == ExperimentState.FAILED;
  }

  private <T> T io(String action, Io<T> work) {
    requireKept();
    try {
      return work.get();
    } catch (Archive.Broken e) {
      String message = "Cannot " + action + " the experiment " + name + ": " + e.getMessage();
      throw isGone() ? new ExperimentNotFoundException(message, e) : new KatibException(message, e);
    } catch (IOException e) {
      throw new KatibException(
          "Cannot "
              + action
              + " the experiment "
              + name
              + ": "
              + e
              + ". Check its folder's free space and permissions.",
          e);
    }
  }

  private interface Io<T> {
    T get() throws IOException;
  }
}
