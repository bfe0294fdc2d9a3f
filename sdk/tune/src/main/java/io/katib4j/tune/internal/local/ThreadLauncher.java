package io.katib4j.tune.internal.local;

import io.katib4j.Objective;
import io.katib4j.internal.Current;
import io.katib4j.internal.report.MemoryReporter;
import io.katib4j.internal.report.Reporters;
import io.katib4j.internal.trial.Failures;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs each attempt on a thread of its own. */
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

  private final Set<Integer> started = new HashSet<>();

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
  public Consumer<String> start(TrialRecord trial, int parallel, Consumer<Outcome> done)
      throws IOException {
    if (!started.add(trial.number())) {
      Disk.deleteTree(archive.output(trial));
    }
    Attempt attempt = new Attempt(trial, done);
    attempts.put(trial.number(), attempt);
    attempt.thread.start();
    return attempt::abandon;
  }

  @Override
  public @Nullable List<Observation> rows(TrialRecord trial, String metric) {
    Attempt attempt = attempts.get(trial.number());
    return attempt == null ? null : attempt.reporter.observations();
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

  private final class Attempt {
    final Thread thread;
    final MemoryReporter reporter = new MemoryReporter(thinning);
    private final TrialRecord record;
    private final Handover handover;
    private final Callable<Outcome> collect = this::collect;
    private volatile @Nullable String reason;
    private final Map<Long, Double> rungs = new ConcurrentSkipListMap<>();
    private final AtomicBoolean ended = new AtomicBoolean();

    Attempt(TrialRecord record, Consumer<Outcome> done) {
      this.record = record;
      this.handover = new Handover(done);
      this.thread = new Thread(this::run, "katib4j-" + record.name());
      thread.setDaemon(true);
    }

    /** A thread cannot be killed. It is interrupted, and its reports are refused from now on. */
    void abandon(String reason) {
      end(reason);
      thread.interrupt();
    }

    private void run() {
      String failure = UNDESCRIBED;
      try {
        RunningTrial trial =
            new RunningTrial(
                record.name(),
                study.values(record.parameters()),
                reporter,
                files,
                () -> archive.output(record));
        Current.Binding binding = Current.bindThread(reporter, trial);
        try (binding) {
          failure = trial.run(objective, plan, this::post);
        }
      } catch (Throwable e) {
        failure = Failures.describe("The trial ended with ", e);
      } finally {
        end(failure);
      }
    }

    private List<Double> post(long step, double loss) {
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
