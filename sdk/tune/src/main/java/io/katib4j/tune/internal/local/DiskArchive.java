package io.katib4j.tune.internal.local;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import io.katib4j.internal.BusyFiles;
import io.katib4j.internal.Trees;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.PrivateFolders;
import io.katib4j.tune.internal.engine.Engine;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredAttempts;
import io.katib4j.tune.internal.stored.StoredExperiment;
import io.katib4j.tune.internal.stored.StoredTrial;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An experiment in a folder, in the format of docs/stored-format.md. Every record is replaced
 * whole, and a trial's record is written after its history, so a crash leaves a readable
 * experiment.
 */
public final class DiskArchive implements Archive {

  private static final String TRIAL = "trial.json";
  private static final String METRICS = "metrics.json";

  private static final String ATTEMPTS = "attempts.json";
  public static final String SPENT = "spent.json";

  private final Path directory;
  private final String identity;
  private final ExperimentLock lock;
  private final Mailbox mailbox;

  /** Finished trials, so that watching another process's run rereads only what has changed. */
  private final Map<Path, Known> finished = new ConcurrentHashMap<>();

  /**
   * The logs that this process writes. After a failure of the disk they have more than their files.
   */
  private final Map<Path, Bytes> writing = new ConcurrentHashMap<>();

  public DiskArchive(Path directory) throws IOException {
    this.identity = Folders.identity(directory);
    this.directory = directory;
    this.lock = new ExperimentLock(directory.resolve(Folders.LOCK));
    this.mailbox = new Mailbox(directory.resolve(Folders.MAILBOX), lock);
  }

  /**
   * Opens an experiment's folder on a claim, and makes it if it is new. This process keeps it for
   * life, once the pod before has left it.
   */
  public static DiskArchive onClaim(Path directory, Study study) throws IOException {
    Files.createDirectories(directory);
    ExperimentLock.holdForLife(directory.resolve(Folders.LOCK));
    if (!Folders.exists(directory)) {
      Folders.identify(directory);
      Records.write(
          directory.resolve(Folders.EXPERIMENT),
          StoredExperiment.of(study, ExperimentState.RUNNING, ""));
    }
    return new DiskArchive(directory);
  }

  @Override
  public void verify() throws IOException {
    if (!Folders.exists(directory) || !Folders.identity(directory).equals(identity)) {
      throw new Broken(
          "its folder "
              + directory
              + " is gone: it has been deleted or moved. If it was moved, "
              + Advice.REOPEN
              + ". If its name is in use again, "
              + Advice.GET
              + " finds the new experiment.");
    }
  }

  /** Returns the folder of what is needed only while trials run. */
  Path scratch() {
    return directory.resolve(Folders.SCRATCH);
  }

  /** Names a running trial apart from its start under an earlier driver, which may have died. */
  static String stretch(TrialRecord trial) {
    return trial.number() + "-" + trial.startedMillis();
  }

  @Override
  public Mailbox mailbox() {
    return mailbox;
  }

  void removeScratch() throws IOException {
    Trees.delete(scratch());
  }

  /** Completes a claimed folder whose bundle is written. */
  void create(Study study, Map<String, Workspaces.Shipped> shipped) throws IOException {
    if (!shipped.isEmpty()) {
      Records.write(directory.resolve(Folders.SHIPPED), shipped);
    }
    Records.write(
        directory.resolve(Folders.EXPERIMENT),
        StoredExperiment.of(study, ExperimentState.RUNNING, ""));
  }

  /** Completes a claimed folder that gets no bundle. */
  void createInProcess(Study study, Map<String, Path> files) throws IOException {
    Records.write(
        directory.resolve(Folders.IN_PROCESS), Maps.transformValues(files, Path::toString));
    create(study, Map.of());
  }

  boolean isInProcess() {
    return Files.exists(directory.resolve(Folders.IN_PROCESS));
  }

  Map<String, Path> ownFiles() throws IOException {
    return Records.read(
        directory.resolve(Folders.IN_PROCESS),
        json ->
            Json.MAPPER
                .readTree(json)
                .propertyStream()
                .collect(
                    Collectors.toMap(
                        Map.Entry::getKey, each -> Disk.path(each.getValue().asText()))));
  }

