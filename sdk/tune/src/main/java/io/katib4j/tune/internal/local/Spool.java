package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.internal.Log;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.Disk;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A running trial's rows: the newest on the heap, and the rest in sorted files. A row sent twice
 * counts once.
 */
final class Spool implements Rows {
  private static final int MAX_FILES = 64;

  private final Path folder;
  private final int heapRows;
  private final LivePoints shown;
  private List<Timed> newest = new ArrayList<>();
  private final List<Path> files = new ArrayList<>();
  private int written;
  private boolean discarded;

  Spool(Path folder, int heapRows, LivePoints shown) {
    this.shown = shown;
    this.folder = folder;
    this.heapRows = heapRows;
  }

  /** Adds all the rows or none. */
  synchronized void add(List<Observation> rows) throws IOException {
    if (discarded) {
      return;
    }
    if (newest.size() >= heapRows) {
      spill();
    }
    newest.addAll(rows.stream().map(Timed::of).toList());
    shown.add(rows);
  }

  @Nullable Double latest(String metric) {
    return shown.latest(metric);
  }

  @Override
  public synchronized void each(Sink sink) throws IOException {
    merge(files, sink);
  }

  /** Returns some of the rows, or null once they are discarded. */
  synchronized @Nullable List<Observation> live(Predicate<Observation> wanted) throws IOException {
    return discarded ? null : select(wanted);
  }

  @Override
  public synchronized void discard() {
    discarded = true;
    newest = new ArrayList<>();
    files.clear();
    shown.discard();
    try {
      Disk.deleteTree(folder);
    } catch (IOException e) {
      Log.warn("Cannot remove " + folder + ": " + e);
    }
  }

  private void spill() throws IOException {
    Path file = Disk.createFolder(folder).resolve(Integer.toString(written++));
    List<Path> merged = files.size() < MAX_FILES ? List.of() : List.copyOf(files);
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new FileOutputStream(file.toFile())))) {
      merge(
          merged,
          row -> {
            out.writeBoolean(true);
            out.writeUTF(row.time());
            out.writeUTF(row.name());
            byte[] value = row.value().getBytes(UTF_8);
            out.writeInt(value.length);
            out.write(value);
          });
      out.writeBoolean(false);
    }
    newest.clear();
    files.removeAll(merged);
    files.add(file);
    for (Path old : merged) {
      Files.delete(old);
    }
  }

  /** Merges files and the heap's rows. Rows of one time keep the order in which they came. */
  private void merge(List<Path> sorted, Sink sink) throws IOException {
    newest.sort(Comparator.comparing(Timed::time));
    List<DataInputStream> open = new ArrayList<>();
    try {
      List<Source> sources = new ArrayList<>();
      for (Path file : sorted) {
        DataInputStream in =
            new DataInputStream(new BufferedInputStream(new FileInputStream(file.toFile())));
        open.add(in);
        sources.add(
            () ->
                in.readBoolean()
                    ? Timed.of(
                        new Observation(
                            in.readUTF(),
                            in.readUTF(),
                            new String(in.readNBytes(in.readInt()), UTF_8)))
                    : null);
      }
      Iterator<Timed> rest = newest.iterator();
      sources.add(() -> rest.hasNext() ? rest.next() : null);
      PriorityQueue<Head> heads =
          new PriorityQueue<>(
              Comparator.comparing((Head head) -> head.next.time).thenComparingInt(Head::source));
      for (int i = 0; i < sources.size(); i++) {
        advance(sources, i, heads);
      }
      Set<Observation> seen = new HashSet<>();
      Instant now = Instant.MIN;
      for (Head head = heads.poll(); head != null; head = heads.poll()) {
        if (!head.next.time.equals(now)) {
          now = head.next.time;
          seen.clear();
        }
        if (seen.add(head.next.row)) {
          sink.accept(head.next.row);
        }
        advance(sources, head.source, heads);
      }
    } finally {
      for (DataInputStream in : open) {
        in.close();
      }
    }
  }

  private static void advance(List<Source> sources, int index, PriorityQueue<Head> heads)
      throws IOException {
    Timed next = sources.get(index).next();
    if (next != null) {
      heads.add(new Head(next, index));
    }
  }

  private interface Source {
    @Nullable Timed next() throws IOException;
  }

  private record Head(Timed next, int source) {}

  private record Timed(Instant time, Observation row) {
    static Timed of(Observation row) {
      return new Timed(Instant.parse(row.time()), row);
    }
  }
}
