package io.katib4j.tune.internal.local;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Current;
import io.katib4j.internal.Threads;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.Reporters;
import io.katib4j.internal.report.TrialReporter;
import io.katib4j.internal.trial.AttemptId;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.internal.trial.Failures;
import io.katib4j.internal.trial.Output;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.StopTasks;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.internal.workers.Follower;
import io.katib4j.internal.workers.Leader;
import io.katib4j.internal.workers.Rendezvous;
import io.katib4j.internal.workers.WorkerGroup;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs each attempt on a thread of its own for each worker. They call their host directly. */
final class ThreadLauncher implements Launcher {
  private static final String UNDESCRIBED =
      "The trial ended with an error that cannot be described.";
  private static final long PUMP_NANOS = MILLISECONDS.toNanos(5);

  private final Study study;
  private final Map<String, Path> files;
  private final Objective objective;
  private final Archive archive;
  private final Host host;
  private final AbandonedThreads abandoned;
  private final TrialPlan plan;
  private final Current.Family family = new Current.Family(true);
  private final Map<Integer, Attempt> attempts = new ConcurrentHashMap<>();
  private volatile boolean closed;

  ThreadLauncher(
      Study study,
      Map<String, Path> files,
      Objective objective,
      Archive archive,
      Host host,
      AbandonedThreads abandoned) {
    if (study.command() != null
        && !Path.of(study.command().directory()).equals(Path.of("").toAbsolutePath().normalize())) {
      throw new IllegalArgumentException(
          "Cannot run "
              + study.name()
              + " in process: its command runs in "
              + study.command().directory()
              + ", and a thread has no directory of its own. Start this JVM there, or use"
              + " KatibClient.local()");
    }
    if (study.resources().hasPlaceholders()) {
      throw new IllegalArgumentException(
          "Cannot run "
              + study.name()
              + " in process: its jvmOptions or env have placeholders, and a thread has no JVM of"
              + " its own. Use KatibClient.local().");
    }
    this.abandoned = abandoned;
    this.study = study;
    this.files = files;
    this.objective = objective;
    this.archive = archive;
    this.host = host;
    this.plan = study.plan(Map.of(), Map.of());
    // One thread for all, since a trial may be cheaper than starting one.
    Threads.daemon(
        "katib4j-journal",
        () -> {
          while (!closed) {
            LockSupport.parkNanos(PUMP_NANOS);
            try {
              attempts.values().forEach(Attempt::pump);
            } catch (OutOfMemoryError e) {
              // An objective has filled the heap, and ends of that or frees it.
            }
          }
        });
  }

  @Override
  public Consumer<String> start(
      TrialRecord trial, int repeat, int number, int parallel, Consumer<Outcome> done) {
    Attempt attempt = new Attempt(trial, RepeatSeed.of(study.seed(), repeat), number, done);
    attempts.put(trial.number(), attempt);
    attempt.threads.forEach(Thread::start);
    return attempt::cut;
  }

  @Override
  public Set<String> abandoned() {
    return abandoned.trials();
  }

  @Override
  public void requireHope() throws IOException {
    abandoned.requireHope();
  }

  @Override
  public void catchUp(TrialRecord trial) {
    Optional.ofNullable(attempts.get(trial.number())).ifPresent(Attempt::pump);
  }

  @Override
  public void close() {
    closed = true;
    attempts.values().forEach(attempt -> attempt.cut("The client was closed."));
    abandoned.tellOfRest();
  }

  private final class Attempt {
    final List<Thread> threads = new ArrayList<>();
    private final TrialRecord record;
    private final RepeatSeed draw;
    private final List<StopTasks> stopTasks = new ArrayList<>();
    private final int number;
    private final Output output;
    private final List<Runnable> whenEnded = new CopyOnWriteArrayList<>();
    private final Handover handover;
    private final Callable<Outcome> collect = this::collect;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile @Nullable TrialReporter reporter;
    private volatile @Nullable String reason;
    private volatile Supplier<String> unfinished = () -> "";

