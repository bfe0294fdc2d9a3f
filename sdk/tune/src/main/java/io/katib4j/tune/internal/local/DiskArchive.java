package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import io.katib4j.proto.Observation;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredExperiment;
import io.katib4j.tune.internal.stored.StoredTrial;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * An experiment in a folder, in the format of docs/stored-format.md. Every file is replaced whole,
 * and a trial's record is written after its history, so a crash leaves a readable experiment.
 */
final class DiskArchive implements Archive {
  static final String EXPERIMENT = "experiment.json";

  private static final String TRIAL = "trial.json";
  private static final String METRICS = "metrics.json";

  private final Path directory;
  private final ExperimentLock lock;

  /** A finished trial never changes, so watching another process's run rereads only the rest. */
  private final Map<Path, TrialRecord> finished = new ConcurrentHashMap<>();

  DiskArchive(Path directory) {
    this.directory = directory;
    this.lock = new ExperimentLock(directory.resolve("lock"));
  }

  Path bundle() {
    return directory.resolve("bundle");
  }

  Path folder(TrialRecord trial) {
    return directory.resolve("trials").resolve(Integer.toString(trial.number()));
  }

  @Override
  public Snapshot load() throws IOException {
    // The lock first: a driver marks the experiment finished before it lets go.
    boolean driven = lock.isHeld();
    Snapshot header =
        read(
            directory.resolve(EXPERIMENT),
            json -> StoredExperiment.fromJson(directory.toString(), json));
    Study study = header.study().withName(directory.getFileName().toString());
    List<TrialRecord> trials = new ArrayList<>();
    for (Path folder : Disk.list(directory.resolve("trials"))) {
      TrialRecord trial = finished.get(folder);
      if (trial == null && Files.exists(folder.resolve(TRIAL))) {
        trial = read(folder.resolve(TRIAL), json -> StoredTrial.fromJson(json, study));
      }
      if (trial != null) {
        trials.add(trial);
        if (trial.state().isFinished()) {
          finished.put(folder, trial);
        }
      }
    }
    trials.sort(Comparator.comparingInt(TrialRecord::number));
    return header.state() == ExperimentState.RUNNING && !driven
        ? Archive.interrupted(study, trials)
        : new Snapshot(study, header.state(), header.message(), trials, List.of(), null);
  }

  @Override
  public Closeable lock() throws IOException {
    return lock.acquire();
  }

  @Override
  public void saveExperiment(Study study, ExperimentState state, String message)
      throws IOException {
    writeReadable(directory.resolve(EXPERIMENT), StoredExperiment.of(study, state, message));
  }

  @Override
  public void saveTrial(TrialRecord trial, List<Observation> rows) throws IOException {
    Path folder = Files.createDirectories(folder(trial));
    if (trial.state().isFinished()) {
      List<List<String>> table =
          rows.stream().map(row -> List.of(row.time(), row.name(), row.value())).toList();
      Disk.writeAtomically(folder.resolve(METRICS), Json.MAPPER.writeValueAsBytes(table));
    }
    writeReadable(folder.resolve(TRIAL), StoredTrial.of(trial));
  }

  @Override
  public List<Observation> rows(TrialRecord trial) throws IOException {
    Path file = folder(trial).resolve(METRICS);
    if (!trial.state().isFinished() && !Files.exists(file)) {
      return List.of();
    }
    return read(
            file, json -> Json.MAPPER.readValue(json, new TypeReference<List<List<String>>>() {}))
        .stream()
        .map(row -> new Observation(row.get(0), row.get(1), row.get(2)))
        .toList();
  }

  @Override
  public Path log(TrialRecord trial) {
    return folder(trial).resolve("log.txt");
  }

  @Override
  public Path output(TrialRecord trial) {
    return folder(trial).resolve("output");
  }

  @Override
  public void delete() throws IOException {
    Closeable held = lock();
    try (held) {
      Files.delete(directory.resolve(EXPERIMENT));
    }
    Disk.deleteTree(directory);
  }

  private static <T> T read(Path file, Parser<T> parser) throws IOException {
    byte[] bytes;
    try (InputStream in = new FileInputStream(file.toFile())) {
      bytes = in.readAllBytes();
    }
    try {
      return parser.parse(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (IOException e) {
      String cause =
          e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.getMessage();
      throw new IOException(file + " is damaged (" + cause + "); restore or remove it", e);
    }
  }

  private static void writeReadable(Path file, Object value) throws IOException {
    Disk.writeAtomically(
        file, Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsBytes(value));
  }

  private interface Parser<T> {
    T parse(String json) throws IOException;
  }
}
