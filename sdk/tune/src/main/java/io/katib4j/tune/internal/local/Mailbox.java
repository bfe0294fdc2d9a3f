package io.katib4j.tune.internal.local;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.katib4j.internal.BusyFiles;
import io.katib4j.internal.Trees;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.run.Latest;
import io.katib4j.tune.internal.spec.Budget;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The files through which a driver and other clients talk. A request belongs to whoever deletes its
 * file: the driver, to act on it, or its sender, to withdraw it.
 */
final class Mailbox {
  private static final String STATUS = "driver.json";
  private static final String REQUEST = ".request";
  private static final String ANSWER = ".answer";

  private final Path folder;
  private final ExperimentLock lock;

  Mailbox(Path folder, ExperimentLock lock) {
    this.folder = folder;
    this.lock = lock;
  }

  boolean isLocked() throws IOException {
    return lock.isHeld();
  }

  /** Drops all that earlier runs left. Only for the holder of the lock. */
  void open(Status status) throws IOException {
    for (Path file : Trees.list(Trees.createFolder(folder))) {
      Trees.delete(file);
    }
    publish(status);
  }

  /** Takes the status away. Answers stay until their senders have read them. */
  void close() throws IOException {
    Files.deleteIfExists(folder.resolve(STATUS));
    folder.toFile().delete();
  }

  void publish(Status status) throws IOException {
    write(STATUS, status);
  }

  /** Returns what a driver last told, which outlives one that is killed. */
  @Nullable Status status() throws IOException {
    return read(STATUS, Status.class);
  }

  /** Returns the values in that status. */
  Latest.Source latest() throws IOException {
    Status status = status();
    Map<String, Map<String, Double>> latest = status == null ? Map.of() : status.latest();
    return (trial, metric) -> latest.getOrDefault(DiskArchive.stretch(trial), Map.of()).get(metric);
  }

  void send(String id, Request request) throws IOException {
    write(id + REQUEST, request);
  }

  /** Returns the ids of the requests that wait. */
  List<String> waiting() throws IOException {
    return Trees.list(folder).stream()
        .map(file -> file.getFileName().toString())
        .filter(name -> name.endsWith(REQUEST))
        .map(name -> name.substring(0, name.length() - REQUEST.length()))
        .toList();
  }

  /** Returns a request, or null if it is withdrawn or is none. */
  @Nullable Request take(String id) throws IOException {
    Request request = read(id + REQUEST, Request.class);
    return withdraw(id) ? request : null;
  }

  /** Returns whether the request still waited, and so never takes effect. */
  boolean withdraw(String id) throws IOException {
    return BusyFiles.delete(folder.resolve(id + REQUEST));
  }

  void answer(String id, Answer answer) throws IOException {
    write(id + ANSWER, answer);
  }

  /** Takes the answer away, or returns null if there is none yet. */
  @Nullable Answer collect(String id) throws IOException {
    Answer answer = read(id + ANSWER, Answer.class);
    if (answer != null) {
      Files.deleteIfExists(folder.resolve(id + ANSWER));
    }
    return answer;
  }

  /** Does not wait for the disk, which trials may need: none of this matters after a crash. */
  private void write(String name, Object value) throws IOException {
    Path temporary = folder.resolve(name + ".tmp");
    try {
      try (OutputStream out = new FileOutputStream(temporary.toFile())) {
        Json.MAPPER.writeValue(out, value);
      }
      BusyFiles.replace(temporary, folder.resolve(name));
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  private <T> @Nullable T read(String name, Class<T> type) throws IOException {
    Path file = folder.resolve(name);
    try {
      return Files.isDirectory(file) ? null : Json.MAPPER.readValue(BusyFiles.read(file), type);
    } catch (FileSystemException | JsonProcessingException e) {
      return null;
    }
  }

  /**
   * What a driver tells all.
   *
   * @param run names one stretch of running
   * @param latest the running trials' latest values, by {@link DiskArchive#stretch} and metric
   */
  record Status(String run, Map<String, Map<String, Double>> latest) {
    Status {
      latest = Map.copyOf(latest);
    }
  }

  /**
   * What one run is asked to do before a time of day.
   *
   * @param from the budget that the new one was worked out from
   * @param to the new budget
   */
  record Request(
      String run, long expiresMillis, boolean stop, @Nullable Budget from, @Nullable Budget to) {}

  /** If it is neither done nor refused, things have moved on, and the sender should look again. */
  record Answer(boolean done, @Nullable String refusal) {
    static final Answer DONE = new Answer(true, null);
    static final Answer AGAIN = new Answer(false, null);
  }
}