  Map<String, Workspaces.Shipped> shipped() throws IOException {
    Path file = directory.resolve(Folders.SHIPPED);
    return !Files.exists(file)
        ? Map.of()
        : Records.read(
            file,
            json -> {
              Map<String, Workspaces.Shipped> files = new HashMap<>();
              for (Map.Entry<String, JsonNode> each : Json.MAPPER.readTree(json).properties()) {
                files.put(
                    each.getKey(),
                    new Workspaces.Shipped(
                        each.getValue().path("digest").asText(),
                        each.getValue().path("stamp").asText()));
              }
              return files;
            });
  }

  Path bundle() {
    return directory.resolve(Folders.BUNDLE);
  }

  public Path folder(TrialRecord trial) {
    return directory.resolve("trials").resolve(Integer.toString(trial.number()));
  }

  @Override
  public Snapshot load() throws IOException {
    // The lock first: a driver marks the experiment finished before it lets go.
    return verified(() -> readAll(lock.isHeld(), directory.getFileName().toString()));
  }

  /** Reads a folder on a claim, or a copy of one, whose lock and name say nothing. */
  public Snapshot read(boolean driven) throws IOException {
    return verified(() -> readAll(driven, null));
  }

  /** Reads, and makes sure that what was read, or failed to be, was still this experiment. */
  private <T> T verified(Reading<T> reading) throws IOException {
    verify();
    T result;
    try {
      result = reading.get();
    } catch (IOException e) {
      verify();
      throw e;
    }
    verify();
    return result;
  }

  private Snapshot header() throws IOException {
    return Records.read(
        directory.resolve(Folders.EXPERIMENT),
        json -> StoredExperiment.fromJson(directory.toString(), json));
  }

  private TrialRecord trial(Path folder, Study study) throws IOException {
    Path file = folder.resolve(TRIAL);
    String stamp = Disk.stamp(file);
    Known known = finished.get(folder);
    if (known != null && known.stamp.equals(stamp)) {
      return known.trial;
    }
    TrialRecord trial =
        Records.read(
            file,
            json -> {
              TrialRecord parsed = StoredTrial.fromJson(json, study);
              if (!folder(parsed).equals(folder)) {
                throw new IOException("its number, " + parsed.number() + ", is not its folder's");
              }
              return parsed;
            });
    if (trial.state().isFinished()) {
      finished.put(folder, new Known(stamp, trial));
    }
    return trial;
  }

  private Snapshot readAll(boolean driven, @Nullable String name) throws IOException {
    Snapshot header = header();
    Study study = name == null ? header.study() : header.study().withName(name);
    List<TrialRecord> trials = new ArrayList<>();
    for (Path folder : Trees.list(directory.resolve("trials"))) {
      if (Files.exists(folder.resolve(TRIAL))) {
        trials.add(trial(folder, study));
      }
    }
    trials.sort(Comparator.comparingInt(TrialRecord::number));
    return header.state() == ExperimentState.RUNNING && !driven
        ? Archive.interrupted(study, trials)
        : new Snapshot(
            study,
            header.state(),
            header.message(),
            Latest.add(trials, study.goal().tracked(), mailbox.latest()),
            List.of(),
            null,
            header.state() == ExperimentState.RUNNING && study.budget().timeMillis() != null
                ? spentMillis(trials)
                : 0);
  }

  /** Returns how much time is used, as a driver that opened these trials now would count it. */
  public long spentMillis(List<TrialRecord> trials) throws IOException {
    return Math.max(spentMillis(), Engine.busyMillis(trials));
  }

  @Override
  public Closeable lock() throws IOException {
    verify();
    // An earlier format left it open to all.
    PrivateFolders.close(directory);
    Closeable held = lock.acquire();
    return () -> {
      writing.clear();
      held.close();
    };
  }

  @Override
  public void saveExperiment(Study study, ExperimentState state, String message)
      throws IOException {
    verify();
    Records.write(
        directory.resolve(Folders.EXPERIMENT), StoredExperiment.of(study, state, message));
  }

