package io.katib4j.tune.internal.local;

import io.katib4j.KatibException;
import io.katib4j.internal.TemporaryFolders;
import io.katib4j.internal.Trees;
import io.katib4j.internal.log.Bytes;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An experiment on the heap. Only trials' outputs touch the disk, until the JVM exits. */
final class MemoryArchive implements Archive {
  private final Map<Integer, TrialRecord> trials = new TreeMap<>();
  private final Map<Integer, Bytes> logs = new HashMap<>();
  private final Map<Integer, Integer> restarts = new HashMap<>();
  private Study study;
  private ExperimentState state = ExperimentState.RUNNING;
  private String message = "";
  private @Nullable Path outputs;

  MemoryArchive(Study study) {
    this.study = study;
  }

  @Override
  public synchronized Snapshot load() {
    List<TrialRecord> all = List.copyOf(trials.values());
    return state == ExperimentState.RUNNING
        ? Archive.interrupted(study, all)
        : new Snapshot(study, state, message, all, List.of(), null);
  }

  @Override
  public Closeable lock() {
    return () -> {};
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
  public synchronized int countAttempt(TrialRecord trial) {
    return 1 + restarts.merge(trial.number(), 1, Integer::sum);
  }

  @Override
  public synchronized @Nullable Path usedOutput(TrialRecord trial) {
    return outputs == null ? null : output(trial);
  }

  @Override
  public synchronized Path output(TrialRecord trial) {
    if (outputs == null) {
      try {
        outputs = TemporaryFolders.removeAtExit(Files.createTempDirectory("katib4j-output-"));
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
    }
  }
}
