package io.katib4j.tune.internal.local;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.MappingIterator;
import io.katib4j.internal.Log;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.MetricSummary;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What watchers see of a running attempt: its latest values, and a file with a line for each point.
 * No result is taken from either, so a failure here costs only the view.
 */
final class LivePoints {
  private final Path file;
  private final Map<String, Point> latest = new ConcurrentHashMap<>();
  private boolean closed;

  LivePoints(Path file) {
    this.file = file;
  }

  /** Takes rows in any order. Some may have come before. */
  synchronized void add(List<Observation> rows) {
    for (Observation row : rows) {
      double value = MetricSummary.parse(row.value());
      if (Double.isFinite(value)) {
        latest.merge(
            row.name(),
            new Point(Instant.parse(row.time()), value),
            (old, point) -> point.time().isBefore(old.time()) ? old : point);
      }
    }
    if (closed) {
      return;
    }
    try (OutputStream out = new FileOutputStream(file.toFile(), true)) {
      ByteArrayOutputStream lines = new ByteArrayOutputStream();
      for (Observation row : rows) {
        Json.MAPPER.writeValue(lines, new String[] {row.time(), row.name(), row.value()});
        lines.write('\n');
      }
      lines.writeTo(out);
    } catch (IOException e) {
      removeFile();
      Log.warn("Other processes cannot see a trial's points until it ends: " + e);
    }
  }

  /** Returns a metric's latest value, or null if it has none. It never waits. */
  @Nullable Double latest(String metric) {
    Point point = latest.get(metric);
    return point == null ? null : point.value();
  }

  synchronized void discard() {
    latest.clear();
    removeFile();
  }

  private void removeFile() {
    closed = true;
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      Log.info("A working file is left for later: " + e);
    }
  }

  /** Returns some of a file's rows, once each and in time order; or null if there is no file. */
  static @Nullable List<Observation> read(Path file, Predicate<Observation> wanted)
      throws IOException {
    List<Observation> rows = new ArrayList<>();
    try (InputStream in = new FileInputStream(file.toFile());
        MappingIterator<String[]> lines =
            Json.MAPPER.readerFor(String[].class).readValues(Json.MAPPER.createParser(in))) {
      while (lines.hasNextValue()) {
        String[] line = lines.nextValue();
        Observation row = new Observation(line[0], line[1], line[2]);
        if (wanted.test(row)) {
          rows.add(row);
        }
      }
    } catch (FileNotFoundException e) {
      if (Files.exists(file) && !Files.isReadable(file)) {
        throw e;
      }
      return null;
    } catch (JsonProcessingException e) {
      // The last line is still being written.
    }
    return rows.stream()
        .distinct()
        .sorted(Comparator.comparing(row -> Instant.parse(row.time())))
        .toList();
  }

  private record Point(Instant time, double value) {}
}
