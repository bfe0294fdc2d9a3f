package io.katib4j.tune.internal.local;

import io.katib4j.KatibException;
import io.katib4j.internal.report.Journal;
import io.katib4j.proto.Observation;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Disk;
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
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An experiment on the heap. Only trials' outputs touch the disk, among the temporary files. */
final class MemoryArchive implements Archive {
  private final Map<Integer, TrialRecord> trials = new TreeMap<>();
  private final Map<Integer, List<Observation>> histories = new HashMap<>();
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
  public synchronized void saveTrial(TrialRecord trial, Rows rows) throws IOException {
    histories.put(trial.number(), rows.select(row -> true));
    trials.put(trial.number(), trial);
  }

  @Override
  public synchronized List<Observation> rows(TrialRecord trial, Predicate<String> metrics) {
    return histories.getOrDefault(trial.number(), List.of()).stream()
        .filter(row -> metrics.test(row.name()))
        .toList();
  }

  @Override
  public @Nullable Path log(TrialRecord trial, int rank) {
    return null;
  }

  @Override
  public synchronized int countAttempt(TrialRecord trial) {
    return 1 + restarts.merge(trial.number(), 1, Integer::sum);
  }

  @Override
  public synchronized void discardProgress(TrialRecord trial, boolean withOutput)
      throws IOException {
    if (outputs != null) {
      Files.deleteIfExists(Journal.beside(output(trial)));
      if (withOutput) {
        Disk.deleteTree(output(trial));
      }
    }
  }

  @Override
  public synchronized Path output(TrialRecord trial) {
    if (outputs == null) {
      try {
        outputs = Files.createTempDirectory("katib4j-output-");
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
      Disk.deleteTree(outputs);
    }
  }
}
