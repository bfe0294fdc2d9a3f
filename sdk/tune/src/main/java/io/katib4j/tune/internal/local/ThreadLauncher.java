package io.katib4j.tune.internal.local;

import io.katib4j.Objective;
import io.katib4j.internal.Address;
import io.katib4j.internal.Current;
import io.katib4j.internal.crew.Crew;
import io.katib4j.internal.crew.Follower;
import io.katib4j.internal.crew.Leader;
import io.katib4j.internal.crew.Meeting;
import io.katib4j.internal.report.MemoryReporter;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.Reporters;
import io.katib4j.internal.trial.Exits;
import io.katib4j.internal.trial.Failures;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.Clock;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Runs each attempt on a thread of its own for each worker. */
final class ThreadLauncher implements Launcher {
  private static final String UNDESCRIBED =
      "The trial ended with an error that cannot be described.";

  private final Study study;
  private final Map<String, Path> files;
  private final Objective objective;
  private final Archive archive;
  private final TrialPlan plan;
  private final boolean thinning = Reporters.configuredThinning();
  private final Map<Integer, Attempt> attempts = new ConcurrentHashMap<>();

  /** Each trial's loss, by step and then by trial. */
  private final Map<Long, Map<Integer, Double>> board = new HashMap<>();

  ThreadLauncher(Study study, Map<String, Path> files, Objective objective, Archive archive) {
    this.study = study;
    this.files = files;
    this.objective = objective;
    this.archive = archive;
    this.plan = study.plan(Map.of(), Map.of());
  }

  @Override
  public Consumer<String> start(
      TrialRecord trial, int number, int parallel, Consumer<Outcome> done) {
    Attempt attempt = new Attempt(trial, number, done);
    attempts.put(trial.number(), attempt);
    attempt.threads.forEach(Thread::start);
    return attempt::abandon;
  }

  @Override
  public @Nullable List<Observation> rows(TrialRecord trial, Predicate<String> metrics) {
    Attempt attempt = attempts.get(trial.number());
    return attempt == null ? null : attempt.reporter.observations();
  }

  @Override
  public @Nullable Double latest(TrialRecord trial, String metric) {
    Attempt attempt = attempts.get(trial.number());
    return attempt == null ? null : attempt.reporter.latest(metric);
  }

  @Override
  public void recall(TrialRecord finished) {
    finished.rungs().forEach((step, loss) -> exchange(finished.number(), step, loss));
  }

  @Override
  public void close() {
    attempts.values().forEach(attempt -> attempt.abandon("The client was closed."));
  }

  private synchronized List<Double> exchange(int trial, long step, double loss) {
    Map<Integer, Double> rung = board.computeIfAbsent(step, key -> new HashMap<>());
    rung.remove(trial);
    List<Double> others = new ArrayList<>(rung.values());
    rung.put(trial, loss);
    return others;
  }

  private final class Attempt implements Meeting.Board {
    final List<Thread> threads = new ArrayList<>();
    final MemoryReporter reporter = new MemoryReporter(thinning);
    private final TrialRecord record;
    private final int number;
    private final List<Runnable> whenEnded = new CopyOnWriteArrayList<>();
    private volatile @Nullable String notice;
    private final Handover handover;
    private final Callable<Outcome> collect = this::collect;
    private volatile @Nullable String reason;
    private final Map<Long, Double> rungs = new ConcurrentSkipListMap<>();
    private final AtomicBoolean ended = new AtomicBoolean();

    Attempt(TrialRecord record, int number, Consumer<Outcome> done) {
      this.number = number;
      this.record = record;
      this.handover = new Handover(done);
      for (int i = 0; i < study.resources().workers(); i++) {
        int rank = i;
        Thread thread =
            new Thread(() -> run(rank), "katib4j-" + record.name() + (rank == 0 ? "" : "-" + rank));
        thread.setDaemon(true);
        threads.add(thread);
      }
    }

    @Override
    public void post(String notice) {
      this.notice = notice;
    }

    @Override
    public @Nullable String read() {
      return notice;
    }

    /** A thread cannot be killed. It is interrupted, and its reports are refused from now on. */
    void abandon(String reason) {
      end(reason);
      threads.forEach(Thread::interrupt);
    }

    private void run(int rank) {
      String failure = UNDESCRIBED;
      try (Crew crew = meet(rank)) {
        Recorder own = rank == 0 ? reporter : Reporters.silent();
        RunningTrial trial =
            new RunningTrial(
                record.name(),
                study.values(record.parameters()),
                own,
                files,
                () -> archive.output(record));
        trial.numberedBy(() -> number);
        trial.join(crew);
        whenEnded.add(trial.journal()::close);
        Current.Binding binding = Current.bindThread(own, trial);
        try (binding) {
          failure = trial.run(objective, plan, this::share);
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

    private Crew meet(int rank) throws IOException, InterruptedException {
      if (threads.size() == 1) {
        return Crew.alone(Address.LOOPBACK);
      }
      Meeting meeting = new Meeting(threads.size(), Address.LOOPBACK, this, Clock.SYSTEM::nanos);
      Exits.Ending ending = (code, failure) -> abandon(failure);
      if (rank > 0) {
        Follower follower = new Follower(meeting, rank, ending);
        whenEnded.add(follower::close);
        follower.join(0);
        return follower;
      }
      Leader leader = new Leader(meeting, ending);
      whenEnded.add(leader::close);
      leader.gather();
      leader.start(number);
      return leader;
    }

    private List<Double> share(long step, double loss) {
      rungs.put(step, loss);
      return exchange(record.number(), step, loss);
    }

    private void end(@Nullable String failure) {
      if (ended.compareAndSet(false, true)) {
        reason = failure;
        handover.deliver(collect);
      }
    }

    private Outcome collect() {
      try {
        reporter.close();
        whenEnded.forEach(Runnable::run);
        return new Outcome(
            reason,
            Rows.of(reporter.observations()),
            rungs.isEmpty() ? Map.of() : new TreeMap<>(rungs));
      } finally {
        attempts.remove(record.number(), this);
      }
    }
  }
}
