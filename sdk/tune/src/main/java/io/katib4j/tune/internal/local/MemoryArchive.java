package io.katib4j.tune.internal.local;

import io.katib4j.KatibException;
import io.katib4j.internal.TemporaryFolders;
import io.katib4j.internal.Trees;
import io.katib4j.internal.log.Bytes;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredAttempts;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An experiment on the heap. Only trials' outputs touch the disk, and only the winners' outlast the
 * JVM.
 */
final class MemoryArchive implements Archive {
  private final Map<Integer, TrialRecord> trials = new TreeMap<>();
  private final Map<Integer, Bytes> logs = new HashMap<>();
  private final Map<Integer, StoredAttempts> attempts = new HashMap<>();
  private volatile long spentMillis;
  private Study study;
  private ExperimentState state = ExperimentState.RUNNING;
  private String message = "";
  private volatile @Nullable Path outputs;

  MemoryArchive(Study study) {
    this.study = study;
  }

  @Override
  public synchronized Snapshot load() {
    List<TrialRecord> all = List.copyOf(trials.values());
    return state == ExperimentState.RUNNING
        ? Archive.interrupted(study, all)
        : new Snapshot(study, state, message, all);
  }

  @Override
  public Closeable lock() {
    keepAtExit(() -> kept(load()));
    return () -> {
      // Settled now, so that the exit does not hold on to the experiment.
      Set<Path> kept = kept(load());
      keepAtExit(() -> kept);
    };
  }

  private synchronized void keepAtExit(Supplier<Set<Path>> kept) {
    if (outputs != null) {
      TemporaryFolders.removeAtExit(outputs, kept);
    }
  }

  /** Returns the folders with files of the best point's runs and of the Pareto front. */
  @Override
  public Set<Path> kept(Snapshot snapshot) {
    Path root = outputs;
    if (root == null) {
      return Set.of();
    }
    Leaderboard board = snapshot.leaderboard();
    RankedPoint first = board.first();
    return Stream.concat(
            first == null ? Stream.empty() : first.trials().stream(),
            snapshot.study().goal().further().isEmpty() ? Stream.empty() : board.front().stream())
        .map(trial -> root.resolve(trial.name()))
        .filter(MemoryArchive::hasFiles)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private static boolean hasFiles(Path folder) {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.anyMatch(path -> !Files.isDirectory(path));
    } catch (IOException | UncheckedIOException e) {
      return Files.exists(folder);
    }
  }

  @Override
  public synchronized void saveExperiment(Study study, ExperimentState state, String message) {
    this.study = study;
    this.state = state;
    this.message = message;
  }

  @Override
  public synchronized void saveTrial(TrialRecord trial) {
    trials.put(trial.number(), trial);
  }

  @Override
  public synchronized Bytes newLog(TrialRecord trial, Source source) {
    Bytes log = new Bytes();
    if (source == Source.OWN) {
      logs.put(trial.number(), log);
    }
    return log;
  }

  @Override
  public synchronized Bytes log(TrialRecord trial, Source source) {
    Bytes log = source == Source.OWN ? logs.get(trial.number()) : null;
    return log != null ? log : new Bytes();
  }

  @Override
  public @Nullable Path printed(TrialRecord trial, int rank) {
    return null;
  }

  @Override
  public synchronized StoredAttempts attempts(TrialRecord trial) {
    return attempts.getOrDefault(trial.number(), StoredAttempts.first(trial.startedMillis()));
  }

  @Override
  public synchronized void saveAttempts(TrialRecord trial, StoredAttempts now) {
    attempts.put(trial.number(), now);
  }

  @Override
  public long spentMillis() {
    return spentMillis;
  }

  @Override
  public void saveSpent(long millis) {
    spentMillis = millis;
  }

  @Override
  public synchronized @Nullable Path usedOutput(TrialRecord trial) {
    return outputs == null ? null : output(trial);
  }

  @Override
  public synchronized Path output(TrialRecord trial) {
    if (outputs == null) {
      try {
        outputs = Files.createTempDirectory("katib4j-output-");
        // A result may ask for a folder after the run, and the run may never end.
        keepAtExit(() -> kept(load()));
      } catch (IOException e) {
        throw new KatibException(
            "Cannot create a temporary folder for trials' output: " + e + ". Check java.io.tmpdir.",
            e);
      }
    }
    return outputs.resolve(trial.name());
  }

  @Override
  public synchronized void delete() throws IOException {
    if (outputs != null) {
      Trees.delete(outputs);
      keepAtExit(Set::of);
    }
  }
}