    Attempt(TrialRecord record, RepeatSeed draw, int number, Consumer<Outcome> done) {
      this.draw = draw;
      this.number = number;
      this.record = record;
      this.output = new Output(() -> archive.output(record));
      this.handover = new Handover(done);
      for (int i = 0; i < study.resources().workers(); i++) {
        int rank = i;
        Thread thread =
            new Thread(() -> run(rank), "katib4j-" + record.name() + (rank == 0 ? "" : "-" + rank));
        thread.setDaemon(true);
        threads.add(thread);
        stopTasks.add(new StopTasks());
      }
    }

    void pump() {
      TrialReporter open = reporter;
      if (open != null) {
        open.pump();
      }
    }

    /** Ends it from outside, when its threads may be hard at work. */
    void cut(String reason) {
      abandoned.add(
          record.name(), Stream.concat(threads.stream(), startStopTasks().stream()).toList());
      abandon(Deaths.withUnfinished(reason, unfinished.get()));
    }

    /** A thread cannot be killed. It is interrupted, and its reports are refused from now on. */
    void abandon(String reason) {
      startStopTasks();
      end(reason);
      threads.forEach(Thread::interrupt);
    }

    private List<Thread> startStopTasks() {
      return stopTasks.stream().flatMap(each -> each.start().stream()).toList();
    }

    private void run(int rank) {
      String failure = UNDESCRIBED;
      try {
        Recorder own = rank == 0 ? begin() : Reporters.silent();
        try (WorkerGroup group = meet(rank)) {
          RunningTrial trial =
              new RunningTrial(
                  record.name(),
                  study.values(record.parameters()),
                  own,
                  files,
                  output,
                  number,
                  group,
                  draw,
                  stopTasks.get(rank));
          trial.join(plan);
          Current.Binding binding = Current.bindThread(own, trial, family);
          try (binding) {
            failure = trial.run(objective, plan);
          }
        }
      } catch (Throwable e) {
        failure = Failures.describe("The trial ended with ", e);
      } finally {
        if (failure != null && threads.size() > 1) {
          abandon(failure);
        } else if (rank == 0) {
          end(failure);
        }
      }
    }

    /** The attempt's end waits for this, so that no later one meets it at the checkpoint. */
    private synchronized TrialReporter begin() {
      if (ended.get()) {
        throw new KatibException("The attempt has ended before it began.");
      }
      TrialReporter own = plan.reporter(host, AttemptId.given(record.name(), number), output, null);
      reporter = own;
      return own;
    }

    private WorkerGroup meet(int rank) throws IOException, InterruptedException {
      if (threads.size() == 1) {
        return WorkerGroup.alone(Address.LOOPBACK);
      }
      Rendezvous rendezvous =
          new Rendezvous(
              threads.size(), Address.LOOPBACK, host, record.number() + "-" + number, Clock.SYSTEM);
      ExitCodes.Ending ending = (code, failure) -> abandon(failure);
      if (rank > 0) {
        Follower follower = new Follower(rendezvous, rank, ending);
        whenEnded.add(follower::close);
        follower.join(0);
        return follower;
      }
      Leader leader = new Leader(rendezvous, ending);
      whenEnded.add(leader::close);
      unfinished = leader::describeUnfinished;
      leader.gather();
      leader.start(number, Integer.toString(number));
      return leader;
    }

    private void end(@Nullable String failure) {
      if (ended.compareAndSet(false, true)) {
        reason = failure;
        handover.deliver(collect);
      }
    }

    private Outcome collect() {
      try {
        synchronized (this) {
          TrialReporter open = reporter;
          if (open != null) {
            if (reason != null) {
              // If it was only stopped, the next attempt goes on from these points.
              open.keepOnDisk();
            }
            open.close();
          }
        }
        whenEnded.forEach(Runnable::run);
        return new Outcome(reason, false);
      } finally {
        attempts.remove(record.number(), this);
      }
    }
  }
}