  @Override
  public void saveTrial(TrialRecord trial) throws IOException {
    verify();
    Trees.createFolder(directory.resolve("trials"));
    Path folder = Trees.createFolder(folder(trial));
    if (trial.state().isFinished()) {
      for (Source source : Source.values()) {
        Bytes log = writing.remove(file(trial, source));
        if (log != null) {
          log.sync();
        }
      }
      // One that a driver of format 2 had written just before it died.
      BusyFiles.delete(folder.resolve(METRICS));
    }
    Records.write(folder.resolve(TRIAL), StoredTrial.of(trial));
  }

  @Override
  public Bytes newLog(TrialRecord trial, Source source) throws IOException {
    verify();
    Bytes log = Bytes.replacing(file(trial, source));
    writing.put(file(trial, source), log);
    return log;
  }

  @Override
  public Bytes log(TrialRecord trial, Source source) {
    Bytes log = writing.get(file(trial, source));
    return log != null ? log : Bytes.open(file(trial, source));
  }

  public Path file(TrialRecord trial, Source source) {
    return folder(trial).resolve(source == Source.OWN ? "points.bin" : "guests.bin");
  }

  @Override
  public History history(TrialRecord trial) {
    return points ->
        verified(
            () -> {
              Path rows = folder(trial).resolve(METRICS);
              if (trial.state().isFinished() && Files.exists(rows)) {
                History.ofRows(Records.readRows(rows)).each(points);
              } else {
                readLogs(trial, points);
              }
              return trial;
            });
  }

  /**
   * A trial that has a result has points, and they end with the mark of its step if it has that.
   */
  private void readLogs(TrialRecord trial, Consumer<Point> points) throws IOException {
    String last = trial.step() != null ? TrialMarks.STEP : null;
    boolean[] whole = {!trial.state().isFinished() || trial.metrics().isEmpty()};
    try {
      Archive.super
          .history(trial)
          .each(
              point -> {
                whole[0] |= last == null || point.name.equals(last);
                points.accept(point);
              });
    } catch (PointLog.Damaged e) {
      throw Records.damaged(file(trial, Source.OWN), e.getMessage());
    }
    if (!whole[0]) {
      throw Records.damaged(file(trial, Source.OWN), "it is missing or cut short");
    }
  }

  @Override
  public Path printed(TrialRecord trial, int rank) {
    return folder(trial).resolve(rank == 0 ? "log.txt" : "log-" + rank + ".txt");
  }

  @Override
  public StoredAttempts attempts(TrialRecord trial) throws IOException {
    Path file = folder(trial).resolve(ATTEMPTS);
    return Files.exists(file)
        ? Records.read(file, StoredAttempts::fromJson)
        : StoredAttempts.first(trial.startedMillis());
  }

  @Override
  public void saveAttempts(TrialRecord trial, StoredAttempts attempts) throws IOException {
    Records.write(folder(trial).resolve(ATTEMPTS), attempts);
  }

  @Override
  public long spentMillis() throws IOException {
    Path file = directory.resolve(SPENT);
    return Files.exists(file)
        ? Records.read(file, json -> Json.MAPPER.readValue(json, long.class))
        : 0;
  }

  @Override
  public void saveSpent(long millis) throws IOException {
    verify();
    Records.write(directory.resolve(SPENT), millis);
  }

  @Override
  public Bytes reopenLog(TrialRecord trial) {
    return writing.computeIfAbsent(file(trial, Source.OWN), Bytes::open);
  }

  @Override
  public Path usedOutput(TrialRecord trial) {
    return output(trial);
  }

  @Override
  public Path output(TrialRecord trial) {
    return folder(trial).resolve("output");
  }

  @Override
  public void delete() throws IOException {
    try {
      header();
    } catch (IOException e) {
      // A damaged experiment can be deleted. One of a newer format has been refused.
    }
    Closeable held = lock.acquire();
    if (!Folders.identity(directory).equals(identity)) {
      try (held) {
        verify();
      }
    }
    Folders.remove(directory, held);
  }

  private record Known(String stamp, TrialRecord trial) {}

  private interface Reading<T> {
    T get() throws IOException;
  }
}
